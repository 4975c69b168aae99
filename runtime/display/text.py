"""Guards, states and machines in words. Conditions are spelt as in a `.team` file."""

from collections.abc import Iterator, Sequence

from ..data import WAIT, Event, MachineData, Offer
from ..guards import BOOLEAN, AtLeast, Condition, Guard, Term, Value, Values, allowed, entries, terms_of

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
        return _proposition_text(machine, name, values[0])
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


def _proposition_text(machine: MachineData, name: str, truth: bool = True) -> str:
    condition, sign = machine.conditions.get(name), "" if truth else "!"
    if condition is None or any(inner in machine.conditions for inner, _ in entries(terms_of(condition))):
        return sign + name
    text = condition_text(machine, condition)
    if len(text) > _LONGEST_INLINED_CONDITION:
        return sign + name
    if isinstance(condition, AtLeast) and not truth:
        return f"({count_text(machine, condition, truth=False)})"
    return f"{sign}({text})"


def condition_text(machine: MachineData, condition: Condition) -> str:
    return (
        count_text(machine, condition) if isinstance(condition, AtLeast) else guard_text(machine, condition)
    )


def count_text(
    machine: MachineData, condition: AtLeast, *, truth: bool = True, is_brief: bool = False
) -> str:
    """Such as `at least 2 of a, b & c, d`, or for its negation `fewer than 2 of a, b & c, d`."""
    count, terms = condition.count, [term_text(machine, term) for term in condition.terms]
    if not 0 < count <= len(terms):
        return "true" if (count <= 0) == truth else "false"
    if count == len(terms):
        amount = "all" if truth else "not all"
    elif count == 1:
        amount = "any" if truth else "none"
    else:
        amount = f"at least {count}" if truth else f"fewer than {count}"
    return f"{amount} of {names_text(terms) if is_brief else ', '.join(terms)}"


def brief_entry_text(machine: MachineData, name: str, values: Values) -> str:
    """For where there is no list of conditions to look a name up in: a long count is cut short."""
    condition = machine.conditions.get(name)
    if isinstance(condition, AtLeast) and isinstance(values, bool):
        return f"({count_text(machine, condition, truth=values, is_brief=True)})"
    return _entry_text(machine, name, values)


def offer_text(machine: MachineData, offer: Offer) -> str:
    """Such as `lift with b`."""
    partners = [agent for agent in offer.together if agent != machine.name]
    return f"{offer.action} with {names_text(partners)}" if partners else offer.action


def percent_text(progress: float) -> str:
    return f"{100 * progress:.3g}%"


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
    if state.fixed_offers and state.candidates:
        offers = list(dict.fromkeys(offer_text(machine, offer) for offer in state.candidates))
        if offers[1:]:
            parts.append(f"offers {', '.join(offers)}")
        else:
            parts.append("waits" if offers == [WAIT] else f"asks for {offers[0]}")
    if isinstance(state.progress, (int, float)) and 0 < state.progress < 1:
        parts.append(f"{percent_text(state.progress)} done")
    if state.keep:
        parts.append(f"keeps {term_text(machine, state.keep)}")
    if state.expects:
        parts.append(f"expects {changes_text(machine, state.expects)}")
    return "; ".join(parts) or "not accepting"


def machine_text(machine: MachineData) -> str:
    return "\n".join(machine_lines(machine))


def machine_lines(machine: MachineData) -> Iterator[str]:
    """Each state with its guarded offers, its shares of progress and its edges, one to a line."""

    def when(guard: Guard) -> str:
        return "" if {} in guard else f" when {guard_text(machine, guard)}"

    for number, state in enumerate(machine.states):
        yield f"{number}{' (start)' * (number == machine.initial)}: {state_text(machine, number)}"
        for offer in () if state.fixed_offers else state.offers:
            yield f"    offers {offer_text(machine, offer)}{when(offer.guard)}"
        for share in state.shares:
            yield f"    counts {percent_text(share.amount)}{when(share.guard)}"
        for edge in state.usual_edges:
            reward = machine.edge_reward(number, edge)
            paid = f", reward {reward}" if reward else ""
            yield f"    to {edge.target} when {guard_text(machine, edge.guard)}{paid}"
    for name, condition in machine.conditions.items():
        if _proposition_text(machine, name) == name:
            yield f"{name} is {condition_text(machine, condition)}"
