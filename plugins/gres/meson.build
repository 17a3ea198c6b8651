shared_module(
  'gres_tpu',
  files('device_files.cpp', 'gres_tpu.cpp', 'node_config.cpp') + node_state,
  dependencies: [slurm_plugin, libhost],
  kwargs: plugin_options,
)
