unit_tests += {
  'host': [files('binding.cpp', 'claims.cpp', 'environment.cpp') + claims, [libtask]],
}
