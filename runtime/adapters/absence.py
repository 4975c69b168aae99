"""What an agent is shown while it is not in the environment."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from .augmenter import MASK


def blank(space: spaces.Space[Any]) -> Any:
    """Zeros, or the nearest that the space has."""
    loose = cast("Any", space)
    if isinstance(space, spaces.Dict):
        return {key: blank(part) for key, part in loose.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(map(blank, loose.spaces))
    if isinstance(space, spaces.Box):
        return np.clip(np.zeros_like(loose.low), loose.low, loose.high)
    if isinstance(space, (spaces.Discrete, spaces.MultiDiscrete)):
        return deepcopy(loose.start)
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(loose.shape, loose.dtype)
    own = deepcopy(loose)  # Sampling would disturb the user's seed.
    own.seed(0)
    return own.sample()


def unmasked(holder: Any) -> Any:
    """An observation or an info that allows every action, since a learner cannot choose among none."""
    if isinstance(holder, Mapping) and MASK in holder:
        parts = cast("Mapping[str, Any]", holder)
        return {**parts, MASK: np.ones_like(parts[MASK])}
    return cast("Any", holder)
