"""Plays an environment at random, and holds what its labelling function reports against the task."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from attrs import frozen

from ...runtime.machine import Machine
from ...runtime.monitor import check_change
from ...runtime.observation import Observation, ObservationError, check_names, read_view, settle
from ...runtime.words import names_text
from ..game.satisfy import find_step
from ..logic.expr import Expr, Var, all_of, any_of, has_value, negate
from ..model.ir import State, Task

Label = Callable[[Any, Any, Any], Observation]
Policy = Callable[[Any, Any], Any]


@frozen
class Agreement:
    """How much the check saw. Random play may never reach a task's later stages."""

    steps: int
    changes: int  # Different ones.
    never_changed: tuple[str, ...]


def check_environment(
    task: Task,
    machines: Mapping[str, Machine],
    episodes: Iterator[tuple[str, bool, Observation]],
) -> Agreement:
    """`episodes` has each observation with its place in words, and whether it starts an episode."""
    needed = {name for machine in machines.values() for name in machine.variables}
    known: set[tuple[Any, ...]] = set()
    changed: set[str] = set()
    steps = changes = 0
    old: State | None = None
    for place, is_first, observation in episodes:
        old = None if is_first else old
        steps += not is_first
        try:
            new = _state(task, needed, observation)
            key = (old and tuple(old.items()), tuple(new.items()))
            if key not in known and old != new:
                check_change(machines.values(), old, new)
                _check_exactly(task, old, new)
                known.add(key)
                changes += old is not None
                changed.update(name for name in old or () if old and old[name] != new.get(name, old[name]))
        except ObservationError as error:
            raise AssertionError(f"{place}: {error}") from None
        old = new
    return Agreement(steps, changes, tuple(v.name for v in task.variables if v.name in needed - changed))


def _state(task: Task, needed: set[str], observation: Observation) -> State:
    """A variable that no machine reads counts only where the label mentions it."""
    settled = settle(observation)
    check_names(settled, frozenset(task.variable))
    reported = {v.name: v.domain for v in task.variables if v.name in needed or v.name in settled}
    return read_view("a machine", reported, settled)


def _check_exactly(task: Task, old: State | None, new: State) -> None:
    """The machines' own monitor judges each variable alone; this also knows what cannot go together."""
    if old is None:
        if find_step(task, all_of([task.initial, _is(new)])) is None:
            raise ObservationError(f"no starting state of the task is {new}")
    elif find_step(task, all_of([_is(old), _leads_to(task, new)])) is None:
        differences = [f"{name} := {new[name]}" for name in new if old.get(name, new[name]) != new[name]]
        raise ObservationError(f"no single step of the task does just {names_text(differences)}, from {old}")


def _is(state: State) -> Expr:
    return all_of(has_value(Var(name), value) for name, value in state.items())


def _leads_to(task: Task, new: State) -> Expr:
    """The steps after which the variables of `new` can have those values."""
    parts: list[Expr] = []
    unwritten = dict(new)
    for group in task.updates:
        names = [name for update in group for name, _ in update.assignments if name in new]
        options = [(update.guard, dict(update.assignments)) for update in group]
        options.append((negate(any_of(update.guard for update in group)), {}))
        ways = (
            all_of([guard, *(has_value(values.get(name, Var(name)), new[name]) for name in names)])
            for guard, values in options
        )
        parts.append(any_of(ways))
        for name in names:
            unwritten.pop(name, None)
    return all_of([*parts, _is(unwritten)])


def play(
    env: Any, label: Label, policy: Policy | None, episodes: int, steps: int, seed: int
) -> Iterator[tuple[str, bool, Observation]]:
    """The labels along some episodes of a Gymnasium or PettingZoo parallel environment."""
    is_parallel = hasattr(env, "possible_agents")
    spaces = [env.action_space(agent) for agent in env.possible_agents] if is_parallel else [env.action_space]
    for index, space in enumerate(spaces):
        space.seed(seed + index)
    for episode_seed in range(seed, seed + episodes):
        observation, info = env.reset(seed=episode_seed)
        yield f"at the reset with seed {episode_seed}", True, label(env, observation, info)
        for step in range(1, steps + 1):
            if policy:
                action = policy(env, observation)
            elif is_parallel:
                action = {a: _sample(env.action_space(a), observation[a], info.get(a)) for a in env.agents}
            else:
                action = _sample(env.action_space, observation, info)
            observation, _, terminated, truncated, info = env.step(action)
            yield f"in step {step} with seed {episode_seed}", False, label(env, observation, info)
            if not env.agents if is_parallel else terminated or truncated:
                break


def _sample(space: Any, *holders: Any) -> Any:
    for holder in holders:
        if hasattr(holder, "keys") and "action_mask" in holder:
            import numpy as np

            return space.sample(mask=np.asarray(holder["action_mask"], dtype=np.int8))
    return space.sample()
