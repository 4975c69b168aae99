"""The parser of `.team` files."""
