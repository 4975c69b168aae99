"""The stored results, from which the pages are written. Each suite has a tab-separated file."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .families import ROOT
from .tables import NOTHING, Row


class Stored(NamedTuple):
    note: str  # The hardware and the options.
    rows: Sequence[Row]

    def row(self, name: str) -> Row:
        """The one whose first cell is this."""
        return {next(iter(row.values())): row for row in self.rows}[name]


def path_of(name: str, root: Path = ROOT) -> Path:
    return root / "benchmarks" / "results" / f"{name}.tsv"


def save(name: str, rows: Sequence[Row], note: str, root: Path = ROOT) -> None:
    headers = list(dict.fromkeys(header for row in rows for header in row))
    with path_of(name, root).open("w", encoding="utf-8", newline="") as file:
        file.write(f"# {' '.join(note.split())}\n")
        writer = csv.DictWriter(file, headers, NOTHING, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def load(name: str, root: Path = ROOT) -> Stored:
    note, *lines = path_of(name, root).read_text(encoding="utf-8").splitlines()
    return Stored(note.removeprefix("# "), list(csv.DictReader(lines, delimiter="\t")))


def number(cell: str) -> float | None:
    """None for a bound, such as "over 45", and for no figure at all."""
    try:
        return float(cell.replace(",", ""))
    except ValueError:
        return None
