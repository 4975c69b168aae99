"""The public functions, and the limits that they work under."""
