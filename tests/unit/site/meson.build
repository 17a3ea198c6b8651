unit_tests += {'site': [files('deadline.cpp', 'logins.cpp', 'tokens.cpp'), [libgce, libjson]]}
