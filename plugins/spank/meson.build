job_files = static_library('job-files', 'job_files.cpp', dependencies: slurm_inside)

shared_module(
  'spank_slices',
  files(
    'agent_launch.cpp',
    'client.cpp',
    'client_options.cpp',
    'exit_status.cpp',
    'job_status.cpp',
    'receipt.cpp',
    'script_notice.cpp',
    'spank_slices.cpp',
    'step.cpp',
    'step_layout.cpp',
    'warned_step.cpp',
  ),
  link_with: job_files,
  # srun unloads its plugins before it runs the handler that corrects its exit status.
  link_args: '-Wl,-z,nodelete',
  dependencies: [slurm_plugin, libtask, cpp.find_library('dl'), threads],
  kwargs: plugin_options,
)

shared_module(
  'slices-job-hooks',
  files('job_hooks.cpp', 'metadata.cpp') + node_state,
  link_with: job_files,
  dependencies: [slurm_plugin, libtask, libhost, libgce, curl],
  kwargs: plugin_options + {'name_prefix': 'lib'},
)

# Beside the plugin, which starts it.
executable(
  'slices-job-agent',
  files('chip_watch.cpp', 'hang_watch.cpp', 'job_agent.cpp', 'job_status.cpp'),
  link_with: static_library('agent-message', 'agent_message.cpp', dependencies: slurm_inside),
  dependencies: [libchip_use, libtask, libslurm, threads],
  # For libslices-tpu-metrics.so, which it loads.
  build_rpath: '$ORIGIN/../../lib/node',
  install: true,
  install_dir: private_dir,
  install_rpath: private_dir,
)
