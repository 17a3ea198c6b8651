core_sources += files(
  'admission.cpp',
  'eviction.cpp',
  'fit.cpp',
  'pool.cpp',
  'retirement.cpp',
  'vacancy.cpp',
  'waiting.cpp',
)
