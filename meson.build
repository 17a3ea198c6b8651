project(
  'slurm-slices',
  'cpp',
  version: '0.1.0',
  license: 'GPL-2.0-or-later',
  meson_version: '>= 1.0',
  default_options: [
    'cpp_std=c++20',
    'warning_level=2',
    'optimization=2',
    'debug=false',
    # Most of a file's compile time goes on the standard headers, and the demo has five minutes.
    'unity=on',
    'unity_size=12',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  # Designated initialisers leave members to their defaults on purpose.
  '-Wno-missing-field-initializers',
  '-Wshadow',
  language: 'cpp',
)

fmt = dependency('fmt')
jansson = dependency('jansson')
curl = dependency('libcurl')
hwloc = dependency('hwloc')
threads = dependency('threads')
libslurm = cpp.find_library('slurm', has_headers: 'slurm/slurm.h')
cpp.has_header('tl/expected.hpp', required: true)
cpp.has_header('CLI/CLI.hpp', required: true)

# The libraries are private to the suite, so they stay off the linker's default path.
private_dir = get_option('prefix') / get_option('libdir') / meson.project_name()
program_dir = get_option('prefix') / get_option('libexecdir') / meson.project_name()

# The installed Slurm: its release, such as 22.05.8, and where it keeps its own plugins.
slurm_number = cpp.compute_int('SLURM_VERSION_NUMBER', prefix: '#include <slurm/slurm_version.h>')
slurm_minor = slurm_number / 256 % 256
slurm_version = '@0@.@1@@2@.@3@'.format(
  slurm_number / 65536,
  slurm_minor < 10 ? '0' : '',
  slurm_minor,
  slurm_number % 256,
)
slurm_plugin_dir = get_option('slurm_plugin_dir')
foreach place : [
  '/usr' / get_option('libdir') / 'slurm-wlm',
  '/usr/lib' / host_machine.cpu_family() + '-linux-gnu/slurm-wlm',
  '/usr/lib' / host_machine.cpu_family() + '-linux-gnu/slurm',
  '/usr/lib64/slurm',
  '/usr/lib/slurm',
  '/usr/local/lib/slurm',
]
  if slurm_plugin_dir == '' and import('fs').is_file(place / 'select_cons_tres.so')
    slurm_plugin_dir = place
  endif
endforeach
if slurm_plugin_dir == ''
  error('Cannot find select_cons_tres.so. Install Slurm, or give -Dslurm_plugin_dir=DIR.')
endif

subdir('lib')
subdir('plugins')
subdir('contrib')
subdir('man')
subdir('tests')
