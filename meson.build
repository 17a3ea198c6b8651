project(
  'slurm-slices',
  'cpp',
  version: '0.1.0',
  license: 'GPL-2.0-or-later',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'buildtype=debugoptimized'],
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
cpp.has_header('tl/expected.hpp', required: true)
cpp.has_header('CLI/CLI.hpp', required: true)

# The libraries are private to the suite, so they stay off the linker's default path.
private_dir = get_option('prefix') / get_option('libdir') / meson.project_name()

subdir('lib')
subdir('plugins')
subdir('contrib')
subdir('man')
subdir('tests')
