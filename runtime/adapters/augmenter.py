"""`Augmenter`: puts machine states and offers into the observations and the spaces of an environment."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any, Literal, cast, get_args

import numpy as np
from gymnasium import spaces

Flat = Literal["auto", True, False, "keys", "all"]
MachineStates = Sequence[int | None]  # None is for an agent without a machine.
MASK = "action_mask"

_Path = tuple[Any, ...]
_spaces = cast("Any", spaces)  # Its functions dispatch on the space, and have no usable types.


class Augmenter(ABC):
    """One layout. `widths` has the number of states of each machine.

    `offered` is the length of the mask that is given as `offers`, or 0 for none.
    """

    space: spaces.Space[Any]

    @abstractmethod
    def __call__(self, observation: Any, states: MachineStates, offers: Any = None) -> Any: ...

    @abstractmethod
    def restate(self, augmented: Any, states: MachineStates, offers: Any = None) -> Any:
        """A copy of one of its results, with the machines in other states, and other offers."""


def augmenter_for(space: spaces.Space[Any], widths: Sequence[int], flat: Flat, offered: int = 0) -> Augmenter:
    """By default an image stays an image, and whatever has none becomes a vector if it can."""
    if flat not in get_args(Flat):
        raise ValueError(f"`flat` is 'auto', True, False, 'keys' or 'all', not {flat!r}")
    if flat == "auto":
        if _is_image(space):
            return _InPlanes(cast("spaces.Box", space), widths, offered)
        has_image = any(_is_image(leaf) for _, leaf in _leaves(space))
        flat = "keys" if has_image else bool(space.is_np_flattenable)
    if flat == "all":
        return _InVector(space, widths, offered)
    if flat == "keys":
        return _UnderKey(dict(_leaves(space)), widths, offered)
    if MASK in dict(_parts(space)):
        return _BesideMask(space, widths, offered, flat)
    return _InVector(space, widths, offered) if flat else _UnderKey({(): space}, widths, offered)


def _is_image(space: Any) -> bool:
    return isinstance(space, _spaces.Box) and len(space.shape) == 3 and space.dtype == np.uint8


def _parts(space: Any) -> list[tuple[Any, Any]]:
    if isinstance(space, _spaces.Dict):
        return list(space.spaces.items())
    return list(enumerate(cast("Sequence[Any]", space.spaces))) if isinstance(space, _spaces.Tuple) else []


def _leaves(space: Any, path: _Path = ()) -> Iterator[tuple[_Path, spaces.Space[Any]]]:
    if parts := _parts(space):
        for key, part in parts:
            yield from _leaves(part, (*path, key))
    else:
        yield path, space


class _InVector(Augmenter):
    """The flattened observation, each state one-hot, and then the mask."""

    def __init__(self, space: spaces.Space[Any], widths: Sequence[int], offered: int) -> None:
        if not space.is_np_flattenable:
            raise ValueError(f"{space} cannot be made a flat vector; pass flat=False")
        box: spaces.Box = _spaces.flatten_space(space)
        self._inner, self._size = space, box.shape[0]
        self._offsets = [self._size + sum(widths[:index]) for index in range(len(widths))]
        dtype = np.float64 if box.dtype == np.float64 else np.float32
        added = sum(widths) + offered
        low, high = np.append(box.low, np.zeros(added)), np.append(box.high, np.ones(added))
        self.space = spaces.Box(low.astype(dtype), high.astype(dtype), dtype=dtype)
        self._flatten = _spaces.flatten.dispatch(type(space))
        self._zeros = np.zeros(len(low), dtype)

    def __call__(self, observation: Any, states: MachineStates, offers: Any = None) -> Any:
        return self._joined(self._flatten(self._inner, observation), states, offers)

    def restate(self, augmented: Any, states: MachineStates, offers: Any = None) -> Any:
        return self._joined(augmented[: self._size], states, offers)

    def _joined(self, head: Any, states: MachineStates, offers: Any) -> Any:
        vector = self._zeros.copy()
        vector[: self._size] = head
        for index, state in enumerate(states):
            if state is not None:
                vector[self._offsets[index] + state] = 1
        if offers is not None:
            vector[-len(offers) :] = offers
        return vector


class _InPlanes(Augmenter):
    """As further channels, one for each binary digit, and one that the mask divides into equal bands.

    One for each state would fill replay buffers, and learners take the shortest axis for the channels.
    """

    def __init__(self, space: spaces.Box, widths: Sequence[int], offered: int) -> None:
        self._axis = 0 if space.shape[0] < space.shape[2] else 2
        self._channels = space.shape[self._axis]
        self._digits = [(width - 1).bit_length() for width in widths]
        rows, columns = (size for axis, size in enumerate(space.shape) if axis != self._axis)
        planes = -(-offered // (rows * columns))
        cells = planes * rows * columns
        bands = np.arange(cells) * offered // max(cells, 1)
        self._bands = np.moveaxis(bands.reshape(planes, rows, columns), 0, 2)  # A position for each pixel.
        self.space = spaces.Box(
            self(space.low, [0] * len(widths), np.zeros(offered)),
            self(space.high, [2**digits - 1 for digits in self._digits], np.ones(offered)),
            dtype=np.uint8,
        )

    def __call__(self, observation: Any, states: MachineStates, offers: Any = None) -> Any:
        levels = [
            255 * ((state or 0) >> place & 1)
            for state, digits in zip(states, self._digits, strict=True)
            for place in range(digits)
        ]
        shape = list(np.shape(observation))
        shape[self._axis] += len(levels) + self._bands.shape[2]
        image = np.empty(shape, np.uint8)
        channels_last = np.moveaxis(image, self._axis, 2)
        channels_last[..., : self._channels] = np.moveaxis(np.asarray(observation), self._axis, 2)
        end = self._channels + len(levels)
        channels_last[..., self._channels : end] = levels
        if self._bands.size:
            channels_last[..., end:] = (255 * offers.astype(np.uint8))[self._bands]
        return image

    def restate(self, augmented: Any, states: MachineStates, offers: Any = None) -> Any:
        return self(augmented.take(range(self._channels), self._axis), states, offers)


class _UnderKey(Augmenter):
    """Under `machine` and `offers`, beside the observation's `parts`, each named after its path."""

    def __init__(self, parts: dict[_Path, spaces.Space[Any]], widths: Sequence[int], offered: int) -> None:
        self._paths = {"/".join(map(str, path)) or "observation": path for path in parts}
        states = spaces.Discrete(widths[0]) if len(widths) == 1 else spaces.MultiDiscrete(list(widths))
        ours: dict[str, spaces.Space[Any]] = {"machine": states}
        if offered:
            ours["offers"] = spaces.Box(0, 1, (offered,), np.int8)
        if len(self._paths) < len(parts) or ours.keys() & self._paths:
            taken = " or ".join(f"`{key}`" for key in ours)
            raise ValueError(
                f"the observation has a part called {taken}, or two with one name; pass flat=False"
            )
        self.space = spaces.Dict({key: parts[path] for key, path in self._paths.items()} | ours)

    def __call__(self, observation: Any, states: MachineStates, offers: Any = None) -> Any:
        parts = {key: reduce(getitem, path, observation) for key, path in self._paths.items()}
        return self.restate(parts, states, offers)

    def restate(self, augmented: Any, states: MachineStates, offers: Any = None) -> Any:
        numbers = np.array([state or 0 for state in states], dtype=np.int64)
        parts = {**augmented, "machine": numbers if len(states) > 1 else numbers[0]}
        return parts if offers is None else {**parts, "offers": offers}


class _BesideMask(Augmenter):
    """Keeps an `action_mask` where learners look for it, and the rest under `observation`."""

    def __init__(self, space: Any, widths: Sequence[int], offered: int, flat: bool) -> None:
        parts = dict(space.spaces)
        mask = parts.pop(MASK)
        self._flat, self._nested = flat, list(parts) == ["observation"]  # As PettingZoo lays them out.
        rest: Any = parts["observation"] if self._nested else spaces.Dict(parts)
        self._rest = _InVector(rest, widths, offered) if flat else _UnderKey({(): rest}, widths, offered)
        keyed = {"observation": self._rest.space} if flat else cast("Any", self._rest.space).spaces
        self.space = spaces.Dict({MASK: mask, **keyed})

    def __call__(self, observation: Any, states: MachineStates, offers: Any = None) -> Any:
        parts = dict(observation)
        mask = parts.pop(MASK)
        rest = self._rest(parts["observation"] if self._nested else parts, states, offers)
        return {MASK: mask, "observation": rest} if self._flat else {MASK: mask, **rest}

    def restate(self, augmented: Any, states: MachineStates, offers: Any = None) -> Any:
        if self._flat:
            return {**augmented, "observation": self._rest.restate(augmented["observation"], states, offers)}
        return self._rest.restate(augmented, states, offers)
