executable('inspect-host', 'inspect_host.cpp', dependencies: [libhost, libjson, libtask])
