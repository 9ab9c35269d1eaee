"""The guarded agent loops. Nothing is imported here, since hooks load `denial` and must start quickly."""
