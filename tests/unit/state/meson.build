unit_tests += {
  'state': [
    files(
      'blame.cpp',
      'config_change.cpp',
      'costs.cpp',
      'fake_slurm.cpp',
      'fields.cpp',
      'holds.cpp',
      'job_policy.cpp',
      'job_topology.cpp',
      'queue.cpp',
      'record.cpp',
      'transitions.cpp',
      'usage.cpp',
    ),
    [],
  ],
}
