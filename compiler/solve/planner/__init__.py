"""Forward heuristic search, for finishing goals. It reads the task, and makes no diagram of it."""
