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

# Options that numba does not document, which is why its version has an upper bound. Nothing here allocates,
# so arrays need no reference counts, which treble DQPRM's time; and nothing is called from C.
SHORTCUTS = {"_nrt": False, "no_cfunc_wrapper": True}
_OPTIONS = {"error_model": "numpy"}
_SOURCES = sorted(
    (each for each in files(__name__.rpartition(".")[0]).iterdir() if each.name.endswith(".py")), key=str
)
VERSION = crc32(b"".join(source.read_bytes() for source in _SOURCES))


def inner(function: _Function, *, forceinline: bool = False) -> _Function:
    """A function that is compiled into those that call it."""
    if not HAS_NUMBA:
        return function
    from numba import extending

    return cast("Any", extending).register_jitable(forceinline=forceinline, **_OPTIONS, **SHORTCUTS)(function)


def hot(function: _Function) -> _Function:
    """An inner function of every move. Passing its arrays would cost more than its work, so it is inlined."""
    return inner(function, forceinline=True)


def entry(function: _Function) -> _Function:
    """A function that Python calls. It is compiled on first use, and kept in numba's cache.

    The cache watches only the function's own file. So its last parameter is `_version: int = VERSION`, which
    makes the text of the whole kernel a part of the signature under which it is kept.
    """
    if not HAS_NUMBA:
        return function
    import numba

    assert function.__defaults__ == (VERSION,)
    jit = cast("Any", numba).njit
    try:
        return jit(cache=True, nogil=True, **_OPTIONS, **SHORTCUTS)(function)
    except RuntimeError:  # Neither the installation nor the user's cache folder can be written.
        return jit(nogil=True, **_OPTIONS, **SHORTCUTS)(function)
