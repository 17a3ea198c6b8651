gce_sources += files('curl_transport.cpp', 'token_source.cpp')
