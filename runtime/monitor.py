"""The debug monitor: finds changes of observation that the model rules out.

Each machine's events cover every way in which its view can change, so the monitor never raises a false
alarm. It can miss an impossible change that depends on what no single agent sees.
"""

from collections.abc import Iterable, Sequence

from .display.text import event_text, guard_text, names_text, term_text
from .guards import Value, View, allowed, holds
from .machine import Event, Machine
from .observation import Observation, ObservationError


class ImpossibleChangeError(ObservationError):
    """The labelling function, or the environment, disagrees with the task."""


def results(event: Event, name: str, view: View) -> Sequence[Value]:
    """The values that the event may write to one variable."""
    if name in event.adds:
        return (int(view[name]) + event.adds[name],)
    return allowed(event.sets.get(name, ()))


def check_change(machines: Iterable[Machine], before: Observation | None, after: Observation) -> None:
    """Raises `ImpossibleChangeError`. With nothing before it, `after` must be a starting observation."""
    for machine in machines:
        new = machine.view(after)
        problem = (
            _bad_start(machine, new) if before is None else _bad_step(machine, machine.view(before), new)
        )
        if problem:
            raise ImpossibleChangeError(f"{problem}. Check the labelling function against the task.")


def _bad_start(machine: Machine, view: View) -> str | None:
    for name, values in machine.start.items():
        if view[name] not in allowed(values):
            return f"the episode starts with {_fact(machine, name, view)}, but the task starts with " + (
                term_text(machine, {name: values})
            )
    return None


def _bad_step(machine: Machine, old: View, new: View) -> str | None:
    if machine.events is None or old == new:
        return None
    enabled = [event for event in machine.events if holds(event.when, old)]

    def unexplained(event: Event) -> list[str]:
        """Its effects land together, except where another event writes the same variable."""
        return [
            name
            for name in (*event.sets, *event.adds)
            if not any(new[name] in results(other, name, old) for other in (event, *enabled))
        ]

    for name in old:
        if old[name] == new[name]:
            continue
        causes = [event for event in enabled if new[name] in results(event, name, old)]
        change = f"the observation went from {_fact(machine, name, old)} to {_fact(machine, name, new)}"
        if not causes:
            return f"{change}, but {_why_not(machine, name, old, new)}"
        if all(map(unexplained, causes)):
            others = names_text(unexplained(causes[0]))
            return f"{change}, but {event_text(causes[0])} would also have written {others}"
    return None


def _why_not(machine: Machine, name: str, old: View, new: View) -> str:
    for event in machine.events or ():
        if new[name] in results(event, name, old):
            return f"{event_text(event)} needs {guard_text(machine, event.when)} first"
    return "nothing in the task does that"


def _fact(machine: Machine, name: str, view: View) -> str:
    return f"`{term_text(machine, {name: view[name]})}`"
