"""Gives a `.team` file its one layout."""
