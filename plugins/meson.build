subdir('common')
subdir('controller')

subdir('gres')
subdir('job_submit')
subdir('select')
subdir('spank')
subdir('topology')

subdir('power')
