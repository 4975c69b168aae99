"""Sets of views to guards, and levels of progress to shares."""
