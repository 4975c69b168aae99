"""Machines to the text of a Python package."""
