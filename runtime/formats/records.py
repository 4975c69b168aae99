"""Machines as plain lists and dictionaries, checked in full on the way in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar, cast, get_args

import attrs

from ..guards import BOOLEAN, AtLeast, Condition, Guard, Term, Value, Values, allowed, entries, terms_of
from ..machine import Cause, Edge, Event, Kind, Machine, Offer, Share, State
from ..observation import domain_text, suggestion
from .nodes import Located

_T = TypeVar("_T")
_CAUSES = get_args(Cause)
# What has been read, by the reader and the `id` of the data, which must outlive this.
AlreadyRead = dict[tuple[object, ...], Any]


@cache
def _defaults(record: type) -> list[tuple[str, Any]]:
    defaults = ((field.name, field.default) for field in attrs.fields(record) if field.init)
    return [(name, usual.factory() if hasattr(usual, "factory") else usual) for name, usual in defaults]


def given_fields(record: Any) -> Iterator[tuple[str, Any]]:
    """The fields of an attrs value that differ from their defaults. A state's action is always given."""
    for name, usual in _defaults(record.__class__):
        value = getattr(record, name)
        if value != usual or (name == "action" and isinstance(record, State)):
            yield name, value


def plain(value: Any) -> Any:
    if isinstance(value, range):
        return {"from": value[0], "to": value[-1]}
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in cast("Sequence[Any]", value)]
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in cast("Mapping[str, Any]", value).items()}
    return {key: plain(item) for key, item in given_fields(value)} if attrs.has(value.__class__) else value


def read_machine(node: Located, ignored: Sequence[str] = (), known: AlreadyRead | None = None) -> Machine:
    """`ignored` are the task's variables, where the machine does not list them itself."""
    return _MachineReader({} if known is None else known).read(node, ignored)


def read_domains(node: Located) -> dict[str, Sequence[Value]]:
    return {
        name: BOOLEAN if _is_boolean_domain(data) else _domain(Located(data, name, node))
        for name, data in node.mapping().items()
    }


def _is_boolean_domain(data: Any) -> bool:
    return data == [False, True] and data[0] is False and data[1] is True


def read_guard(node: Located, domains: Mapping[str, Sequence[Value]]) -> Guard:
    return node.each(lambda term: _term(term, domains))


def _term(node: Located, domains: Mapping[str, Sequence[Value]]) -> Term:
    term: dict[str, Values] = {}
    for name, data in node.mapping().items():
        if name not in domains:
            raise node.error(f"there is no variable `{name}`{suggestion(name, domains)}")
        domain = domains[name]
        if domain is BOOLEAN and type(data) is bool:
            term[name] = data
            continue
        entry = Located(data, name, node)
        values = entry.values()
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
    def __init__(self, known: AlreadyRead) -> None:
        self._known = known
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
            ignored=self._texts,
            members=self._texts,
            start=self._values,
            events=lambda events: self._once(self._events, events, self._variables),
            actions=self._texts,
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

    def _once(self, read: Callable[[Located], _T], node: Located, scope: object = None) -> _T:
        """A package gives names to long values. `scope` is all else on which the result depends."""
        key = read.__name__, id(node.data), id(scope)
        if key not in self._known:
            self._known[key] = read(node), scope
        return self._known[key][0]

    def _texts(self, node: Located) -> tuple[str, ...]:
        return self._once(Located.texts, node)

    def _declare(self, node: Located) -> Mapping[str, Sequence[Value]]:
        self._variables = self._readable = self._once(read_domains, node)
        return self._variables

    def _conditions(self, node: Located) -> Mapping[str, Condition]:
        conditions = self._once(self._ordered_conditions, node, self._variables)
        self._readable = self._variables | dict.fromkeys(conditions, BOOLEAN)
        return conditions

    def _ordered_conditions(self, node: Located) -> Mapping[str, Condition]:
        """Each comes after those that it reads, even if a tool has sorted the file's keys."""
        nodes = node.members()
        for name, guard in nodes.items():
            if not name.startswith("#") or name in self._variables:
                raise guard.error("the name of a condition starts with #, and is no variable's")
        self._readable = self._variables | dict.fromkeys(nodes, BOOLEAN)
        found = {name: self._condition(each) for name, each in nodes.items()}
        reads = {name: [n for n, _ in entries(terms_of(each)) if n in found] for name, each in found.items()}
        try:
            return {name: found[name] for name in TopologicalSorter(reads).static_order()}
        except CycleError as error:
            raise node.error(f"`{error.args[1][0]}` depends on itself") from None

    def _condition(self, node: Located) -> Condition:
        if not isinstance(node.data, dict):
            return self._guard(node)
        counted = AtLeast(**node.record(("count", "terms"), count=Located.number, terms=self._guard))
        if not 0 <= counted.count <= len(counted.terms):
            raise node.error(f"the count must be from 0 to {len(counted.terms)}, the number of its terms")
        return counted

    def _guard(self, node: Located) -> Guard:
        return self._once(self._new_guard, node, self._readable)

    def _new_guard(self, node: Located) -> Guard:
        return read_guard(node, self._readable)

    def _values(self, node: Located) -> Term:
        return self._once(self._new_values, node, self._variables)

    def _new_values(self, node: Located) -> Term:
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
            together=self._texts,
            changes=self._texts,
            keep=self._values,
            expects=self._values,
            offers=lambda offers: self._once(self._offers, offers, self._readable),
            progress=lambda progress: self._once(self._progress, progress, self._readable),
        )
        fields.setdefault("action", "")
        state = State(**fields)
        if state.action and state.offers:
            first = state.offers[0]
            if first.action != state.action or {} not in first.guard:
                raise node.error('`action` must be the first offer, or "" if that has a guard')
        return state

    def _offers(self, node: Located) -> Sequence[Offer]:
        return node.each(self._offer)

    def _offer(self, node: Located) -> Offer:
        fields = node.record(
            ("action",), action=Located.text, guard=self._guard, together=self._texts, changes=self._texts
        )
        if not fields["action"]:
            raise node.error("an offer needs the name of an action")
        return Offer(**fields)

    def _progress(self, node: Located) -> float | Sequence[Share] | None:
        if isinstance(node.data, list):
            return node.each(self._share)
        if node.data is not None and not 0 <= node.amount() <= 1:
            raise node.error(f"progress is from 0 to 1, not {node.data}")
        return node.data

    def _share(self, node: Located) -> Share:
        share = Share(**node.record(("amount",), amount=Located.amount, guard=self._guard))
        if abs(share.amount) > 1:
            raise node.error(f"a share of the progress is from -1 to 1, not {share.amount}")
        return share

    def _edge(self, node: Located) -> Edge:
        fields = node.record(
            ("guard", "target"),
            guard=self._guard,
            target=self._state_number,
            cause=lambda cause: cause.one_of(_CAUSES),
            reward=lambda reward: None if reward.data is None else reward.amount(),
        )
        return Edge(**fields)

    def _events(self, node: Located) -> Sequence[Event]:
        return node.each(self._event)

    def _event(self, node: Located) -> Event:
        fields = node.record(
            (),
            action=Located.text,
            by=self._texts,
            when=lambda guard: read_guard(guard, self._variables),
            sets=self._new_values,
            adds=self._steps,
            planned=Located.flag,
        )
        return Event(**fields)

    def _steps(self, node: Located) -> Mapping[str, int]:
        for name in node.members():
            if not isinstance(self._variables.get(name), range):
                raise node.error(f"there is no integer variable `{name}`")
        return {name: step.number() for name, step in node.members().items()}
