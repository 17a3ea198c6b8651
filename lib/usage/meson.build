core_sources += files('meter.cpp', 'usage_store.cpp')
