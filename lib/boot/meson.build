boot_sources = files('metadata.cpp')
