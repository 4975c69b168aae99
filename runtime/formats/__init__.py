"""Machines as text: JSON, generated packages, and the formats of other libraries."""
