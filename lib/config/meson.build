core_sources += files(
  'config.cpp',
  'doubts.cpp',
  'keys.cpp',
  'pairing.cpp',
  'partition_values.cpp',
  'section.cpp',
  'sets.cpp',
  'slurm_conf.cpp',
  'syntax.cpp',
  'text_file.cpp',
  'values.cpp',
  'vm_values.cpp',
)
