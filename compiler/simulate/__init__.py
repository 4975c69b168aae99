"""Runs of a task beside its machines, one concrete state at a time."""
