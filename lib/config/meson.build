core_sources += files(
  'config.cpp',
  'keys.cpp',
  'section.cpp',
  'sets.cpp',
  'slurm_conf.cpp',
  'syntax.cpp',
  'text_file.cpp',
  'values.cpp',
)
