facts = {
  'PLUGIN_DIR': private_dir,
  'SBIN_DIR': get_option('prefix') / get_option('sbindir'),
  'SLURM_USER': get_option('slurm_user'),
  'STATE_NAMES_SELECT_PLUGIN': state_names_select_plugin.to_string(),
}

configure_file(
  input: 'systemd/sliced.service.in',
  output: 'sliced.service',
  configuration: facts,
  install_dir: systemd_unit_dir,
)
configure_file(
  input: 'systemd/tmpfiles.conf.in',
  output: 'slurm-slices.conf',
  configuration: facts,
  install_dir: 'lib/tmpfiles.d',
)
# Not into plugstack.conf.d, where it would take effect at once.
configure_file(
  input: 'plugstack.conf.in',
  output: 'plugstack.conf',
  configuration: facts,
  install_dir: get_option('datadir') / meson.project_name(),
)
configure_file(
  input: 'may-remove.in',
  output: 'may-remove',
  configuration: facts,
  install_dir: program_dir,
  install_mode: 'rwxr-xr-x',
)
