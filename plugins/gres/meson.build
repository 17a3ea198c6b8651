shared_module(
  'gres_tpu',
  files('device_files.cpp', 'gres_tpu.cpp', 'node_config.cpp'),
  name_prefix: '',
  dependencies: [slurm_plugin, libhost],
  install: true,
  install_dir: private_dir,
  install_rpath: private_dir,
)
