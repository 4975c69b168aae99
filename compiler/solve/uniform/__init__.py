"""Searches for strategies in which each agent uses only its own view."""
