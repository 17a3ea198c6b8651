"""The Cloud TPU API v2. Each kind of resource is a module with a list of METHODS."""
