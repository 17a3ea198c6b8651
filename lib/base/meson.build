core_sources += files('text.cpp')
