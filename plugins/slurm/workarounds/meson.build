# Those that run in slurmctld. The others are listed by the plugin that uses them.
controller_workarounds = files(
  'dead_peers.cpp',
  'deleted_nodes.cpp',
  'skipped_prolog.cpp',
  'stray_epilogs.cpp',
)
