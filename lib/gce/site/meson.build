gce_sources += files('logins.cpp')
