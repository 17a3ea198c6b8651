startup_script = meson.project_source_root() / 'contrib/boot/startup-script'
boot_sources = [
  files('metadata.cpp'),
  configure_file(
    input: 'startup_script.hpp.in',
    output: 'startup_script.hpp',
    configuration: {'SCRIPT': import('fs').read(startup_script)},
  ),
]
