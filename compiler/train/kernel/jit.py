"""Marks functions for numba, and leaves them as they are without it."""

from collections.abc import Callable
from importlib.resources import files
from importlib.util import find_spec
from typing import Any, TypeVar, cast
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

HAS_NUMBA = find_spec("numba") is not None

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Nothing here allocates, so arrays need no reference counts, which would cost more than the work.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = sorted(
    (each for each in files(__name__.rpartition(".")[0]).iterdir() if each.name.endswith(".py")), key=str
)
_VERSION = crc32(b"".join(source.read_bytes() for source in _SOURCES))


def inner(function: _Function, *, forceinline: bool = False) -> _Function:
    """A function that is compiled into those that call it."""
    if not HAS_NUMBA:
        return function
    from numba import extending

    return cast("Any", extending).register_jitable(forceinline=forceinline, **_OPTIONS)(function)


def hot(function: _Function) -> _Function:
    """An inner function of every move. Passing its arrays would cost more than its work, so it is inlined."""
    return inner(function, forceinline=True)


def entry(function: _Function) -> _Function:
    """A function that Python calls. It is compiled on first use, and kept in numba's cache."""
    if not HAS_NUMBA:
        return function
    import numba

    # The cache watches only the function's own file, so its name stands for all the others.
    function.__qualname__ += f"_{_VERSION:08x}"
    jit = cast("Any", numba).njit
    try:
        return jit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # Neither the installation nor the user's cache folder can be written.
        return jit(nogil=True, **_OPTIONS)(function)
