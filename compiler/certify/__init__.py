"""Checks the guarantees on finished machines. It imports no search."""
