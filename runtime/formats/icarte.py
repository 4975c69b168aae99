"""The text format of Toro Icarte et al.'s `reward_machines` library.

Its loader takes a label as a string with one character for each true proposition, ends the episode when
no guard holds, merges all terminal states, and keeps one edge for each pair of states. The older
form, of their `qrm` library, has no list of terminal states, and so merges none.
"""

import ast
from collections.abc import Mapping, Sequence
from itertools import islice
from string import ascii_letters, digits

from attrs import frozen

from ..algebra import Domains, conjoin, negated
from ..guards import ALWAYS, Guard, Term, Values, allowed, holds, is_boolean
from ..machine import FormatError, Machine
from ..observation import Observation
from .edges import Legend, constant, edge_parts, first_line, lines_of
from .exporting import WrittenState, marks_of, written_states
from .importing import Imported, WrittenEdge, bounded_guards, machine_from_rows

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
    """The file's `text`, a `legend` from each symbol to its condition, `notes`, and a `label` function.

    Step the exported machine on an episode's first observation too. Offers and progress are left out.
    """
    symbols: dict[tuple[str, Values], str] = {}

    def literal(name: str, values: Values) -> str:
        if is_boolean(machine.variables[name]) and len(allowed(values)) == 1:
            return ("" if allowed(values)[0] else "!") + _symbol(machine, symbols, name, True)
        return _symbol(machine, symbols, name, values)

    states = written_states(machine)
    terminal, notes = _terminal_states(machine, states)
    lines = [f"[{','.join(map(str, sorted(terminal)))}] # terminal states"]
    for source, (_, edges) in enumerate(states):
        terms: dict[tuple[int, float], list[Term]] = {}
        end = next((edge.target for edge in edges if edge.target in terminal), _END)
        for guard, target, reward in edges:
            terms.setdefault((end if target in terminal else target, reward), []).extend(guard)
        # The first guard that holds wins, so a last `True` is the edge for staying.
        for (target, reward), guard in () if source in terminal else (*terms.items(), ((source, 0), ALWAYS)):
            text = "|".join("&".join(literal(*entry) for entry in term.items()) or "True" for term in guard)
            lines.append(f"({source},{target},'{text}',ConstantRewardFunction({reward}))")
    legend: dict[str, Guard] = {symbol: ({name: values},) for (name, values), symbol in symbols.items()}
    start = first_line(machine, legend, marks_of(machine, states))
    return IcarteExport(
        machine,
        "\n".join([start, *lines, ""]),
        legend,
        notes,
    )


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


def _terminal_states(machine: Machine, states: Sequence[WrittenState]) -> tuple[set[int], tuple[str, ...]]:
    sinks = {number for number, (_, edges) in enumerate(states) if number != machine.initial and not edges}
    has_work = machine.kind == "finishing" and not machine.states[machine.initial].accepting
    won = {number for number in sinks if states[number].state.accepting and has_work}
    lost = {number for number in sinks if states[number].state.failed}

    def can_be_merged(terminal: set[int]) -> bool:
        ways = ([edge for edge in edges if edge.target in terminal] for _, edges in states)
        return all(len({(edge.reward, edge.target in won) for edge in each}) <= 1 for each in ways)

    if can_be_merged(won | lost):
        return won | lost, ()
    terminal, what = (won, "failure") if can_be_merged(won) else (set[int](), "success or failure")
    return terminal, (
        f"{what} does not end {machine.name}'s episode: the format keeps only one way to end "
        f"for each state, so {what} is a state that pays nothing for ever",
    )


def recognises(text: str) -> bool:
    """Whether the text is in this format rather than Neary's, which has no calls and no list of states."""
    match [node for _, node in islice(lines_of(text), 2)]:
        case [_, ast.List([ast.Constant(str()), *_])]:
            return False
        case [ast.List(), *_] | [_, ast.List()]:
            return True
        case nodes:
            return any(isinstance(inner, ast.Call) for node in nodes for inner in ast.walk(node))


@bounded_guards()
def parse(
    text: str, name: str = "agent", variables: Domains | None = None, meanings: Mapping[str, str] = {}
) -> Imported:
    """The machine that the library's loader would run, traps included; the notes point those out.

    Without the task's `variables`, each name is a proposition. `meanings` turns names into conditions,
    as in `{"y": "yellow", "d": "at == door"}`.
    """
    symbols, lines = Legend(text, variables, meanings), list(lines_of(text))
    if not lines:
        raise FormatError("expected the number of the starting state")
    initial = constant(lines[0][1], lines[0][0], "the number of the starting state", int)
    match lines[1:]:
        case [(line, ast.List(items)), *edges]:
            terminal = {constant(item, line, "the number of a state", int) for item in items}
        case edges:
            terminal = None
    rows: dict[int, dict[int, WrittenEdge]] = {}
    notes: list[str] = []
    for line, node in edges:
        source, target, label, reward = edge_parts(node, line, _EXAMPLE)
        guard = _guard(constant(label, line, "a label in quotes", str), line, symbols)
        merged = _END if target in (terminal or ()) else target
        row = WrittenEdge(guard, target if symbols.marks else merged, _reward(reward, line))
        if source not in (terminal or ()):
            if merged in rows.setdefault(source, {}):
                notes.append(
                    f"line {line} replaces an earlier edge, as the library keeps one for each target"
                )
            rows[source][merged] = row
    complete = {
        source: _with_last_resort(source, each, symbols.domains, notes) for source, each in rows.items()
    }
    ends = {row.target for each in complete.values() for row in each} - complete.keys()
    if terminal is None:  # The older loader ends an episode in a state whose only edge is a `True` loop.
        ends |= {state for state, each in complete.items() if [row[:2] for row in each] == [([{}], state)]}
    machine = machine_from_rows(symbols.name or name, initial, complete, ends, symbols.domains, symbols.marks)
    return Imported(machine, tuple(notes))


def _with_last_resort(
    source: int, rows: Mapping[int, WrittenEdge], domains: Domains, notes: list[str]
) -> Sequence[WrittenEdge]:
    guards = [row.guard for row in rows.values()]
    if any({} in guard for guard in guards):
        return list(rows.values())
    reward = rows[_END].reward if _END in rows else 0
    if reward and conjoin(negated(guard, domains) for guard in guards):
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
