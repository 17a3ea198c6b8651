executable(
  'driver',
  'driver.cpp',
  dependencies: [libgce, libjson],
  override_options: ['optimization=0'],
  build_by_default: cmocka.found(),
)
