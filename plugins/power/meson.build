executable(
  'sliced',
  files('daemon.cpp', 'journal.cpp', 'sliced.cpp'),
  include_directories: '..',
  cpp_args: '-DSLICES_VERSION="@0@"'.format(meson.project_version()),
  dependencies: libgce,
  install: true,
  install_dir: get_option('sbindir'),
  install_rpath: private_dir,
)

wake = static_library('wake', 'wake.cpp', dependencies: libslices)
foreach name : ['slices-resume', 'slices-suspend']
  executable(
    name,
    link_whole: wake,
    dependencies: libslices,
    install: true,
    install_dir: program_dir,
    install_rpath: private_dir,
  )
endforeach
