select_adapters = files(
  'events.cpp',
  'job_test.cpp',
  'nvlink_domains.cpp',
  'queueing.cpp',
  'reservation.cpp',
  'sharing_job.cpp',
  'slice_job.cpp',
)
