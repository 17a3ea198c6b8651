core_sources += files(
  'catalog.cpp',
  'entries.cpp',
  'entry_keys.cpp',
  'entry_rules.cpp',
  'geometry.cpp',
  'registry.cpp',
  'shape.cpp',
  'slice_spec.cpp',
)
core_sources += configure_file(
  input: 'built_in.hpp.in',
  output: 'built_in.hpp',
  configuration: {'TEXT': import('fs').read('hardware.conf')},
)
# For people to read and copy from.
install_data('hardware.conf', install_dir: get_option('datadir') / 'slurm-slices')
