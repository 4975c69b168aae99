"""The best chance of a goal that cannot be forced. Importing this loads NumPy and SciPy."""

from .plans import best_plan

__all__ = ["best_plan"]
