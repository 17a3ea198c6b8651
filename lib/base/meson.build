core_sources += files('fields.cpp', 'text.cpp')
