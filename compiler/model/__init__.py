"""Trees to `Task`, the one intermediate form of all three languages."""
