gce_sources += files(
  'credentials.cpp',
  'curl_transport.cpp',
  'grant.cpp',
  'jwt.cpp',
  'token_source.cpp',
)
gce_dependencies += dependency('libcrypto')
