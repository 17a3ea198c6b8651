"""Compute Engine v1. Each kind of resource is a module with a list of METHODS, named in api.py."""
