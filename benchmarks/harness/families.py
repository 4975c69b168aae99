"""The scalable tasks, and the commands that build them."""

from collections.abc import Mapping
from pathlib import Path

from attrs import frozen

from .timing import Command
from .tools import teamc

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
TASKS = ROOT / "benchmarks" / "tasks"


@frozen
class Instance:
    """A `.team` file with values for its constants."""

    path: Path
    defines: Mapping[str, int]

    @property
    def name(self) -> str:
        return " ".join((self.path.stem, *(f"{name}={value}" for name, value in self.defines.items())))

    @property
    def words(self) -> tuple[str, ...]:
        return (str(self.path), *(f"-D{name}={value}" for name, value in self.defines.items()))

    def build(self) -> Command:
        return teamc("build", *self.words)


def case(stem: str, **defines: int) -> Instance:
    return Instance(CASES / f"{stem}.team", defines)


def task(stem: str, **defines: int) -> Instance:
    return Instance(TASKS / f"{stem}.team", defines)
