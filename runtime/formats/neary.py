"""The text format of Neary et al.'s `rm-cooperative-marl`.

An edge there is taken on an event, which is any string, and with no edge the machine stays. We name each
event after the condition that it stands for. As in that library, the labelling function is told the
machine's state and reports only the event that matters in it.

Libraries built on it add a closing list of events that no edge uses, and tuples of events that come at once.
"""

import ast
from collections.abc import Mapping

from attrs import frozen

from ..algebra import Domains, conjoin, negated
from ..display.text import guard_text
from ..guards import ALWAYS, Guard, holds
from ..machine import FormatError, Machine
from ..observation import Observation
from .edges import Legend, constant, edge_parts, first_line, lines_of
from .exporting import marks_of, written_states
from .importing import Imported, Rows, WrittenEdge, bounded_guards, machine_from_rows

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
    """The file's `text`, a `legend` from each symbol to its condition, `notes`, and a `label` function.

    Step the exported machine on an episode's first observation too. Offers and progress are left out.
    """
    if machine.kind == "ongoing":
        raise FormatError(
            f"{machine.name} is paid for each lap, but in Neary's format a reward of 1 ends the task; "
            "use Icarte's format or JSON"
        )
    legend: dict[str, Guard] = {}
    events: list[tuple[str, ...]] = []
    lines: list[str] = []
    states = written_states(machine)
    for source, (_, edges) in enumerate(states):
        moves: dict[str, tuple[int, float]] = {}
        for guard, target, reward in edges:
            event = guard_text(machine, guard)
            event = f"({event})" if event == _NO_EVENT else event
            legend[event] = guard
            moves.setdefault(event, (target, reward))
        events.append(tuple(moves))
        for event, (target, reward) in (moves or {_NO_EVENT: (source, 0)}).items():
            lines.append(f"({source}, {target}, {event!a}, {reward})")
    notes: list[str] = []
    if any(state.failed for state in machine.states):
        notes.append(
            f"failure does not end {machine.name}'s episode, since only a reward of 1 does in this format"
        )
    terminal = {target for _, edges in states for _, target, reward in edges if reward == 1}
    paid = {target for _, edges in states for _, target, reward in edges if reward > 0}
    if terminal != {number for number in paid if states[number].state.accepting}:
        notes.append(
            f"in this format a reward of exactly 1 ends {machine.name}'s episode, and acceptance does not"
        )
    text = "\n".join([first_line(machine, legend, marks_of(machine, states)), *lines, ""])
    return NearyExport(machine, text, legend, tuple(notes), tuple(events))


@bounded_guards()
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
    if isinstance(lines[0][1], ast.Tuple) and len(lines[0][1].elts) == 2:
        raise FormatError("this is a template; write its parameters into the events", lines[0][0])
    initial = constant(lines[0][1], lines[0][0], "the number of the starting state", int)
    if isinstance(lines[-1][1], ast.List):
        for event in _events(lines[-1][1], lines.pop()[0]):
            symbols.allow(event)
    edges = [(line, *edge_parts(node, line, _EXAMPLE)) for line, node in lines[1:]]
    has_tuples = any(isinstance(label, (ast.Tuple, ast.List)) for _, _, _, label, _ in edges)
    alphabet: dict[str, Guard] = {}
    targets: dict[int, dict[frozenset[str], int]] = {}
    rewards: dict[tuple[int, int], float] = {}
    notes = ["as it has tuples, an edge is taken only if no other event of the file holds"] * has_tuples
    for line, source, target, label, amount in edges:
        events, reward = _events(label, line), constant(amount, line, "a number as the reward", int, float)
        earlier = targets.setdefault(source, {}).get(frozenset(events))
        if earlier is not None and (earlier != target or not has_tuples):
            raise FormatError(f"state {source} already has an edge for `{', '.join(events)}`", line)
        if rewards.get((source, target), reward) != reward:
            notes.append(f"line {line} replaces an earlier reward, as the library keeps one for each target")
        alphabet |= {e: symbols.guard(e, line) for e in events if e != _NO_EVENT and e not in alphabet}
        targets[source][frozenset(events)], rewards[source, target] = target, reward
    rows, ends = _rows(targets, rewards, alphabet, symbols.domains, notes, has_tuples=has_tuples)
    machine = machine_from_rows(symbols.name or name, initial, rows, ends, symbols.domains, symbols.marks)
    return Imported(machine, tuple(notes))


def _rows(
    targets: Mapping[int, Mapping[frozenset[str], int]],
    rewards: Mapping[tuple[int, int], float],
    alphabet: Mapping[str, Guard],
    domains: Domains,
    notes: list[str],
    *,
    has_tuples: bool,
) -> tuple[Rows, set[int]]:
    """Each state's edges, and the terminal states."""

    def guard(events: frozenset[str]) -> Guard:
        if _NO_EVENT in events:
            return ()
        if not has_tuples:
            return alphabet[min(events)]
        return conjoin(g if event in events else negated(g, domains) for event, g in alphabet.items())

    ends = {target for (_, target), reward in rewards.items() if reward == 1}
    rows: dict[int, list[WrittenEdge]] = {}
    for source, each in targets.items():
        rows[source] = [WrittenEdge(guard(events), to, rewards[source, to]) for events, to in each.items()]
        # An event with no edge is paid as a loop is, unless the library has ended the episode there.
        is_over = source in ends and not any(row.guard for row in rows[source])
        if (reward := rewards.get((source, source), 0)) and not is_over:
            notes.append(f"state {source} has a paid loop, which the library also pays on any other event")
            any_event = ALWAYS if has_tuples else [term for terms in alphabet.values() for term in terms]
            rows[source].append(WrittenEdge(any_event, source, reward))
    return rows, ends


def _events(node: ast.expr, line: int) -> list[str]:
    items = node.elts if isinstance(node, (ast.Tuple, ast.List)) else [node]
    return [constant(item, line, "a label in quotes", str) for item in items]
