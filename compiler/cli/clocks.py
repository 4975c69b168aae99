"""Says what a labelling function owes to clocked machines."""

from collections.abc import Iterator, Mapping
from math import prod

from ...runtime.machine import Machine

_MOST_WORK = 20_000  # For a whole summary, as `_work` counts it: at most a tenth of a second.
_ADVICE = {
    True: "Such a machine counts steps, so each label must be a `Tick` that says whether one has passed.",
    False: "Step such a machine at every tick, changed or not.",
    None: "Step such a machine at every tick, changed or not. A wrapper says if it needs a `Tick`.",
}


def clock_lines(machines: Mapping[str, Machine]) -> Iterator[tuple[list[str], str]]:
    """The clocked machines, grouped by the advice for them."""
    names: dict[bool | None, list[str]] = {}
    left = _MOST_WORK
    for name, machine in machines.items():
        if machine.clocked:
            from ...runtime.clocks import counts_steps

            work = _work(machine)
            names.setdefault(counts_steps(machine) if work <= left else None, []).append(name)
            left -= work if work <= left else 0
    return ((names[counts], advice) for counts, advice in _ADVICE.items() if counts in names)


def _work(machine: Machine) -> int:
    """A bound on the steps that `counts_steps` explores. Only an ongoing machine needs any."""
    views = prod(map(len, machine.variables.values()))
    return len(machine.states) * views**2 if machine.kind == "ongoing" else 0
