"""Strategies to reward machines."""
