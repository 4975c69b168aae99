"""`Teammates`: the rest of the team, simulated so that one agent can train alone.

This is the individual training of DQPRM (Neary, Xu, Wu and Topcu, 2021), with the events and the rule for
joint actions taken from the machine's own data instead of a hand-written labelling function.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from random import Random

from .data import WAIT
from .guards import Value, View, allowed, holds, is_boolean
from .machine import Event, Machine
from .monitor import results
from .observation import Observation, check_names, read_view, settle


class Teammates:
    """Keeps the agent's view, from the changes that its own environment reports and simulated ones.

    `informs` says that the environment is given the simulated changes, and reports from them on.
    """

    def __init__(
        self, machine: Machine, probability: float = 0.3, seed: int | None = None, *, informs: bool = False
    ) -> None:
        if machine.events is None:
            raise ValueError(
                f"{machine.name} does not say what teammates do; only built machines can train alone"
            )
        if not 0 < probability <= 1:
            raise ValueError(f"`probability` must be above 0 and at most 1, not {probability}")
        self.machine, self.probability, self.random = machine, probability, Random(seed)
        self._informs = informs
        self.view: dict[str, Value] = {}
        self._reported: dict[str, Value] = {}
        self._joint = [e for e in machine.events if e.action and machine.name in e.by and len(e.by) > 1]
        self._others = [e for e in machine.events if e.planned and not (e.action and machine.name in e.by)]
        self._own = {name for e in machine.events if e.by == (machine.name,) for name in (*e.sets, *e.adds)}

    def reset(self, observation: Observation) -> View:
        """The first view. What the environment leaves out starts as the task says."""
        settled = settle(observation)
        self._reported = self._read(settled)
        self.view = {
            name: self.random.choice(
                allowed(self.machine.start[name]) if name in self.machine.start else domain
            )
            for name, domain in self.machine.variables.items()
        }
        self.view |= {name: v for name, v in self._reported.items() if name in settled or name in self._own}
        return self.view

    def step(self, state: int, observation: Observation, in_position: bool | Collection[str] = False) -> View:
        """Takes in the agent's own changes, and perhaps one by others. Returns the simulated changes.

        `in_position` has the joint actions that the agent was ready for both before and after its move.
        True stands for all that it is offered.
        """
        reported = self._read(settle(observation))
        own = {name: value for name, value in reported.items() if self._reported.get(name) != value}
        before, self._reported, self.view = self.view, self._reported | reported, self.view | own
        # The machine reads the agent's own change first, since what others do next may depend on it.
        if self.view != before:
            options = self._in_the_same_step(state, before, self.view)
        else:
            is_due = self.random.random() < self.probability
            options = self.options(state, self.view, in_position) if is_due else []
        changes: View = self.random.choice(options) if options else {}
        self.view = {**self.view, **changes}
        if self._informs:  # Or the agent's undoing one of them in its next step would look like no change.
            self._reported |= {name: value for name, value in changes.items() if name in self._own}
        return changes

    def options(self, state: int, view: View, in_position: bool | Collection[str]) -> list[View]:
        """The changes that others may make now. They never fail the machine, and move it on if they can.

        They cost it pay only if nothing else can happen.
        """
        ranks: dict[tuple[tuple[str, Value], ...], int | None] = {}
        ranked: dict[int, list[View]] = {}
        for changes in self._due(state, view, in_position):
            key = tuple(changes.items())
            if key not in ranks:
                ranks[key] = self._rank(state, view, {**view, **changes})
            if (rank := ranks[key]) is not None:
                ranked.setdefault(rank, []).append(changes)
        return ranked[max(ranked)] if ranked else []

    def joint_offers(self, state: int, view: View) -> list[str]:
        machine = self.machine
        return [action for action in machine.offers(state, view) if machine.partners(state, action)]

    def _due(self, state: int, view: View, in_position: bool | Collection[str]) -> Iterator[View]:
        """An agent that can do its one offer is waited for, as teammates' hidden conditions may need it.

        Meanwhile they do only what its machine expects of them in that state, and so can come first.
        """
        asked, offers = self.machine.states[state], self.machine.offers(state, view)
        joint = self.joint_offers(state, view)
        ready = [
            a for a in joint if (a in in_position if isinstance(in_position, Collection) else in_position)
        ]
        is_its_move = joint or not asked.fixed_offers or any(edge.cause == "own" for edge in asked.edges)
        own = [e for e in self.machine.events or () if e.action == offers[0] and self.machine.name in e.by]
        is_possible = not own or any(holds(event.when, view) for event in own)
        is_awaited = is_its_move and is_possible and len(offers) == 1 and offers != (WAIT,)
        yield from self._changes([event for event in self._joint if event.action in ready], view)
        theirs = asked.expects.keys() - {name for event in own for name in (*event.sets, *event.adds)}
        for changes in self._changes(self._others, view) if theirs or not is_awaited else ():
            if not is_awaited or holds(
                [{name: asked.expects[name]} for name in theirs & changes.keys()], changes
            ):
                yield changes

    def _changes(self, events: Iterable[Event], view: View) -> list[View]:
        return [each for event in events if holds(event.when, view) for each in self._outcomes(event, view)]

    def _rank(self, state: int, before: View, after: View) -> int | None:
        machine = self.machine
        target, reward = machine.step(state, after)
        if machine.states[target].failed:
            return None
        if reward or target != state:
            return -1 if reward < 0 else 1
        return int(
            any(told(state, before) != told(state, after) for told in (machine.progress, machine.offers))
        )

    def _in_the_same_step(self, state: int, before: View, after: View) -> list[View]:
        """What teammates in lockstep do along with an offered action, where that alone would fail."""
        machine = self.machine

        def fails(changes: View) -> bool:
            return machine.states[machine.step(state, {**after, **changes})[0]].failed

        changed = {name for name in after if after[name] != before[name]}
        offers = machine.offers(state, before)
        asked = (offer for offer in machine.states[state].candidates if offer.action in offers)
        if not (any(changed.issubset(offer.changes) for offer in asked) and fails({})):
            return []
        each = [changes for changes in self._changes(self._others, before) if changed.isdisjoint(changes)]
        everyone = {name: value for changes in each for name, value in changes.items()}
        return [changes for changes in (*each, everyone) if not fails(changes)]

    def _outcomes(self, event: Event, view: View) -> Iterator[View]:
        written = {
            name: self.random.choice(results(event, name, view)) for name in (*event.sets, *event.adds)
        }
        changes = {name: value for name, value in written.items() if value != view[name]}
        if changes and all(value in self.machine.variables[name] for name, value in changes.items()):
            yield changes

    def _read(self, observation: Mapping[str, object] | frozenset[str]) -> dict[str, Value]:
        variables = self.machine.variables
        check_names(observation, self.machine.names)
        if isinstance(observation, frozenset):
            # Reading a set is an error if the agent itself changes something that is no proposition.
            readable = {
                n: d for n, d in variables.items() if is_boolean(d) or n in self._own or n in observation
            }
            return read_view(self.machine.name, readable, observation)
        given = {
            name: domain for name, domain in variables.items() if name in observation or name in self._own
        }
        return read_view(self.machine.name, given, observation)
