subdir('unit')
subdir('host')
