"""Says what an agent should be doing, and what its machine is waiting for."""

from ..algebra import common
from ..data import WAIT, Event, MachineData, Offer
from ..guards import AtLeast, Term, Values, View, allowed, holds, meets, with_conditions
from .text import (
    brief_entry_text,
    changes_text,
    event_text,
    guard_text,
    names_text,
    offer_text,
    percent_text,
    term_text,
)


def explain(machine: MachineData, number: int, view: View | None) -> str:
    """Why the agent is still in this state. With a view, it names only what is missing."""
    state, name = machine.states[number], machine.name
    if state.failed:
        return f"{name} has failed, and stays so until the episode is reset."
    sentences: list[str] = []
    is_done = state.accepting and machine.kind != "ongoing"
    if is_done:
        sentences.append(f"{name} has done its part." if machine.kind == "finishing" else f"{name} is safe.")
    if work := _work_text(machine, number, view):
        sentences.append(work)
    elif state.expects:
        sentences.append(f"{name} is waiting for {_awaited_text(machine, number, view)}.")
    elif not sentences:
        sentences.append(f"{name} is in state {number}.")
    if state.keep:
        sentences.append(f"It must keep {term_text(machine, state.keep)}.")
    if not is_done:
        progress = machine.shares_held(number, view) if state.shares and view is not None else state.progress
        if isinstance(progress, (int, float)) and progress > 0:
            sentences.append(f"It has come {percent_text(progress)} of the way.")
        sentences += _ways_on(machine, number, view)
    return " ".join(sentences)


def _work_text(machine: MachineData, number: int, view: View | None) -> str:
    """Empty if it only waits."""
    state, name = machine.states[number], machine.name
    values = None if view is None else with_conditions(machine.conditions, view)
    offers: dict[str, Offer] = {}
    for offer in state.candidates:
        if values is None or holds(offer.guard, values):
            offers.setdefault(offer.action, offer)
    if not offers.keys() - {WAIT}:
        return ""
    listed = names_text([offer_text(machine, offer) for offer in offers.values()])
    if view is None and not state.fixed_offers:
        return f"Depending on what it sees, {name} is offered {listed}."
    if len(offers) > 1:
        return f"{name} may choose among {listed}."
    (offer,) = offers.values()
    partners = machine.partners(number, offer.action)
    together = f" together with {names_text(partners)}" if partners else ""
    changes = f", which changes {names_text(offer.changes)}" if offer.changes else ""
    return f"{name} should do {offer.action}{together}{changes}."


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
    nearest = dict.fromkeys(
        " & ".join(_lack_text(machine, *entry, values) for entry in term.items()) or "true"
        for term in missing
        if len(term) == fewest
    )
    return [f"It moves on when {' or '.join(nearest)}."]


def _lack_text(machine: MachineData, name: str, wanted: Values, values: View) -> str:
    """Of a count, only the terms that are still false."""
    condition = machine.conditions.get(name)
    if not (isinstance(condition, AtLeast) and wanted is True):
        return brief_entry_text(machine, name, wanted)
    lacking = [term_text(machine, term) for term in condition.terms if not meets(term, values)]
    more = condition.count - len(condition.terms) + len(lacking)
    return names_text(lacking) if more == len(lacking) else f"{more} more of {names_text(lacking)}"
