"""`SoloWrapper`: one agent in a Gymnasium environment of its own, with simulated teammates."""

from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium.utils import RecordConstructorArgs

from ..guards import View
from ..machine import Machine
from ..observation import Labelled, Tick
from ..solo import Teammates
from ..team import Team
from .arguments import restored_function, restored_team
from .augmenter import Flat
from .gymnasium import Label, MachineWrapper
from .infos import Info
from .settings import RewardMode, ShowOffers


class SoloWrapper(MachineWrapper):
    """`label(env, observation, info)` need only report what the agent itself changes.

    `in_position(env, action)` says whether the agent stands ready for a joint action, which can fire only
    if it does both before and after a move. `notify(env, changes)` is told the first view and every
    simulated change, so that the environment can open a door that a teammate has unlocked.

    Give the whole team and name the `agent`, and its observations are those that `TeamWrapper` or
    `TupleWrapper` would give it, so that the policy can then play in the team.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        team: Team | Machine,
        label: Label,
        *,
        agent: str | None = None,
        in_position: Callable[[Any, str], bool] | None = None,
        notify: Callable[[Any, View], object] | None = None,
        probability: float = 0.3,
        reward: RewardMode = "replace",
        flat: Flat = "auto",
        offers: ShowOffers = "auto",
    ) -> None:
        team = restored_team(team)
        label, in_position, notify = map(restored_function, (label, in_position, notify))
        RecordConstructorArgs.__init__(
            self,
            team=team,
            label=label,
            agent=agent,
            in_position=in_position,
            notify=notify,
            probability=probability,
            reward=reward,
            flat=flat,
            offers=offers,
            _disable_deepcopy=True,
        )
        self._only = agent
        super().__init__(env, team, label, reward=reward, flat=flat, offers=offers)
        self._machine, *others = self.team.machines.values()
        if others:
            raise ValueError("one agent trains alone: name it with `agent=`, or pass its machine")
        joint = [
            offer.action for state in self._machine.states for offer in state.candidates if offer.together
        ]
        if in_position is None and joint:
            raise ValueError(f"{joint[0]} is a joint action, so pass in_position(env, action) -> bool")
        self._teammates = Teammates(self._machine, probability, informs=notify is not None)
        self._in_position, self._notify = in_position, notify
        # The joint actions that it has been in position for, so far in this step of the task.
        self._held: list[str] = []
        self._is_within_step = False

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        if self._in_position and not self._is_within_step:
            self._held = self._teammates.joint_offers(self._state, self._teammates.view)
        self._held = self._still_held()
        return super().step(action)

    @property
    def _state(self) -> int:
        return next(iter(self.team.states.values()))

    def _still_held(self) -> list[str]:
        return [action for action in self._held if self._in_position and self._in_position(self.env, action)]

    def _first_label(self, observation: Any, info: Info, seed: int | None) -> Labelled:
        if seed is not None:
            self._teammates.random.seed(int(seed))
        self._is_within_step = False
        view = self._teammates.reset(self._episode.clock.read(self._label(self.env, observation, info))[0])
        if self._notify:
            self._notify(self.env, dict(view))
        return Tick(view)

    def _next_label(self, observation: Any, info: Info) -> Labelled:
        reported, advance = self._episode.clock.read(self._label(self.env, observation, info))
        self._is_within_step = not advance
        if not advance:
            return Tick(self._teammates.view, advance=False)
        changes = self._teammates.step(self._state, reported, self._still_held())
        if changes and self._notify:
            self._notify(self.env, changes)
        return Tick(self._teammates.view)
