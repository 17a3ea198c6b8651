core_sources += files(
  'attempts.cpp',
  'failing_sets.cpp',
  'history.cpp',
  'planner.cpp',
  'provision.cpp',
  'race.cpp',
  'reconciler.cpp',
  'registration.cpp',
  'round.cpp',
  'shortage.cpp',
  'sourcing.cpp',
  'upkeep.cpp',
)
