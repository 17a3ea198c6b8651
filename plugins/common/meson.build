fs = import('fs')
slurm_source = get_option('slurm_source')
if not fs.is_file(slurm_source / 'config.h')
  error(
    'The plugins compile against a configured source tree of the installed Slurm release, and',
    '"' + slurm_source + '" is none. Run contrib/setup, or name one with -Dslurm_source=DIR.',
  )
endif

slurm_inside = declare_dependency(
  include_directories: '..',
  compile_args: ['-isystem', slurm_source],
  # Programs that lack the controller's symbols open plugins too, so binding must stay lazy.
  link_args: '-Wl,-z,lazy',
  dependencies: libslices,
)
slurm_plugin = declare_dependency(
  compile_args: '-fvisibility=hidden',
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  dependencies: slurm_inside,
)

plugin_options = {
  'name_prefix': '',
  'install': true,
  'install_dir': private_dir,
  'install_rpath': private_dir,
}
select_interface = files('select_interface.cpp')
topology_interface = files('topology_interface.cpp')
