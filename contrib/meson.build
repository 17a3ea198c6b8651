subdir('sslice')
