"""Generators, fixtures and helpers that tests share."""
