"""What can change an agent's view, read off the task's updates without any search.

Whatever the agent cannot see, or would take too long to list, is left open. So the events allow at
least every change that the task does. To an agent that sees only `red`, the action
`press { pre green & !red  post red }` is `Event("press", when=[{"red": False}], sets={"red": True})`.
"""

from collections.abc import Container, Iterator, Mapping, Sequence

from attrs import evolve

from ...runtime.algebra import conjoin
from ...runtime.guards import Term, Value, Values, allowed, pack
from ...runtime.machine import Event, Machine
from ..base.budget import checkpoint
from ..logic.expr import (
    Const,
    Op,
    operands,
    variables_of,
)
from ..model.interpret import evaluate
from ..model.ir import Task
from .cover import ViewCover
from .writes import MOST_CASES, StepWrite, added, writes_of

_MOST_WRITERS = 16  # Of one variable, past which other agents' writes are summed up in one event.
_MOST_ALIKE = 3  # Of other agents' events that differ only in who does what, past which they become one.


def start_values(task: Task) -> Term:
    """The values that each variable can start with, where that is known and not all of them."""
    known: dict[str, Values] = {}
    for part in operands(Op.AND, task.initial):
        terms = ViewCover(task, task.variable).of(part)
        for name in terms[0] if terms else ():
            if all(name in term for term in terms):
                known[name] = pack(sorted({value for term in terms for value in allowed(term[name])}))
    return known


class Events:
    def __init__(self, task: Task, machines: Mapping[str, Machine]) -> None:
        self._task = task
        self._asked = {
            name: {offer.action for state in machine.states for offer in state.candidates}
            for name, machine in machines.items()
        }
        self._writes = list(writes_of(task))
        self._writers: dict[str, list[int]] = {variable.name: [] for variable in task.variables}
        self._by_agent: dict[str, list[int]] = {agent.name: [] for agent in task.agents}
        for index, write in enumerate(self._writes):
            for name in write.assignments:
                self._writers[name].append(index)
            for agent in write.actions:
                self._by_agent[agent].append(index)
        self._known: dict[tuple[int, tuple[str, ...]], list[Event]] = {}
        self._summaries: dict[str, Event] = {}

    def seen_by(self, agents: Sequence[str], view: Mapping[str, object]) -> tuple[Event, ...]:
        checkpoint()
        crowded = [name for name in view if len(self._writers[name]) > _MOST_WRITERS]
        indices = {index for name in view if name not in crowded for index in self._writers[name]}
        indices.update(index for agent in agents for index in self._by_agent.get(agent, ()))
        cover = ViewCover(self._task, view)
        events = [event for index in sorted(indices) for event in self._projected(index, view, cover)]
        return (*_merged(events, agents), *map(self._summary, crowded))

    def _projected(self, index: int, view: Container[str], cover: ViewCover) -> list[Event]:
        write = self._writes[index]
        seen = tuple(name for name in write.reads if name in view)
        if (index, seen) not in self._known:
            self._known[index, seen] = list(self._cases(write, view, cover))
        return self._known[index, seen]

    def _cases(self, write: StepWrite, view: Container[str], cover: ViewCover) -> Iterator[Event]:
        """One event, or one for each result of an effect such as `x := min(x + 1, 2)`."""
        assignments = {name: value for name, value in write.assignments.items() if name in view}
        if not assignments:
            return
        adds = {name: step for name, value in assignments.items() if (step := added(name, value)) is not None}
        known = {n: value for n, value in assignments.items() if n not in adds and cover.can_list(value)}
        if cover.count(variables_of(*known.values())) > MOST_CASES:
            known = {name: value for name, value in known.items() if not variables_of(value)}
        anything = {n: self._task.variable[n].domain for n in assignments if n not in adds and n not in known}
        cases: dict[tuple[Value, ...], list[Term]] = {}
        for case in cover.views(variables_of(*known.values())):
            cases.setdefault(tuple(evaluate(value, case) for value in known.values()), []).append(case)
        for values, terms in cases.items():
            sets = dict(zip(known, values, strict=True))
            when = conjoin([cover.of(write.condition), terms])
            if when and all(value in self._task.variable[name].domain for name, value in sets.items()):
                action = ", ".join(dict.fromkeys(write.actions.values()))
                yield Event(action, tuple(write.actions), when, sets | anything, adds, self._planned(write))

    def _planned(self, write: StepWrite) -> bool:
        asked = (action in self._asked.get(agent, (action,)) for agent, action in write.actions.items())
        return all(asked) and write.is_planned

    def _summary(self, name: str) -> Event:
        if name not in self._summaries:
            writes = [self._writes[index] for index in self._writers[name]]
            values = [write.assignments[name] for write in writes]
            constants = sorted({value.value for value in values if isinstance(value, Const)})
            is_known = all(isinstance(value, Const) for value in values)
            self._summaries[name] = Event(
                by=tuple(dict.fromkeys(agent for write in writes for agent in write.actions)),
                sets={name: pack(constants) if is_known else self._task.variable[name].domain},
                planned=any(map(self._planned, writes)),
            )
        return self._summaries[name]


def _merged(events: Sequence[Event], agents: Sequence[str]) -> Iterator[Event]:
    """Or a module would list each job once for each agent that can do it."""
    groups: dict[object, list[Event]] = {}
    for index, event in enumerate(events):
        is_others = event.by and not any(agent in event.by for agent in agents)
        key = repr((event.when, event.sets, event.adds, event.planned)) if is_others else index
        groups.setdefault(key, []).append(event)
    crowds = {id(event): group for group in groups.values() if len(group) > _MOST_ALIKE for event in group}
    for event in events:
        if (group := crowds.get(id(event))) is None:
            yield event
        elif event is group[0]:
            yield evolve(
                event, action="", by=tuple(dict.fromkeys(agent for each in group for agent in each.by))
            )
