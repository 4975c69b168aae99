"""Steps reward machines."""
