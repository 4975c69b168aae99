"""How episodes end."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np


class Truncating(gymnasium.Wrapper[Any, Any, Any, Any]):
    """For an environment that reports its time limit as a termination, as Level-Based Foraging and RWARE do.

    A learner would take the last state of such an episode to be worth nothing. This passes a termination on
    as a truncation if `is_unfinished(env)`, and by default always.
    """

    def __init__(
        self, env: gymnasium.Env[Any, Any], is_unfinished: Callable[[Any], Any] | None = None
    ) -> None:
        super().__init__(env)
        self._is_unfinished = is_unfinished

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        ended = for_all(terminated)
        is_cut_short = ended and (self._is_unfinished is None or bool(self._is_unfinished(self.env)))
        return observation, reward, ended and not is_cut_short, is_cut_short or for_all(truncated), info


def for_all(flags: Any) -> bool:
    """Some environments give one flag, and some one for each agent."""
    return flags if isinstance(flags, bool) else bool(np.all(flags))
