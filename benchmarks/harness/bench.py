"""What every suite works with: the timer, the peers, the public models and the list of wrong answers."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import field, frozen

from . import tables
from .families import Instance
from .timing import Timer, Timing
from .tools import Peers


@frozen
class Bench:
    timer: Timer
    peers: Peers
    models: Path | None
    only: str
    problems: list[str] = field(factory=list[str], init=False)

    def wants(self, name: str) -> bool:
        return self.only in name

    def instances(self, instances: Iterable[Instance]) -> Iterator[Instance]:
        return (instance for instance in instances if self.wants(instance.name))

    def files(self, names: Iterable[str]) -> Iterator[Path]:
        if self.models:
            yield from (self.models / name for name in names if self.wants(Path(name).stem))

    def expect(self, name: str, timing: Timing, *expected: str) -> str:
        """The cell for the verdicts. A limit is a result, but a wrong verdict or a crash is a problem."""
        found = timing.answer.verdicts
        if not found and not timing.timed_out:
            self.problems.append(f"{name}: no answer ({timing.answer.reason})")
        if not (found and expected):
            return tables.verdicts(timing)
        pairs = zip(found, expected, strict=False)
        if len(found) == len(expected) and all(a == b or "unknown" in (a, b) for a, b in pairs):
            return tables.verdicts(timing)
        self.problems.append(f"{name}: we say {' '.join(found)}, against {' '.join(expected)}")
        return "**differs**"

    def expect_states(self, name: str, ours: int | None, expected: int | None) -> None:
        if None not in (ours, expected) and ours != expected:
            self.problems.append(f"{name}: we count {ours} states, against {expected}")
