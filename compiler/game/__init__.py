"""A task as a concurrent game in binary decision diagrams."""
