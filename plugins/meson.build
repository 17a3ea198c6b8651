subdir('common')
subdir('gres')
