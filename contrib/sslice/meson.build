sslice = executable(
  'sslice',
  'explain.cpp',
  'list.cpp',
  'machine.cpp',
  'main.cpp',
  'report.cpp',
  cpp_args: '-DSLICES_VERSION="@0@"'.format(meson.project_version()),
  dependencies: libjson,
  install: true,
  install_rpath: private_dir,
)
