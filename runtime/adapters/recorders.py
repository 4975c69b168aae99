"""`Recorders`: makes statistics wrappers that lie inside ours record as if they were outside.

Where they are, they would count the environment's rewards and miss the endings that machines cause.
Stable-Baselines3's `make_vec_env` always puts its `Monitor` there.
"""

import sys
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from gymnasium import Wrapper, wrappers
from gymnasium.vector import VectorWrapper


class Recorders:
    """The chain of wrappers is changed only for the length of a call."""

    def __init__(self, wrapper: Any) -> None:
        self._wrapper = wrapper
        self._exist = any(_links(wrapper))

    def past(self, method: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Calls the wrapped environment, unseen by them."""
        links = list(_links(self._wrapper)) if self._exist else []
        for outer, recorder in reversed(links):
            outer.env = recorder.env
        try:
            return getattr(self._wrapper.env, method)(*arguments, **keywords)
        finally:
            for outer, recorder in links:
                outer.env = recorder

    def through(self, result: Any, method: str, /, *arguments: Any, **keywords: Any) -> Any:
        """Shows them the wrapper's `result`, and returns it with what they add."""
        for _, recorder in reversed(list(_links(self._wrapper))) if self._exist else ():
            inner, recorder.env = recorder.env, _answering(method, result, recorder.env)
            try:
                result = getattr(recorder, method)(*arguments, **keywords)
            finally:
                recorder.env = inner
        return result


def _answering(method: str, result: Any, env: Any) -> SimpleNamespace:
    def answer(*_: Any, **__: Any) -> Any:
        return result

    return SimpleNamespace(num_envs=getattr(env, "num_envs", 1), **{method: answer})


def _links(outer: Any) -> Iterator[tuple[Any, Any]]:
    """Each recorder from the outside in, after the wrapper that holds it."""
    kinds: list[type] = [wrappers.RecordEpisodeStatistics, wrappers.vector.RecordEpisodeStatistics]
    if module := sys.modules.get("stable_baselines3.common.monitor"):
        kinds.append(module.Monitor)
    while issubclass(type(outer), (Wrapper, VectorWrapper)):
        if isinstance(outer.env, tuple(kinds)):
            yield outer, outer.env
        outer = outer.env
