submit_adapters = files(
  'layout_field.cpp',
  'messages.cpp',
  'modify.cpp',
  'partitions.cpp',
  'read_job_desc.cpp',
  'reply.cpp',
  'submit.cpp',
  'write_job_desc.cpp',
)
