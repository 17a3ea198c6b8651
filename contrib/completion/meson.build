install_data(
  'sslice.bash',
  rename: 'sslice',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)
