shared_module(
  'topology_slices',
  topology_interface,
  'topology_slices.cpp',
  dependencies: [slurm_plugin, libcontroller],
  kwargs: plugin_options,
)
