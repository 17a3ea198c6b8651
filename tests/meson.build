subdir('unit')
subdir('host')
subdir('gce')
