"""Guards, states and machines in words. Conditions are spelt as in a `.team` file."""

from collections.abc import Sequence

from ..data import Event, MachineData
from ..guards import BOOLEAN, Guard, Term, Value, Values, allowed

_NAMES_SHOWN = 6
_LONGEST_INLINED_CONDITION = 60


def names_text(names: Sequence[str]) -> str:
    if len(names) > _NAMES_SHOWN:
        return f"{', '.join(names[: _NAMES_SHOWN - 2])} and {len(names) - _NAMES_SHOWN + 2} others"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def guard_text(machine: MachineData, guard: Guard) -> str:
    """Such as `red & !goal | x >= 2`. A long condition stands under its name, such as `#1`."""
    return " | ".join(term_text(machine, term) for term in guard) or "false"


def term_text(machine: MachineData, term: Term) -> str:
    return " & ".join(_entry_text(machine, name, values) for name, values in term.items()) or "true"


def _entry_text(machine: MachineData, name: str, wanted: Values) -> str:
    values, domain = allowed(wanted), machine.variables.get(name, BOOLEAN)
    if not values or len(values) == len(domain):
        return "true" if values else "false"
    if isinstance(values[0], bool):
        return ("" if values[0] else "!") + _proposition_text(machine, name)
    if len(values) == 1:
        return f"{name} == {values[0]}"
    if isinstance(values, range) and values.step == 1:
        return _interval_text(name, values, domain)
    if len(values) == len(domain) - 1:
        return f"{name} != {next(value for value in domain if value not in values)}"
    return f"{name} in {{{', '.join(map(str, values))}}}"


def _interval_text(name: str, values: range, domain: Sequence[Value]) -> str:
    if values[0] == domain[0]:
        return f"{name} <= {values[-1]}"
    return f"{name} >= {values[0]}" if values[-1] == domain[-1] else f"{name} in {values[0]}..{values[-1]}"


def _proposition_text(machine: MachineData, name: str) -> str:
    guard = machine.conditions.get(name)
    if guard is None or any(inner in machine.conditions for term in guard for inner in term):
        return name
    text = guard_text(machine, guard)
    return f"({text})" if len(text) <= _LONGEST_INLINED_CONDITION else name


def event_text(event: Event) -> str:
    if event.action:
        return f"{event.action} by {names_text(event.by)}"
    return f"an action of {names_text(event.by)}" if event.by else "a rule"


def changes_text(machine: MachineData, term: Term) -> str:
    return names_text(
        [
            f"a change of {name}"
            if len(allowed(values)) == len(machine.variables[name])
            else _entry_text(machine, name, values)
            for name, values in term.items()
        ]
    )


def state_text(machine: MachineData, number: int) -> str:
    """Such as `accepting; waits; keeps held`."""
    state = machine.states[number]
    if state.failed:
        return "failed"
    parts = ["accepting"] if state.accepting else []
    if state.action == "wait":
        parts.append("waits")
    elif state.action:
        partners = f" with {names_text(machine.partners(number))}" if state.together else ""
        parts.append(f"asks for {state.action}{partners}")
    if state.keep:
        parts.append(f"keeps {term_text(machine, state.keep)}")
    if state.expects:
        parts.append(f"expects {changes_text(machine, state.expects)}")
    return "; ".join(parts) or "not accepting"


def machine_text(machine: MachineData) -> str:
    """Each state with its edges, one to a line."""
    lines: list[str] = []
    for number, state in enumerate(machine.states):
        lines.append(f"{number}{' (start)' * (number == machine.initial)}: {state_text(machine, number)}")
        for edge in state.usual_edges:
            reward = machine.edge_reward(number, edge)
            paid = f", reward {reward}" if reward else ""
            lines.append(f"    to {edge.target} when {guard_text(machine, edge.guard)}{paid}")
    lines += [
        f"{name} is {guard_text(machine, guard)}"
        for name, guard in machine.conditions.items()
        if _proposition_text(machine, name) == name
    ]
    return "\n".join(lines)
