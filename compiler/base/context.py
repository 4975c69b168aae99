"""`Context`: all that one call owns, so that no call binds, slows or outlives another.

with Context(Effort(fruitless_searches=1)).entered():
    ...  # Here, and in calls of the API, `current().effort` is that one.
"""

import math
from collections.abc import Callable, Generator, Hashable
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar

from attrs import Factory, define, frozen

from .effort import Effort
from .memory import DEFAULT_MEMORY

_Value = TypeVar("_Value")
_Given = ParamSpec("_Given")


@define
class Budget:
    """Another thread may call `stop`."""

    deadline: float = math.inf
    most_work: float = math.inf
    outer: "Budget | None" = None
    stopped: str | None = None
    pause: Callable[[], None] | None = None  # Called at each checkpoint, so that other work can take a turn.

    def stop(self, reason: str) -> None:
        """Ends the work under this budget, nested limits included, at its next checkpoint."""
        self.stopped = reason


@define
class Spending:
    """What has been spent. Another thread may read `stages` to show progress."""

    work: int = 0  # A unit is about one new node of a diagram.
    stages: list[str] = Factory(list[str])
    seconds_by_stage: dict[str, float] = Factory(dict[str, float])


@frozen(eq=False, repr=False)
class Context:
    effort: Effort = Factory(Effort)
    memory: int = DEFAULT_MEMORY  # Bytes, of which the diagrams get a share.
    budget: Budget = Factory(Budget)
    meter: Spending = Factory(Spending)
    is_shared: bool = False  # By all that a thread does outside any call, so it never ends.
    _owned: dict[Hashable, Any] = Factory(dict[Hashable, Any])

    def own(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        """The one value under this key, such as a manager of diagrams or a cache."""
        if key not in self._owned:
            self._owned[key] = make()
        return self._owned[key]

    @contextmanager
    def resumed(self) -> Generator["Context"]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    @contextmanager
    def entered(self) -> Generator["Context"]:
        """Makes it current, and at the end lets go of what it owns. No diagram may enter or leave."""
        try:
            with self.resumed():
                yield self
        finally:
            self._owned.clear()


_current: ContextVar[Context | None] = ContextVar("context", default=None)


def current() -> Context:
    """Passes that are run directly, outside any call, share one context for each thread."""
    context = _current.get()
    if context is None:
        _current.set(context := Context(is_shared=True))
    return context


def new_call(effort: Effort | None = None, memory: int | None = None) -> Context:
    """A context with managers and caches of its own, under the settings and the clock of the current one."""
    outer = current()
    budget = Budget(outer.budget.deadline, outer=outer.budget)
    return Context(effort or outer.effort, memory or outer.memory, budget)


def in_some_call() -> AbstractContextManager[Context]:
    """The current call, or a new one if there is none."""
    return new_call().entered() if current().is_shared else nullcontext(current())


def remembered(function: Callable[_Given, _Value], last: int = 1) -> Callable[_Given, _Value]:
    """Caches the `last` few results, until the current context ends."""

    def recall(*given: _Given.args, **named: _Given.kwargs) -> _Value:
        cached: Callable[..., _Value] = current().own(recall, lambda: lru_cache(last)(function))
        return cached(*given, **named)

    return recall
