# What a task needs. srun and sbatch load the plugin that holds it, so it does without hwloc.
libtask = declare_dependency(
  link_with: static_library(
    'slices-task',
    files(
      'binding.cpp',
      'chip_numbers.cpp',
      'command_line.cpp',
      'env_changes.cpp',
      'environment.cpp',
      'host_setup.cpp',
      'hosts_file.cpp',
      'ici_wiring.cpp',
      'limits.cpp',
      'output_watch.cpp',
      'process_table.cpp',
      'processes.cpp',
      'signal_plan.cpp',
      'task_placement.cpp',
    ),
    dependencies: libslices,
  ),
  dependencies: libslices,
)

# Only the probe and its tests use this.
task_report = files('task_report.cpp')

libhost = declare_dependency(
  link_with: shared_library(
    'slices-host',
    files(
      'chip_release.cpp',
      'chips.cpp',
      'cpu_topology.cpp',
      'past_users.cpp',
      'pci.cpp',
      'scratch.cpp',
      'user_cleanup.cpp',
    ),
    dependencies: [libtask, hwloc],
    install: true,
    install_dir: private_dir,
    install_rpath: private_dir,
  ),
  dependencies: libslices,
)
