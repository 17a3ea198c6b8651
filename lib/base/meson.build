core_sources += files(
  'fields.cpp',
  'host_list.cpp',
  'syntax.cpp',
  'text.cpp',
  'text_file.cpp',
  'time.cpp',
)
