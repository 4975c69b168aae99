"""The text format of Toro Icarte et al.'s `reward_machines` library.

Its loader takes a label as a string with one character for each true proposition, ends the episode when
no guard holds, merges all terminal states, and keeps one edge for each pair of states.
"""

import ast
from collections.abc import Mapping, Sequence
from itertools import islice
from string import ascii_letters, digits

from attrs import evolve, frozen

from ..algebra import Domains, conjoin, negated
from ..guards import ALWAYS, Guard, Term, Values, allowed, holds, is_boolean
from ..machine import FormatError, Machine
from ..observation import Observation
from .conversion import Imported, WrittenEdge, machine_from_rows
from .edges import Legend, constant, edge_parts, first_line, flat_guard, lines_of

_CHARACTERS = ascii_letters + digits
_EXAMPLE = "(0,1,'a&!b',ConstantRewardFunction(1))"
_END = -1  # The library's one terminal state.


@frozen
class IcarteExport:
    machine: Machine
    text: str
    legend: Mapping[str, Guard]  # The condition that each character stands for.
    notes: tuple[str, ...]

    def label(self, observation: Observation) -> str:
        """The observation as the library's `step` takes it."""
        view = self.machine.view(observation)
        return "".join(symbol for symbol, guard in self.legend.items() if holds(guard, view))


def export(machine: Machine) -> IcarteExport:
    symbols: dict[tuple[str, Values], str] = {}

    def literal(name: str, values: Values) -> str:
        if is_boolean(machine.variables[name]) and len(allowed(values)) == 1:
            return ("" if allowed(values)[0] else "!") + _symbol(machine, symbols, name, True)
        return _symbol(machine, symbols, name, values)

    terminal, notes = _terminal_states(machine)
    lines = [f"[{','.join(map(str, sorted(terminal)))}] # terminal states"]
    for source, state in enumerate(machine.states):
        terms: dict[int, list[Term]] = {}
        for edge in state.edges:
            target = (
                min(terminal & terms.keys(), default=edge.target) if edge.target in terminal else edge.target
            )
            if target != source and (guard := flat_guard(machine, edge.guard)):
                terms.setdefault(target, []).extend(guard)
        # The first guard that holds wins, so a last `True` is the edge for staying.
        for target, guard in () if source in terminal else (*terms.items(), (source, ALWAYS)):
            text = "|".join("&".join(literal(*entry) for entry in term.items()) or "True" for term in guard)
            lines.append(
                f"({source},{target},'{text}',ConstantRewardFunction({machine.reward(source, target)}))"
            )
    legend: dict[str, Guard] = {symbol: ({name: values},) for (name, values), symbol in symbols.items()}
    return IcarteExport(machine, "\n".join([first_line(machine, legend), *lines, ""]), legend, notes)


def _symbol(machine: Machine, symbols: dict[tuple[str, Values], str], name: str, values: Values) -> str:
    if (name, values) not in symbols:
        free = [c for c in name + _CHARACTERS if c in _CHARACTERS and c not in symbols.values()]
        if not free:
            raise FormatError(
                f"{machine.name} tests more than {len(_CHARACTERS)} conditions, and Icarte's format has one "
                "character for each; use JSON"
            )
        symbols[name, values] = free[0]
    return symbols[name, values]


def _terminal_states(machine: Machine) -> tuple[set[int], tuple[str, ...]]:
    states = machine.states
    sinks = {n for n, s in enumerate(states) if n != machine.initial and all(e.target == n for e in s.edges)}
    has_work = machine.kind == "finishing" and not states[machine.initial].accepting
    won = {number for number in sinks if states[number].accepting and has_work}
    lost = {number for number in sinks if states[number].failed}
    for state in states:
        targets = {edge.target for edge in state.edges}
        if targets & won and targets & lost:
            return won, (
                f"failure does not end {machine.name}'s episode: the format keeps only one way to end "
                "for each state, so failure is a state that pays nothing for ever",
            )
    return won | lost, ()


def recognises(text: str) -> bool:
    """Whether the text is in this format rather than Neary's, which has no lists and no calls."""
    return any(
        isinstance(n, (ast.List, ast.Call)) for _, line in islice(lines_of(text), 2) for n in ast.walk(line)
    )


def parse(
    text: str, name: str = "agent", variables: Domains | None = None, meanings: Mapping[str, str] = {}
) -> Imported:
    """The machine that the library's loader would run, traps included; the notes point those out.

    Without the task's `variables`, each name is a proposition. `meanings` turns names into conditions,
    as in `{"y": "yellow", "d": "at == door"}`.
    """
    symbols, lines = Legend(text, variables, meanings), list(lines_of(text))
    if len(lines) < 2 or not isinstance(lines[1][1], ast.List):
        line = lines[1][0] if len(lines) > 1 else None
        raise FormatError(
            "expected the starting state, and then a line with the terminal states, such as [2]", line
        )
    initial = constant(lines[0][1], lines[0][0], "the number of the starting state", int)
    terminal = {constant(item, lines[1][0], "the number of a state", int) for item in lines[1][1].elts}
    rows: dict[int, dict[int, WrittenEdge]] = {}
    notes: list[str] = []
    for line, node in lines[2:]:
        source, target, label, reward = edge_parts(node, line, _EXAMPLE)
        row = WrittenEdge(
            _guard(label, line, symbols), _END if target in terminal else target, _reward(reward, line)
        )
        if source not in terminal:
            if row.target in rows.setdefault(source, {}):
                notes.append(
                    f"line {line} replaces an earlier edge, as the library keeps one for each target"
                )
            rows[source][row.target] = row
    complete = {
        source: _with_last_resort(source, each, symbols.domains, notes) for source, each in rows.items()
    }
    ends = {row.target for each in complete.values() for row in each} - complete.keys()
    imported = machine_from_rows(symbols.name or name, initial, complete, ends, symbols.domains)
    return evolve(imported, notes=(*notes, *imported.notes))


def _with_last_resort(
    source: int, rows: Mapping[int, WrittenEdge], domains: Domains, notes: list[str]
) -> Sequence[WrittenEdge]:
    guards = [row.guard for row in rows.values()]
    if any({} in guard for guard in guards):
        return list(rows.values())
    reward = rows[_END].reward if _END in rows else 0
    if reward > 0 and conjoin(negated(guard, domains) for guard in guards):
        notes.append(f"in state {source}, a label that meets no guard ends the episode and is paid {reward}")
    return [*rows.values(), WrittenEdge(ALWAYS, _END, reward)]


def _guard(text: str, line: int, symbols: Legend) -> Guard:
    if any(character.isspace() or character in "()" for character in text):
        raise FormatError(
            f"the library reads spaces and brackets as parts of names, so `{text}` never holds", line
        )

    def literal(word: str) -> Guard:
        name = word.lstrip("!")
        guard = ALWAYS if name == "True" else () if name == "False" else symbols.guard(name, line)
        return negated(guard, symbols.domains) if (len(word) - len(name)) % 2 else guard

    return [term for part in text.split("|") for term in conjoin(map(literal, part.split("&")))]


def _reward(node: ast.expr, line: int) -> float:
    match node:
        case ast.Call(ast.Name("ConstantRewardFunction"), [amount], []):
            return constant(amount, line, "a number", int, float)
        case _:
            raise FormatError(
                "expected ConstantRewardFunction(NUMBER); no other reward can be imported", line
            )
