"""`JaxTeam`: a team's episodes as pure functions, for `jax.jit`, `jax.vmap` and `jax.lax.scan`.

It needs the `jax` extra.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

from .lookups import lookup_tables
from .machine import Machine
from .observation import Observation, ObservationError, check_names, check_value, settle
from .tables import FAILED as FAILED
from .tables import RUNNING as RUNNING
from .tables import SUCCEEDED as SUCCEEDED
from .tables import position, positions, step_team
from .team import Team

# By name, so that types can be checked without the extra.
jax: Any = import_module("jax")
jnp: Any = jax.numpy


class TeamState(NamedTuple):
    """One episode. Arrays that are by agent follow `JaxTeam.agents`.

    - `states` and `head_start` are by agent, as in `Team`.
    - `status` is this module's `RUNNING`, `SUCCEEDED` or `FAILED`.
    - `views` has the row that each machine last read.
    """

    states: Any
    status: Any
    steps: Any
    head_start: Any
    views: tuple[Any, ...]


class JaxTeam:
    """An observation maps names to scalars. A traced value of an enumeration is its position.

    Traced code cannot raise, so a value outside its domain makes the step's rewards NaN.
    """

    def __init__(self, team: Team) -> None:
        if team.debug:
            raise ValueError("traced code cannot run the debug monitor; use Spec.check_env instead")
        self.agents, self.rewards = tuple(team.machines), team.rewards
        self._machines = list(team.machines.values())
        self._tables = [lookup_tables(machine, team.rewards) for machine in self._machines]
        self.mask_width = max(len(machine.mask_actions) for machine in self._machines)

    def reset(self, observation: Observation) -> tuple[TeamState, Any]:
        """The state and the rewards, by agent, on reading an episode's first observation."""
        views, is_valid = self._read(observation)
        initial = jnp.array([machine.initial for machine in self._machines], int)
        states, paid, status = step_team(self._tables, self.rewards, initial, views, 0, previous=views)
        potentials = [t.head_start(states[n], views[n]) for n, t in enumerate(self._tables)]
        head_start = jnp.stack(potentials) * (status == RUNNING)
        state = TeamState(states, status.astype(int), jnp.zeros((), int), head_start, views)
        return state, jnp.where(is_valid, paid, jnp.nan)

    def step(
        self, state: TeamState, observation: Observation, *, terminated: Any = False, advance: Any = True
    ) -> tuple[TeamState, Any]:
        """As `Team.step`, but an episode that has succeeded or failed stays as it is, and pays nothing."""
        views, is_valid = self._read(observation)
        terminated, advance = jnp.asarray(terminated, bool), jnp.asarray(advance, bool)
        steps, runs = state.steps + 1, state.status == RUNNING
        flags = {"terminated": terminated, "advance": advance}
        states, paid, status = step_team(
            self._tables, self.rewards, state.states, views, steps, previous=state.views, **flags
        )
        moved = TeamState(states, status, steps, state.head_start, choose(advance, views, state.views))
        return choose(runs, moved, state), jnp.where(runs, jnp.where(is_valid | ~advance, paid, jnp.nan), 0)

    def offers(self, state: TeamState) -> Any:
        """By agent, a mask over its machine's `mask_actions`, padded to `mask_width`."""
        masks = (t.offers(state.states[n], state.views[n]) for n, t in enumerate(self._tables))
        return jnp.stack([jnp.pad(mask, (0, self.mask_width - len(mask))) for mask in masks])

    def progress(self, state: TeamState) -> Any:
        return jnp.stack([t.progress(state.states[n], state.views[n]) for n, t in enumerate(self._tables)])

    def _read(self, observation: Observation) -> tuple[tuple[Any, ...], Any]:
        """Each machine's row, and whether all values are in their domains."""
        seen = settle(observation)
        check_names(seen, self._machines[0].names)
        rows: list[Any] = []
        is_valid = jnp.asarray(True)
        for machine in self._machines:
            given = machine.view(seen) if isinstance(seen, frozenset) else seen
            values = jnp.array([_number(machine, name, given) for name in machine.sees])
            domains: Sequence[range] = [positions(domain) for domain in machine.variables.values()]
            low, high = (jnp.array([domain[end] for domain in domains], int) for end in (0, -1))
            rows.append(values.astype(int).clip(low, high))
            is_valid &= (rows[-1] == values).all()
        return tuple(rows), is_valid


def choose(condition: Any, first: Any, second: Any) -> Any:
    """One of two trees of arrays."""

    def pick(one: Any, other: Any) -> Any:
        return jnp.where(condition, one, other)

    return jax.tree.map(pick, first, second)


def _number(machine: Machine, name: str, observation: Any) -> Any:
    if name not in observation:
        raise ObservationError(f"the observation lacks `{name}`, which {machine.name} reads")
    value = observation[name]
    if not hasattr(value, "dtype") or isinstance(value, str):
        return position(machine, name, check_value(name, value, machine.variables[name]))
    if value.shape:
        raise ObservationError(
            f"`{name}` has the shape {value.shape}; give one value, and use jax.vmap for many"
        )
    return value
