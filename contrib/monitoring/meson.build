install_data(
  'alerts.yml',
  'dashboard.json',
  install_dir: get_option('datadir') / 'slurm-slices-monitoring',
)
