shared_module(
  'select_cons_tres_slices',
  select_interface,
  files('events.cpp', 'layout_job.cpp', 'packing.cpp', 'plain_job.cpp', 'reservation.cpp'),
  dependencies: [slurm_plugin, libcontroller],
  kwargs: plugin_options,
)
