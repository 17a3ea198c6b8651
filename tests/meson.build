subdir('unit')
subdir('host')
subdir('gce')
subdir('bench')
