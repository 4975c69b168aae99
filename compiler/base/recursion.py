"""Lets a recursive walk go deeper than Python's recursion limit, which a library must not change.

The limit counts the frames of one thread. So a call that runs out of frames is made again in a new thread,
while the old one waits. Only input that is nested about a hundred deep ever starts one.
"""

import _thread
from collections.abc import Callable
from contextvars import copy_context
from functools import wraps
from typing import ParamSpec, TypeVar

from .budget import LimitError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def deeply_recursive(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a function that each level of a recursion passes through, and that is safe to call again."""

    @wraps(function)
    def call(*args: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        try:
            return function(*args, **options)
        except RecursionError:
            pass
        return _on_new_stack(lambda: function(*args, **options))

    return call


def _on_new_stack(work: Callable[[], _Result]) -> _Result:
    results: list[_Result] = []
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except RecursionError:  # Passed on, it would make each level above try again.
            errors.append(LimitError("an expression is nested too deeply"))
        except BaseException as error:
            errors.append(error)
        finally:
            done.release()

    # `threading` needs frames of its own, and could run out of them once the thread has started.
    done = _thread.allocate_lock()
    done.acquire()
    try:
        _thread.start_new_thread(copy_context().run, (attempt,))
    except RecursionError:
        raise
    except RuntimeError:
        raise LimitError("an expression is nested deeply, and no thread could be started for it") from None
    done.acquire()
    if errors:
        raise errors.pop()
    return results[0]
