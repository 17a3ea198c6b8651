unit_tests += {'layout': [files('catalog.cpp', 'geometry.cpp', 'parse.cpp', 'resolve.cpp'), []]}
