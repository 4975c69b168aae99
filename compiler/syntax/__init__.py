"""Text to trees."""
