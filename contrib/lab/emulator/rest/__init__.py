"""What Google's APIs have in common: routes, bodies, pages, selected fields, and their schemas."""
