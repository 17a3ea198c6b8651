unit_tests += {'lifecycle': [files('fields.cpp', 'protocol.cpp', 'reconciler.cpp', 'record.cpp', 'usage.cpp'), []]}
