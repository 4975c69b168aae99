"""Says what an agent should be doing, and what its machine is waiting for."""

from ..algebra import common
from ..data import Event, MachineData
from ..guards import Term, View, allowed, holds, with_conditions
from .text import changes_text, event_text, guard_text, names_text, term_text


def explain(machine: MachineData, number: int, view: View | None) -> str:
    """Why the agent is still in this state. With a view, it names only what is missing."""
    state, name = machine.states[number], machine.name
    if state.failed:
        return f"{name} has failed, and stays so until the episode is reset."
    sentences: list[str] = []
    is_done = state.accepting and machine.kind != "ongoing"
    if is_done:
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
    if not is_done:
        sentences += _ways_on(machine, number, view)
    return " ".join(sentences)


def _awaited_text(machine: MachineData, number: int, view: View | None) -> str:
    expects = machine.states[number].expects
    missing = {n: v for n, v in expects.items() if view is None or view[n] not in allowed(v)} or expects
    sources = dict.fromkeys(
        event_text(event)
        for event in machine.events or ()
        if event.planned and event.by != (machine.name,) and _may_supply(event, missing)
    )
    return changes_text(machine, missing) + (f", from {names_text(list(sources))}" if sources else "")


def _may_supply(event: Event, wanted: Term) -> bool:
    return any(name in event.adds or common(event.sets.get(name, ()), wanted[name]) for name in wanted)


def _ways_on(machine: MachineData, number: int, view: View | None) -> list[str]:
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
