"""Loops over arrays. They allocate nothing, and give the same numbers with or without numba."""
