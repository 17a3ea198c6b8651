unit_tests += {'boot': [files('metadata.cpp'), libgce]}
