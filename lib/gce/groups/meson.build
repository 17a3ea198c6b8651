gce_sources += files('group_holding.cpp', 'group_slice.cpp', 'health.cpp')
