fs = import('fs')
slurm_source = get_option('slurm_source')
if not fs.is_file(slurm_source / 'config.h')
  error(
    'The plugins compile against a configured source tree of the installed Slurm release, and',
    '"' + slurm_source + '" is none. Run contrib/setup, or name one with -Dslurm_source=DIR.',
  )
endif

slurm_exports = meson.current_source_dir() / 'exports.map'
slurm_plugin = declare_dependency(
  include_directories: '..',
  compile_args: ['-isystem', slurm_source, '-fvisibility=hidden'],
  # Programs that lack the controller's symbols open plugins too, so binding must stay lazy.
  link_args: ['-Wl,-z,lazy', '-Wl,--version-script=' + slurm_exports],
  dependencies: libslices,
)
