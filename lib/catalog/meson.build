core_sources += files(
  'catalog.cpp',
  'geometry.cpp',
  'gpus.cpp',
  'shape.cpp',
  'slice_type.cpp',
  'tpus.cpp',
)
