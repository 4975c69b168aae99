"""Guards, states and machines in words. Conditions are spelt as in a `.team` file."""

from collections.abc import Sequence

from .guards import BOOLEAN, Guard, Term, Value, Values, View, allowed, holds, with_conditions
from .machine import Event, Machine

_NAMES_SHOWN = 6
_LONGEST_INLINED_CONDITION = 60


def names_text(names: Sequence[str]) -> str:
    if len(names) > _NAMES_SHOWN:
        return f"{', '.join(names[: _NAMES_SHOWN - 2])} and {len(names) - _NAMES_SHOWN + 2} others"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def guard_text(machine: Machine, guard: Guard) -> str:
    """Such as `red & !goal | x >= 2`. A long condition stands under its name, such as `#1`."""
    return " | ".join(term_text(machine, term) for term in guard) or "false"


def term_text(machine: Machine, term: Term) -> str:
    return " & ".join(_entry_text(machine, name, values) for name, values in term.items()) or "true"


def _entry_text(machine: Machine, name: str, wanted: Values) -> str:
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


def _proposition_text(machine: Machine, name: str) -> str:
    guard = machine.conditions.get(name)
    if guard is None or any(inner in machine.conditions for term in guard for inner in term):
        return name
    text = guard_text(machine, guard)
    return f"({text})" if len(text) <= _LONGEST_INLINED_CONDITION else name


def event_text(event: Event) -> str:
    if event.action:
        return f"{event.action} by {names_text(event.by)}"
    return f"an action of {names_text(event.by)}" if event.by else "a rule"


def _changes_text(machine: Machine, term: Term) -> str:
    return names_text(
        [
            f"a change of {name}"
            if len(allowed(values)) == len(machine.variables[name])
            else _entry_text(machine, name, values)
            for name, values in term.items()
        ]
    )


def state_text(machine: Machine, number: int) -> str:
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
        parts.append(f"expects {_changes_text(machine, state.expects)}")
    return "; ".join(parts) or "not accepting"


def machine_text(machine: Machine) -> str:
    """Each state with its edges, one to a line."""
    lines: list[str] = []
    for number, state in enumerate(machine.states):
        lines.append(f"{number}{' (start)' * (number == machine.initial)}: {state_text(machine, number)}")
        for edge in state.usual_edges:
            reward = machine.reward(number, edge.target)
            paid = f", reward {reward}" if reward else ""
            lines.append(f"    to {edge.target} when {guard_text(machine, edge.guard)}{paid}")
    lines += [
        f"{name} is {guard_text(machine, guard)}"
        for name, guard in machine.conditions.items()
        if _proposition_text(machine, name) == name
    ]
    return "\n".join(lines)


def explain(machine: Machine, number: int, view: View | None) -> str:
    """Why the agent is still in this state. With a view, it names only what is missing."""
    state, name = machine.states[number], machine.name
    if state.failed:
        return f"{name} has failed, and stays so until the episode is reset."
    sentences: list[str] = []
    if state.accepting and machine.kind != "ongoing":
        sentences.append(f"{name} has done its part." if machine.kind == "finishing" else f"{name} is safe.")
    if state.action not in ("wait", ""):
        partners = f" together with {names_text(machine.partners(number))}" if state.together else ""
        changes = f", which changes {names_text(state.changes)}" if state.changes else ""
        sentences.append(f"{name} should do {state.action}{partners}{changes}.")
    elif state.expects:
        sentences.append(f"{name} is waiting for {_awaited_text(machine, number, view)}.")
    elif not sentences:
        sentences.append(f"{name} is in state {number}.")
    if state.keep:
        sentences.append(f"It must keep {term_text(machine, state.keep)}.")
    if not (state.accepting and machine.kind != "ongoing"):
        sentences += _ways_on(machine, number, view)
    return " ".join(sentences)


def _awaited_text(machine: Machine, number: int, view: View | None) -> str:
    expects = machine.states[number].expects
    missing = {n: v for n, v in expects.items() if view is None or view[n] not in allowed(v)} or expects
    sources = dict.fromkeys(
        event_text(event)
        for event in machine.events or ()
        if event.planned
        and (event.by != (machine.name,))
        and any(
            name in event.adds or any(value in allowed(values) for value in allowed(event.sets.get(name, ())))
            for name, values in missing.items()
        )
    )
    return _changes_text(machine, missing) + (f", from {names_text(list(sources))}" if sources else "")


def _ways_on(machine: Machine, number: int, view: View | None) -> list[str]:
    edges = [edge for edge in machine.states[number].usual_edges if edge.target != number]
    terms = [term for edge in edges if not machine.states[edge.target].failed for term in edge.guard]
    if not terms:
        return []
    if view is None:
        return [f"It moves on when {guard_text(machine, terms)}."]
    values = with_conditions(machine.conditions, view)
    if any(holds(edge.guard, values) for edge in edges):
        return [f"This observation moves it to state {machine.target(number, view)}; it has yet to read it."]
    missing = [{n: v for n, v in term.items() if values[n] not in allowed(v)} for term in terms]
    fewest = min(map(len, missing))
    nearest = dict.fromkeys(term_text(machine, term) for term in missing if len(term) == fewest)
    return [f"It moves on when {' or '.join(nearest)}."]
