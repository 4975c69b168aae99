"""`VectorMachineWrapper`: machines around a Gymnasium vector environment, in any autoreset mode.

A machine can end an episode that the environment would go on with. The wrapper then resets that one
sub-environment itself, at the moment that the mode prescribes.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

import numpy as np
from gymnasium import vector
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv, VectorWrapper
from numpy.typing import NDArray

from ..machine import Machine
from ..observation import Observation
from ..team import Team
from .augmenter import Augmenter
from .episode import Episode, RewardMode

Info = dict[str, Any]
Flags = NDArray[np.bool_]
_utils = cast("Any", vector).utils  # Its functions dispatch on the space, and have no usable types.


class VectorMachineWrapper(VectorWrapper):  # pyright: ignore[reportMissingTypeArgument]
    """`label(observation, info)` says what holds in one sub-environment.

    Other vector wrappers go outside this one, since few of them can reset a single sub-environment.
    """

    env: Any

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        team: Team | Machine,
        label: Callable[[Any, Info], Observation],
        *,
        reward: RewardMode = "replace",
        flat: bool = True,
    ) -> None:
        super().__init__(env)  # pyright: ignore[reportUnknownMemberType]
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        can_reset_one = isinstance(self.env.unwrapped, (SyncVectorEnv, AsyncVectorEnv))
        if self._mode is not AutoresetMode.DISABLED and not can_reset_one:
            raise TypeError(
                f"{self.env.unwrapped} cannot reset one sub-environment when its machine ends an episode; "
                'make it with vectorization_mode="sync" or "async"'
            )
        self._label = label
        self._episodes = [Episode(team, reward) for _ in range(env.num_envs)]
        widths = [len(machine.states) for machine in self._episodes[0].team.machines.values()]
        self._augmenter = Augmenter(self.env.single_observation_space, widths, flat)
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
        batch, infos = self.env.reset(seed=seed, options=None if options is None else dict(options))
        observations, each = self._split(batch, infos)
        for index in _indices(chosen):
            self._begin(index, observations[index], each[index])
        self._over[chosen] = self._resets_itself[chosen] = False
        return self._joined(observations, each)

    def step(self, actions: Any) -> tuple[Any, NDArray[np.float64], Flags, Flags, Info]:
        if self._mode is AutoresetMode.DISABLED and self._over.any():
            raise RuntimeError('an episode has ended; call reset(options={"reset_mask": ...}) before step()')
        batch, own, terminated, truncated, infos = self.env.step(actions)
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
            terminated[index] |= episode.ended
            if same_step and (terminated[index] or truncated[index]):
                final = {"final_obs": self._augment(index, last[0]), "final_info": last[1] | episode.info()}
                each[index] = info | final if was_reset else final
        ended = terminated | truncated
        if same_step:
            self._restart(ended, ended & ~env_ended, observations, each)
        else:
            self._restart(starting, starting & ~self._resets_itself, observations, each)
            self._over, self._resets_itself = ended, env_ended
        batch, infos = self._joined(observations, each)
        return batch, rewards, terminated, truncated, infos

    def _restart(self, starting: Flags, by_us: Flags, observations: list[Any], each: list[Info]) -> None:
        if by_us.any():
            fresh, fresh_infos = self._split(*self.env.reset(options={"reset_mask": by_us}))
            for index in _indices(by_us):
                final = {key: each[index][key] for key in ("final_obs", "final_info") if key in each[index]}
                observations[index], each[index] = fresh[index], fresh_infos[index] | final
        for index in _indices(starting):
            self._begin(index, observations[index], each[index])

    def _begin(self, index: int, observation: Any, info: Info) -> None:
        self._episodes[index].reset(self._label(observation, info))

    def _augment(self, index: int, observation: Any) -> Any:
        return self._augmenter(observation, list(self._episodes[index].team.states.values()))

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
    for key, column in infos.items():
        is_mask = key.startswith("_") and key[1:] in infos
        if not is_mask and (f"_{key}" not in infos or infos[f"_{key}"][index]):
            value = _one_info(cast("Info", column), index) if isinstance(column, dict) else column[index]
            # Gymnasium would gather numpy's Booleans again as objects.
            info[key] = value.item() if isinstance(value, np.bool_) else value
    return info
