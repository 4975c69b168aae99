"""What every wrapper does with a team: episodes that report only from `step`, and observations."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, cast

import numpy as np
from gymnasium import spaces

from ..machine import Machine
from ..observation import Observation
from ..team import Status, Team

RewardMode = Literal["replace", "add"]


class Transition(NamedTuple):
    """The last step as it would have been in another machine state, ready for a replay buffer."""

    observation: Any
    reward: float
    next_observation: Any
    terminated: bool


class Episode:
    """An environment's `reset` can neither pay nor end an episode, so the first step does so for it."""

    def __init__(self, team: Team | Machine, reward: RewardMode) -> None:
        if reward not in ("replace", "add"):
            raise ValueError(f"`reward` is 'replace' or 'add', not {reward!r}")
        self.team = Team({team.name: team}) if isinstance(team, Machine) else team.copy()
        self._adds = reward == "add"
        self._owed: dict[str, float] | None = None

    @property
    def ended(self) -> bool:
        return self.team.status is not Status.RUNNING

    def reset(self, observation: Observation) -> None:
        self._owed = self.team.reset(observation).rewards

    def step(self, observation: Observation, terminated: bool) -> dict[str, float]:
        owed, self._owed = self._owed, None
        if owed is not None and self.ended:
            return owed
        paid = self.team.step(observation, terminated=terminated).rewards
        return paid if owed is None else {name: paid[name] + owed[name] for name in paid}

    def reward(self, of_machine: float, of_environment: Any) -> float:
        return of_machine + float(of_environment) if self._adds else of_machine

    def info(self, agent: str | None = None) -> dict[str, Any]:
        """About the agent's machine; without one, about the only machine, or the team's status alone."""
        team = self.team
        if agent is None and len(team.machines) > 1:
            return {"team_status": team.status.value}
        agent = agent or next(iter(team.machines))
        number = team.states[agent]
        action = team.machines[agent].states[number].action
        return {"team_status": team.status.value, "machine_state": number, "machine_action": action}


class Augmenter:
    """Adds machine states to observations: one-hot after a flat vector, or under the key `machine`.

    An observation with an `action_mask` keeps it where learners look for it.
    """

    def __init__(self, space: spaces.Space[Any], widths: Sequence[int], flat: bool) -> None:
        self._flat, self._widths = flat, widths
        self._offsets = [sum(widths[:index]) for index in range(len(widths))]
        parts: dict[str, Any] = dict(cast("Any", space).spaces) if isinstance(space, spaces.Dict) else {}
        mask = parts.pop("action_mask", None)
        self._masked, self._nested = mask is not None, mask is not None and list(parts) == ["observation"]
        self._inner: Any = (
            space if mask is None else parts["observation"] if self._nested else spaces.Dict(parts)
        )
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


def counterfactual_transitions(
    episode: Episode, agent: str, augmenter: Augmenter, before: Any, own_reward: Any, after: Any
) -> list[Transition]:
    if before is None or after is None:
        raise RuntimeError(f"{agent} has not just taken a step")
    return [
        Transition(
            augmenter.restate(before, state),
            episode.reward(reward, own_reward),
            augmenter.restate(after, next_state),
            done,
        )
        for state, next_state, reward, done in episode.team.counterfactuals(agent)
    ]
