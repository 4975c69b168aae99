"""Lowers a `.team` file to a `Task`. `lower.py` runs the passes."""
