core_sources += files('hardware.cpp', 'layout.cpp', 'parse.cpp', 'resolve.cpp')
