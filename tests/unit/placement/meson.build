unit_tests += {'fit': [files('fit_cases.cpp', 'fit_search.cpp'), []]}
