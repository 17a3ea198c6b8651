# `simulate --seed N` replays one seed and tells its story; `simulate --seeds N` runs the first N.
test(
  'simulation',
  executable(
    'simulate',
    files('main.cpp', 'rules.cpp', 'simulation.cpp'),
    files('model_cloud.cpp', 'model_hands.cpp', 'model_slurm.cpp'),
    dependencies: libslices,
    build_by_default: false,
  ),
  suite: 'sim',
  protocol: 'tap',
  timeout: 600,
)
