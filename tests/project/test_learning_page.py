"""The page about learning shows the stored curves."""

import sys

from support.places import ROOT

sys.path.append(str(ROOT / "benchmarks"))

from harness.learning_report import BENCHMARKS, OWN, SCRIPTED, Curves, curves_of, mark_of, rows_of
from harness.tables import markdown


def test_the_table_is_that_of_five_stored_seeds():
    found = {name: curves_of(name) for name in BENCHMARKS}
    assert {len(each.runs) for curves in found.values() for each in curves.values()} == {5}
    table = markdown([row for name, curves in found.items() for row in rows_of(name, curves)])
    assert table in (ROOT / "docs" / "learning.md").read_text("utf-8")


def curves(*runs):
    return Curves({"arm/steps": [10, 20, 30]} | {f"arm/{seed}": run for seed, run in enumerate(runs)}, "arm")


def test_it_is_the_median_that_must_reach_the_mark():
    arm = curves([9, 9, 9], [1, 4, 6], [0, 0, 0])
    assert (arm.final, arm.reaches(4), arm.reaches(7)) == (5, 20, None)
    assert mark_of({OWN: arm, SCRIPTED: curves([10] * 3)}) == 5
    assert mark_of({OWN: curves([0] * 3), SCRIPTED: curves([10] * 3)}) == 8
