unit_tests += {'site': [files('logins.cpp', 'tokens.cpp'), [libgce, libjson]]}
