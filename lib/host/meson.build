libhost = declare_dependency(
  link_with: shared_library(
    'slices-host',
    files('chips.cpp', 'cpu_topology.cpp', 'pci.cpp'),
    dependencies: [libslices, hwloc],
    install: true,
    install_dir: private_dir,
    install_rpath: private_dir,
  ),
  dependencies: libslices,
)
