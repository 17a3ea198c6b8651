shared_module(
  'spank_slices',
  files('client.cpp', 'host.cpp', 'spank_slices.cpp'),
  dependencies: slurm_plugin,
  kwargs: plugin_options,
)
