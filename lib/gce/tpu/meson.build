gce_sources += files('node_watch.cpp', 'queued_slice.cpp', 'request.cpp')
