"""Wrappers for environments. Each module imports the library that it adapts, and this one imports none."""
