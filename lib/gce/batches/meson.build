gce_sources += files('flex_batch.cpp', 'lone_vm.cpp')
