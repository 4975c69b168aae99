"""The little that numpy, JAX and torch do not spell alike."""

from importlib import import_module
from math import prod
from typing import Any

import numpy as np


def library_of(array: Any) -> Any:
    if type(array).__module__ == "torch":
        return import_module("torch")
    return array.__array_namespace__() if hasattr(array, "__array_namespace__") else np


def placing(array: Any) -> dict[str, Any]:
    """The keywords that put a new array on this one's device."""
    return {"device": array.device} if type(array).__module__ == "torch" else {}


def like(array: Any, table: Any) -> Any:
    """The table in the array's library, and on its device."""
    return library_of(array).asarray(table, **placing(array))


def row_numbers(values: Any) -> Any:
    """The position of each row, were all the axes but the last made one."""
    shape = tuple(values.shape[:-1])
    return like(values, np.arange(prod(shape)).reshape(shape))


def written(array: Any, start: int, part: Any) -> Any:
    """The array with `part` in place of its rows from `start` on. It may be the same array."""
    place = slice(start, start + len(part))
    if hasattr(array, "at"):
        return array.at[place].set(part)
    array[place] = part
    return array
