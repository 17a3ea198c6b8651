unit_tests += {'lifecycle': [files('fields.cpp', 'protocol.cpp', 'record.cpp', 'usage.cpp'), []]}
