unit_tests += {
  'node': [
    files(
      'binding.cpp',
      'chip_use.cpp',
      'environment.cpp',
      'hosts_file.cpp',
      'signal_plan.cpp',
      'task_report.cpp',
      'user_cleanup.cpp',
    ) + task_report,
    [libchip_use, libtask, libhost],
  ],
}
