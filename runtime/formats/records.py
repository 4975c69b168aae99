"""Machines as plain lists and dictionaries, checked in full on the way in."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, cast, get_args

import attrs

from ..guards import BOOLEAN, Guard, Term, Value, Values, allowed
from ..machine import Cause, Edge, Event, Kind, Machine, State
from ..observation import domain_text, suggestion
from .nodes import Located


def given_fields(record: Any) -> Iterator[tuple[str, Any]]:
    """The fields of an attrs value that differ from their defaults. A state's action is always given."""
    for field in attrs.fields(record.__class__):
        if field.init:
            value, default = getattr(record, field.name), field.default
            usual = default.factory() if hasattr(default, "factory") else default
            if value != usual or (isinstance(record, State) and field.name == "action"):
                yield field.name, value


def plain(value: Any) -> Any:
    if isinstance(value, range):
        return {"from": value[0], "to": value[-1]}
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in cast("Sequence[Any]", value)]
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in cast("Mapping[str, Any]", value).items()}
    return {key: plain(item) for key, item in given_fields(value)} if attrs.has(value.__class__) else value


def read_machine(node: Located, ignored: Sequence[str] = ()) -> Machine:
    """`ignored` are the task's variables, where the machine does not list them itself."""
    return _MachineReader().read(node, ignored)


def read_domains(node: Located) -> dict[str, Sequence[Value]]:
    return {name: _domain(domain) for name, domain in node.members().items()}


def read_guard(node: Located, domains: Mapping[str, Sequence[Value]]) -> Guard:
    return node.each(lambda term: _term(term, domains))


def _term(node: Located, domains: Mapping[str, Sequence[Value]]) -> Term:
    term: dict[str, Values] = {}
    for name, entry in node.members().items():
        if name not in domains:
            raise node.error(f"there is no variable `{name}`{suggestion(name, domains)}")
        domain, values = domains[name], entry.values()
        for value in (values[0], values[-1]) if isinstance(values, range) else allowed(values):
            if type(value) is not type(domain[0]) or value not in domain:
                raise entry.error(f"{value!r} is not in {domain_text(domain)}")
        term[name] = values
    return term


def _domain(node: Located) -> Sequence[Value]:
    values = node.values()
    if isinstance(values, range):
        return values
    if isinstance(values, tuple) and len(set(values)) == len(values):
        if all(isinstance(value, str) for value in values):
            return values
        if len(values) == 2 and all(isinstance(value, bool) for value in values):
            return BOOLEAN
    raise node.error('expected [false, true], a list of different names, or {"from": 0, "to": 9}')


class _MachineReader:
    def __init__(self) -> None:
        self._variables: dict[str, Sequence[Value]] = {}
        self._readable: dict[str, Sequence[Value]] = {}  # With the conditions.
        self._size = 0

    def read(self, node: Located, ignored: Sequence[str]) -> Machine:
        states = node.members().get("states")
        self._size = len(states.each(lambda state: state)) if states else 0
        if states and not self._size:
            raise states.error("a machine needs at least one state")
        fields = node.record(
            ("name", "kind", "variables", "states"),
            name=Located.text,
            kind=lambda kind: kind.one_of(get_args(Kind)),
            variables=self._declare,
            conditions=self._conditions,
            states=lambda states: states.each(self._state),
            initial=self._state_number,
            clocked=Located.flag,
            ignored=Located.texts,
            members=Located.texts,
            start=self._values,
            events=lambda events: events.each(self._event),
        )
        for number, state in enumerate(fields["states"]):
            if state.failed and (state.accepting or any(edge.target != number for edge in state.edges)):
                raise node.error(f"state {number} is failed, so it can neither accept nor be left")
            if state.failed and any(edge.reward for edge in state.edges):
                raise node.error(f"state {number} is failed, so it pays nothing")
        # The order of the view is that of a batch's columns, and an object's keys have none to rely on.
        view = fields["variables"]
        in_order = [name for name in fields.setdefault("ignored", ignored) if name in view]
        fields["variables"] = {name: view[name] for name in (*in_order, *view)}
        return Machine(**fields)

    def _declare(self, node: Located) -> Mapping[str, Sequence[Value]]:
        self._variables = read_domains(node)
        self._readable = dict(self._variables)
        return self._variables

    def _conditions(self, node: Located) -> Mapping[str, Guard]:
        """Each comes after those that it reads, even if a tool has sorted the file's keys."""
        nodes = node.members()
        for name, guard in nodes.items():
            if not name.startswith("#") or name in self._readable:
                raise guard.error("the name of a condition starts with #, and is no variable's")
            self._readable[name] = BOOLEAN
        guards = {name: read_guard(guard, self._readable) for name, guard in nodes.items()}
        reads = {name: [n for term in guard for n in term if n in guards] for name, guard in guards.items()}
        try:
            return {name: guards[name] for name in TopologicalSorter(reads).static_order()}
        except CycleError as error:
            raise node.error(f"`{error.args[1][0]}` depends on itself") from None

    def _values(self, node: Located) -> Term:
        return _term(node, self._variables)

    def _state_number(self, node: Located) -> int:
        if not 0 <= node.number() < self._size:
            raise node.error(f"there is no state {node.data}; they are 0 to {self._size - 1}")
        return node.data

    def _state(self, node: Located) -> State:
        fields = node.record(
            (),
            action=Located.text,
            accepting=Located.flag,
            failed=Located.flag,
            edges=lambda edges: edges.each(self._edge),
            together=Located.texts,
            changes=Located.texts,
            keep=self._values,
            expects=self._values,
        )
        fields.setdefault("action", "")
        return State(**fields)

    def _edge(self, node: Located) -> Edge:
        fields = node.record(
            ("guard", "target"),
            guard=lambda guard: read_guard(guard, self._readable),
            target=self._state_number,
            cause=lambda cause: cause.one_of(get_args(Cause)),
            reward=lambda reward: None if reward.data is None else reward.amount(),
        )
        return Edge(**fields)

    def _event(self, node: Located) -> Event:
        fields = node.record(
            (),
            action=Located.text,
            by=Located.texts,
            when=lambda guard: read_guard(guard, self._variables),
            sets=self._values,
            adds=self._steps,
            planned=Located.flag,
        )
        return Event(**fields)

    def _steps(self, node: Located) -> Mapping[str, int]:
        for name in node.members():
            if not isinstance(self._variables.get(name), range):
                raise node.error(f"there is no integer variable `{name}`")
        return {name: step.number() for name, step in node.members().items()}
