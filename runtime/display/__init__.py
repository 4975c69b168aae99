"""Machines as text and as pictures."""
