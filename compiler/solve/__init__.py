"""Searches for strategies and equilibria, and the model checker."""
