"""Standard modules for `use`, and example tasks."""
