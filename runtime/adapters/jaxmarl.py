"""`JaxMARLTeamWrapper`: a JaxMARL environment whose agents are paid by their machines."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from ..clocks import TaskClock
from ..jax import FAILED, RUNNING, SUCCEEDED, JaxTeam, TeamState, choose, jax, jnp
from ..observation import Labelled, Tick
from ..team import Team
from .matching import match_by_name
from .settings import RewardMode, ShowOffers, adds_rewards, shows_offers

_environments: Any = import_module("jaxmarl.environments")
ByAgent = dict[str, Any]


class WrappedState(NamedTuple):
    env_state: Any
    team: TeamState
    owed: Any  # What the first observation has earned, until the first step pays it.


class JaxMARLTeamWrapper:
    """`label(env, state, previous)` says what holds, from the environment's states after and before a step.

    At a reset they are the same. JaxMARL's own wrappers, such as `LogWrapper`, go outside this one.
    With `flat`, a grid becomes a vector before it is augmented.
    """

    def __init__(
        self,
        env: Any,
        team: Team,
        label: Callable[[Any, Any, Any], Labelled],
        *,
        agents: Mapping[str, str] | None = None,
        reward: RewardMode = "replace",
        offers: ShowOffers = "auto",
        augment: bool = True,
        flat: bool = False,
    ) -> None:
        if not isinstance(env, _environments.MultiAgentEnv):
            raise TypeError("JaxMARLTeamWrapper needs a bare MultiAgentEnv; put other wrappers outside it")
        self._env: Any = env
        self._label, self._clock = label, TaskClock(team.machines.values())
        self.team = JaxTeam(team)
        names = match_by_name(self._env.agents, team, agents)
        self._places = {agent: self.team.agents.index(name) for agent, name in names.items()}
        self._adds, self._shows_offers = adds_rewards(reward), shows_offers(offers, team)
        self._augments, self._flat = augment, flat
        self._width = max(len(machine.states) for machine in team.machines.values())
        self.observation_spaces = {agent: self._space(agent) for agent in self._env.agents}
        self.reset, self.step = jax.jit(self._reset), jax.jit(self._step)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._env, name)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def get_obs(self, state: WrappedState) -> ByAgent:
        return self._shown(self._env.get_obs(state.env_state), state.team)

    def get_avail_actions(self, state: WrappedState) -> ByAgent:
        return self._env.get_avail_actions(state.env_state)

    def step_env(self, key: Any, state: WrappedState, actions: ByAgent) -> tuple[Any, ...]:
        """A step with no reset after it."""
        observations, state, *rest = self._advance(key, state, actions)
        return self._shown(observations, state.team), state, *rest

    def _reset(self, key: Any) -> tuple[ByAgent, WrappedState]:
        observations, state = self._begin(key)
        return self._shown(observations, state.team), state

    def _step(
        self, key: Any, state: WrappedState, actions: ByAgent, reset_state: WrappedState | None = None
    ) -> tuple[Any, ...]:
        key, reset_key = jax.random.split(key)
        observations, state, rewards, dones, infos = self._advance(key, state, actions)
        fresh = (
            self._begin(reset_key)
            if reset_state is None
            else (self._env.get_obs(reset_state.env_state), reset_state)
        )
        observations, state = choose(dones["__all__"], fresh, (observations, state))
        return self._shown(observations, state.team), state, rewards, dones, infos

    def _begin(self, key: Any) -> tuple[ByAgent, WrappedState]:
        observations, inner = self._env.reset(key)
        team, paid = self.team.reset(self._read(inner, inner)[0])
        return observations, WrappedState(inner, team, paid - team.head_start)

    def _advance(self, key: Any, state: WrappedState, actions: ByAgent) -> tuple[Any, ...]:
        observations, inner, own, dones, infos = self._env.step_env(key, state.env_state, actions)
        seen, advance = self._read(inner, state.env_state)
        # JaxMARL's learners look past no ending, so each is a termination.
        team, paid = self.team.step(state.team, seen, terminated=dones["__all__"], advance=advance)
        ends = dones["__all__"] | (team.status != RUNNING)
        paid = paid + state.owed + self.team.rewards.instalment(team.head_start, ~ends)
        rewards, dones = dict(own), {agent: done | ends for agent, done in dones.items()}
        for agent, place in self._places.items():
            rewards[agent] = paid[place] + own[agent] if self._adds else paid[place]
            dones[agent] = ends  # Members end together, as in `TeamWrapper`.
        agents = self._env.agents
        ours = {
            "team_succeeded": jnp.full(len(agents), team.status == SUCCEEDED),
            "team_failed": jnp.full(len(agents), team.status == FAILED),
            "machine_state": jnp.array([self._of(agent, team.states, -1) for agent in agents]),
            "env_reward": jnp.array([own[agent] for agent in agents]),
        }
        return (
            observations,
            WrappedState(inner, team, jnp.zeros_like(paid)),
            rewards,
            dones,
            {**infos, **ours},
        )

    def _read(self, state: Any, previous: Any) -> tuple[Any, Any]:
        label = self._label(self._env, state, previous)
        return (label.observation, label.advance) if isinstance(label, Tick) else self._clock.read(label)

    def _of(self, agent: str, by_machine: Any, otherwise: int) -> Any:
        place = self._places.get(agent)
        return jnp.full_like(by_machine[0], otherwise) if place is None else by_machine[place]

    def _shown(self, observations: ByAgent, team: TeamState) -> ByAgent:
        if not self._augments:
            return observations
        shown = dict(observations)
        masks = self.team.offers(team) if self._shows_offers else jnp.zeros((len(team.states), 0), bool)
        for agent in self._env.agents:
            seen = observations[agent].ravel() if self._flat else observations[agent]
            added = jnp.concatenate([self._code(agent, team.states, seen.ndim), self._of(agent, masks, 0)])
            shown[agent] = _extended(seen, added)
        return shown

    def _code(self, agent: str, states: Any, axes: int) -> Any:
        """A state is one-hot in a vector. A grid would grow too much, so it gets the binary digits."""
        if axes == 1:
            return jnp.arange(self._width) == self._of(agent, states, -1)
        return self._of(agent, states, 0) >> jnp.arange((self._width - 1).bit_length()) & 1 == 1

    def _space(self, agent: str) -> Any:
        space = self._env.observation_space(agent)
        if not self._augments:
            return space
        if not isinstance(space, _environments.spaces.Box):
            raise TypeError(f"{agent}'s observations are no Box; pass augment=False, and read `state.team`")
        shape = (-1,) if self._flat else space.shape
        low, high = (jnp.broadcast_to(bound, space.shape).reshape(shape) for bound in (space.low, space.high))
        code = self._code(agent, jnp.zeros(len(self.team.agents), int), len(shape))
        added = jnp.zeros(len(code) + self.team.mask_width * self._shows_offers)
        low, high = _extended(low, added), _extended(high, added + 1)
        return type(space)(low, high, low.shape, space.dtype)


def _extended(array: Any, added: Any) -> Any:
    """Along the last axis, and the same in every cell of a grid."""
    cells = jnp.broadcast_to(added.astype(array.dtype), (*array.shape[:-1], len(added)))
    return jnp.concatenate([array, cells], axis=-1)
