installation = configure_file(
  input: 'installation.hpp.in',
  output: 'installation.hpp',
  configuration: {
    'PLUGIN_DIR': private_dir,
    'PROGRAM_DIR': program_dir,
    'SLURM_PLUGIN_DIR': slurm_plugin_dir,
    'SLURM_VERSION': slurm_version,
  },
)

sslice = executable(
  'sslice',
  'agreement.cpp',
  'check.cpp',
  'checkup.cpp',
  'config.cpp',
  'explain.cpp',
  'helm.cpp',
  'list.cpp',
  'machine.cpp',
  'main.cpp',
  'merge.cpp',
  'pause.cpp',
  'plan.cpp',
  'probe.cpp',
  'report.cpp',
  'slurm_files.cpp',
  'slurm_lines.cpp',
  'status.cpp',
  'status_page.cpp',
  'survey.cpp',
  'teardown.cpp',
  'usage.cpp',
  installation,
  cpp_args: '-DSLICES_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [libsite, libjson, libslurm],
  install: true,
  install_rpath: private_dir,
)

executable(
  'sslice-probe',
  files('probe/board.cpp', 'probe/main.cpp', 'probe/reach.cpp', 'report.cpp') + claims,
  dependencies: [libhost, libjson, libtask, dependency('pmix', include_type: 'system'), threads],
  install: true,
  install_dir: program_dir,
  install_rpath: private_dir,
)
