"""The text format of Neary et al.'s `rm-cooperative-marl`.

An edge there is taken on an event, which is any string, and with no edge the machine stays. We name each
event after the condition that it stands for. As in that library, the labelling function is told the
machine's state and reports only the event that matters in it.
"""

from collections.abc import Mapping

from attrs import evolve, frozen

from ..algebra import Domains
from ..display.text import guard_text
from ..guards import ALWAYS, Guard, holds
from ..machine import FormatError, Machine
from ..observation import Observation
from .conversion import Imported, WrittenEdge, machine_from_rows
from .edges import Legend, constant, edge_parts, first_line, flat_guard, lines_of

_EXAMPLE = "(0, 1, 'red', 0)"
_NO_EVENT = "True"  # By convention, it marks a state that is never left.


@frozen
class NearyExport:
    machine: Machine
    text: str
    legend: Mapping[str, Guard]  # The condition that each event stands for.
    notes: tuple[str, ...]
    events: tuple[tuple[str, ...], ...]  # Of each state.

    def label(self, state: int, observation: Observation) -> list[str]:
        """The events to apply in this state: one at most."""
        view = self.machine.view(observation)
        return [event for event in self.events[state] if holds(self.legend[event], view)][:1]


def export(machine: Machine) -> NearyExport:
    if machine.kind == "ongoing":
        raise FormatError(
            f"{machine.name} is paid for each lap, but in Neary's format a reward of 1 ends the task; "
            "use Icarte's format or JSON"
        )
    legend: dict[str, Guard] = {}
    events: list[tuple[str, ...]] = []
    lines: list[str] = []
    for source, state in enumerate(machine.states):
        targets: dict[str, int] = {}
        for edge in state.edges:
            if edge.target != source and (guard := flat_guard(machine, edge.guard)):
                event = guard_text(machine, guard)
                event = f"({event})" if event == _NO_EVENT else event
                legend[event], targets[event] = guard, edge.target
        events.append(tuple(targets))
        for event, target in (targets or {_NO_EVENT: source}).items():
            lines.append(f"({source}, {target}, {event!a}, {machine.reward(source, target)})")
    notes = (
        (f"failure does not end {machine.name}'s episode, since only a reward of 1 does in this format",)
        if any(state.failed for state in machine.states)
        else ()
    )
    return NearyExport(
        machine, "\n".join([first_line(machine, legend), *lines, ""]), legend, notes, tuple(events)
    )


def parse(
    text: str, name: str = "agent", variables: Domains | None = None, meanings: Mapping[str, str] = {}
) -> Imported:
    """Each event is read as a condition, one edge is taken in a step, and the first in the file wins.

    Without the task's `variables`, each event is a proposition. `meanings` turns events into conditions,
    as in `{"by": "yellow", "a2lr": "!on_red"}`.
    """
    symbols, lines = Legend(text, variables, meanings), list(lines_of(text))
    if not lines:
        raise FormatError("expected the number of the starting state")
    initial = constant(lines[0][1], lines[0][0], "the number of the starting state", int)
    edges: dict[int, dict[str, tuple[Guard, int]]] = {}
    rewards: dict[tuple[int, int], float] = {}
    notes: list[str] = []
    for line, node in lines[1:]:
        source, target, event, amount = edge_parts(node, line, _EXAMPLE)
        reward = constant(amount, line, "a number as the reward", int, float)
        if event in edges.setdefault(source, {}):
            raise FormatError(f"state {source} already has an edge for `{event}`", line)
        if rewards.get((source, target), reward) != reward:
            notes.append(f"line {line} replaces an earlier reward, as the library keeps one for each target")
        edges[source][event] = (() if event == _NO_EVENT else symbols.guard(event, line)), target
        rewards[source, target] = reward
    rows: dict[int, list[WrittenEdge]] = {}
    for source, each in edges.items():
        rows[source] = [
            WrittenEdge(guard, target, rewards[source, target]) for guard, target in each.values()
        ]
        # An event with no edge is paid as a loop is, unless the library has ended the episode there.
        if (reward := rewards.get((source, source), 0)) > 0 and any(row.guard for row in rows[source]):
            notes.append(f"state {source} has a paid loop, which the library also pays on any other event")
            rows[source].append(WrittenEdge(ALWAYS, source, reward))
    imported = machine_from_rows(symbols.name or name, initial, rows, (), symbols.domains)
    return evolve(imported, notes=(*notes, *imported.notes))
