unit_tests += {'base': [files('text.cpp', 'json.cpp'), libjson]}
