# `simulate --seed N` replays one seed and tells its story; `simulate --seeds N` runs the first N.
test(
  'simulation',
  executable(
    'simulate',
    files('main.cpp', 'model_cloud.cpp', 'model_slurm.cpp', 'rules.cpp', 'simulation.cpp'),
    dependencies: libslices,
    build_by_default: false,
  ),
  suite: 'sim',
  protocol: 'tap',
  timeout: 600,
)
