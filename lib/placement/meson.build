core_sources += files(
  'admission.cpp',
  'admit_nodes.cpp',
  'admit_slices.cpp',
  'eviction.cpp',
  'fit.cpp',
  'node_kind.cpp',
  'pool.cpp',
  'retirement.cpp',
  'task_count.cpp',
  'terms.cpp',
  'vacancy.cpp',
  'waiting.cpp',
)
