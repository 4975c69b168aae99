"""`Augmenter`: puts machine states into the observations and the spaces of an environment."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from gymnasium import spaces


class Augmenter:
    """Adds machine states to observations: one-hot after a flat vector, or under the key `machine`.

    An observation with an `action_mask` keeps it where learners look for it.
    """

    def __init__(self, space: spaces.Space[Any], widths: Sequence[int], flat: bool) -> None:
        self._flat, self._widths = flat, widths
        self._offsets = [sum(widths[:index]) for index in range(len(widths))]
        parts: dict[str, Any] = dict(cast("Any", space).spaces) if isinstance(space, spaces.Dict) else {}
        mask = parts.pop("action_mask", None)
        self._masked = mask is not None
        self._nested = self._masked and list(parts) == ["observation"]  # As PettingZoo lays them out.
        self._inner: Any = space
        if self._masked:
            self._inner = parts["observation"] if self._nested else spaces.Dict(parts)
        keyed: dict[str, spaces.Space[Any]] = {} if mask is None else {"action_mask": mask}
        if flat:
            box = self._flat_space()
            self._dtype = box.dtype
            self.space = spaces.Dict(keyed | {"observation": box}) if keyed else box
        else:
            states = spaces.Discrete(widths[0]) if len(widths) == 1 else spaces.MultiDiscrete(list(widths))
            self.space = spaces.Dict(keyed | {"observation": self._inner, "machine": states})

    def __call__(self, observation: Any, states: Sequence[int | None]) -> Any:
        """A state of None, for an agent without a machine, sets no bit."""
        keyed: dict[str, Any] = {}
        if self._masked:
            parts = dict(cast("Mapping[str, Any]", observation))
            keyed["action_mask"] = parts.pop("action_mask")
            observation = parts["observation"] if self._nested else parts
        if not self._flat:
            numbers = np.array([state or 0 for state in states], dtype=np.int64)
            return keyed | {"observation": observation, "machine": numbers if len(states) > 1 else numbers[0]}
        head = np.asarray(cast("Any", spaces).flatten(self._inner, observation))
        vector = np.zeros(len(head) + sum(self._widths), dtype=self._dtype)
        vector[: len(head)] = head
        for offset, state in zip(self._offsets, states, strict=True):
            if state is not None:
                vector[len(head) + offset + state] = 1
        return keyed | {"observation": vector} if keyed else vector

    def restate(self, augmented: Any, state: int) -> Any:
        """A copy of one of its results, with the only machine in another state."""
        if not self._flat:
            return {**augmented, "machine": np.int64(state)}
        vector = np.array(augmented["observation"] if self._masked else augmented)
        vector[-self._widths[0] :] = np.arange(self._widths[0]) == state
        return {**augmented, "observation": vector} if self._masked else vector

    def _flat_space(self) -> spaces.Box:
        if not self._inner.is_np_flattenable:
            raise ValueError(f"{self._inner} cannot be made a flat vector; pass flat=False")
        box = cast("spaces.Box", cast("Any", spaces).flatten_space(self._inner))
        dtype = np.float64 if box.dtype == np.float64 else np.float32
        width = sum(self._widths)
        low, high = np.append(box.low, np.zeros(width)), np.append(box.high, np.ones(width))
        return spaces.Box(low.astype(dtype), high.astype(dtype), dtype=dtype)
