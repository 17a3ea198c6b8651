subdir('boot')
subdir('sslice')
