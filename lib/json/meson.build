libjson = declare_dependency(
  link_with: static_library('slices-json', 'json.cpp', dependencies: [libslices, jansson]),
  dependencies: [libslices, jansson],
)
