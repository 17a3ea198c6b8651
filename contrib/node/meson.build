# Copied into the build, so that the lab finds them there beside the programs.
foreach name : ['slices-boot', 'slices-guard']
  configure_file(
    input: name,
    output: name,
    copy: true,
    install_dir: program_dir,
    install_mode: 'rwxr-xr-x',
  )
endforeach
install_data('slices-prepare-image', install_dir: program_dir, install_mode: 'rwxr-xr-x')

foreach name : ['slices-boot', 'slices-guard', 'slices-refresh', 'slices-watch']
  configure_file(
    input: name + '.service.in',
    output: name + '.service',
    configuration: {'PROGRAM_DIR': program_dir},
    install_dir: systemd_unit_dir,
  )
endforeach
install_data('slices-refresh.timer', install_dir: systemd_unit_dir)

executable(
  'slices-watch',
  'watch.cpp',
  dependencies: [libgce, libjson, libslurm, curl],
  install: true,
  install_dir: program_dir,
  install_rpath: private_dir,
)

executable(
  'slices-check-gpus',
  'check_gpus.cpp',
  dependencies: [libchip_use, libhost],
  install: true,
  install_dir: program_dir,
  install_rpath: private_dir,
)
