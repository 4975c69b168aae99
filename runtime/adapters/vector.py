"""`VectorMachineWrapper`: machines around a Gymnasium vector environment, in any autoreset mode.

A machine can end an episode that the environment would go on with. The wrapper then resets that one
sub-environment itself, at the moment that the mode prescribes.
"""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from time import perf_counter
from typing import Any, cast

import numpy as np
from gymnasium import vector
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv, VectorWrapper
from numpy.typing import NDArray

from ..machine import Machine
from ..observation import Labelled
from ..team import Team
from .augmenter import Flat
from .episode import Episode
from .infos import Info
from .recorders import Recorders
from .settings import RewardMode, ShowOffers

Flags = NDArray[np.bool_]
_utils = cast("Any", vector).utils  # Its functions dispatch on the space, and have no usable types.


class VectorMachineWrapper(VectorWrapper):  # pyright: ignore[reportMissingTypeArgument]
    """`label(observation, info)` says what holds in one sub-environment.

    Vector wrappers that keep a state go outside this one, since few can reset a single sub-environment.
    """

    env: Any

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        team: Team | Machine,
        label: Callable[[Any, Info], Labelled],
        *,
        reward: RewardMode = "replace",
        flat: Flat = "auto",
        offers: ShowOffers = "auto",
    ) -> None:
        super().__init__(env)  # pyright: ignore[reportUnknownMemberType]
        base = self.env.unwrapped
        can_reset_one = issubclass(type(base), (SyncVectorEnv, AsyncVectorEnv))
        # Below Gymnasium 1.4, all vectors of one class of environment share their metadata.
        declared = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._mode = AutoresetMode(base.autoreset_mode if can_reset_one else declared)
        self.metadata = {**env.metadata, "autoreset_mode": self._mode}
        if self._mode is not AutoresetMode.DISABLED and not can_reset_one:
            raise TypeError(
                f"{base} cannot reset one sub-environment when its machine ends an episode; "
                'make it with vectorization_mode="sync" or "async"'
            )
        self._label = label
        self._episodes = [Episode(team, reward, offers) for _ in range(env.num_envs)]
        self._recorders = Recorders(self)
        # A sub-environment's own recorder may be in another process, so its report is replaced instead.
        self._reports = can_reset_one and any(base.call("has_wrapper_attr", "episode_returns"))
        self._totals: dict[int, Info] = {}
        self._augmenter = self._episodes[0].augmenter(self.env.single_observation_space, flat)
        self.single_observation_space = self._augmenter.space
        self.observation_space = _utils.batch_space(self._augmenter.space, env.num_envs)
        self._over = np.zeros(env.num_envs, dtype=bool)  # The last step ended these episodes,
        self._resets_itself = np.zeros(env.num_envs, dtype=bool)  # and the environment knows it of these.

    @property
    def teams(self) -> list[Team]:
        """Each sub-environment's own copy, with its current states."""
        return [episode.team for episode in self._episodes]

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        chosen = np.array((options or {}).get("reset_mask", np.ones(self.num_envs, dtype=bool)))
        batch, infos = self._recorders.past("reset", seed=seed, options=options and dict(options))
        observations, each = self._split(batch, infos)
        for index in _indices(chosen):
            self._begin(index, observations[index], each[index])
        self._over[chosen] = self._resets_itself[chosen] = False
        result = self._joined(observations, each)
        return self._recorders.through(result, "reset", seed=seed, options=options and dict(options))

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, Info]:
        if self._mode is AutoresetMode.DISABLED and self._over.any():
            raise RuntimeError('an episode has ended; call reset(options={"reset_mask": ...}) before step()')
        batch, own, terminated, truncated, infos = self._recorders.past("step", actions)
        observations, each = self._split(batch, infos)
        starting = self._over
        terminated, truncated = terminated & ~starting, truncated & ~starting
        env_ended = terminated | truncated
        same_step = self._mode is AutoresetMode.SAME_STEP
        rewards = np.zeros(self.num_envs)
        for index in _indices(~starting):
            episode, info = self._episodes[index], each[index]
            was_reset = same_step and env_ended[index]
            last = (
                (info.pop("final_obs"), info.pop("final_info", {}))
                if was_reset
                else (observations[index], info)
            )
            paid = episode.step(self._label(*last), bool(terminated[index]))
            rewards[index] = episode.reward(sum(paid.values()), own[index])
            last[1]["env_reward"] = float(own[index])
            terminated[index] |= episode.ended
            is_last = terminated[index] or truncated[index]
            if self._reports:
                self._report(index, float(rewards[index]), last[1] if is_last else None)
            if same_step and is_last:
                kept = deepcopy(self._augment(index, last[0]))  # The reset may write to the same array.
                final = {"final_obs": kept, "final_info": last[1] | episode.info()}
                each[index] = info | final if was_reset else final
        ended = terminated | truncated
        if same_step:
            self._restart(ended, ended & ~env_ended, observations, each)
        else:
            self._restart(starting, starting & ~self._resets_itself, observations, each)
            self._over, self._resets_itself = ended, env_ended
        batch, infos = self._joined(observations, each)
        return self._recorders.through((batch, rewards, terminated, truncated, infos), "step", actions)

    def _report(self, index: int, reward: float, last_info: Info | None) -> None:
        totals = self._totals[index]
        totals["r"] += reward
        totals["l"] += 1
        if last_info is not None:
            last_info["episode"] = totals | {"t": round(perf_counter() - totals["t"], 6)}

    def _restart(self, starting: Flags, by_us: Flags, observations: list[Any], each: list[Info]) -> None:
        if by_us.any():
            fresh, fresh_infos = self._split(*self._recorders.past("reset", options={"reset_mask": by_us}))
            for index in _indices(by_us):
                final = {key: each[index][key] for key in ("final_obs", "final_info") if key in each[index]}
                observations[index], each[index] = fresh[index], fresh_infos[index] | final
        for index in _indices(starting):
            self._begin(index, observations[index], each[index])

    def _begin(self, index: int, observation: Any, info: Info) -> None:
        self._episodes[index].reset(self._label(observation, info))
        self._totals[index] = {"r": 0.0, "l": 0, "t": perf_counter()}

    def _augment(self, index: int, observation: Any) -> Any:
        return self._episodes[index].shown(self._augmenter, observation)

    def _split(self, batch: Any, infos: Info) -> tuple[list[Any], list[Info]]:
        observations = list(_utils.iterate(self.env.observation_space, batch))
        return observations, [_one_info(infos, index) for index in range(self.num_envs)]

    def _joined(self, observations: Iterable[Any], each: Iterable[Info]) -> tuple[Any, Info]:
        space = self._augmenter.space
        augmented = [self._augment(index, observation) for index, observation in enumerate(observations)]
        infos: Info = {}
        for index, info in enumerate(each):
            infos = self._add_info(infos, info | self._episodes[index].info(), index)
        return _utils.concatenate(space, augmented, _utils.create_empty_array(space, self.num_envs)), infos


def _indices(flags: Flags) -> list[int]:
    return np.flatnonzero(flags).tolist()


def _one_info(infos: Mapping[str, Any], index: int) -> Info:
    """A vector environment keeps an array for each key, and under `_key` the rows that have it."""
    info: Info = {}
    masks = {f"_{key}" for key in infos}
    for key, column in infos.items():
        if key not in masks and (f"_{key}" not in infos or infos[f"_{key}"][index]):
            value = _one_info(cast("Info", column), index) if isinstance(column, dict) else column[index]
            # Gymnasium would gather numpy's Booleans again as objects.
            info[key] = value.item() if isinstance(value, np.bool_) else value
    return info
