core_sources += files('meter.cpp', 'spending.cpp', 'usage_store.cpp')
