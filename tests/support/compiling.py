"""The compiler's answers for a task given as text."""

from contextlib import nullcontext
from pathlib import Path

import pytest
from attrs import evolve, fields
from teamc.compiler.base.context import Context
from teamc.compiler.base.effort import Effort
from teamc.compiler.loading import loads
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline

CASES = Path(__file__).resolve().parents[1] / "cases"
# With every size gate at its minimum, small tasks reach the code that is meant for large ones.
LEAST = Effort().scaled(1e-12)
# The same changes of method, but with searches that go on until they find machines.
_SWITCHES = {each.name: 1 for each in fields(Effort) if "most" in each.metadata}
WIDE = Effort(**_SWITCHES)
# And for a task that is large, but whose agents do not take turns.
NARROW = evolve(WIDE, bits_taken_in_turns=Effort().bits_taken_in_turns, wide_bits=Effort().wide_bits)
EFFORTS = (None, LEAST, NARROW)
each_effort = pytest.mark.parametrize("effort", EFFORTS, ids=["usual", "least", "narrow"])


def case(name):
    return (CASES / f"{name}.team").read_text(encoding="utf-8")


def _open(text, goal, options):
    task = loads(text)
    (query,) = (query for query in task.queries if query.name == goal)
    return pipeline.open_game(task, options), query


def working_at(effort):
    return Context(effort).entered() if effort else nullcontext()


def decide(text, goal="goal", effort=None, **settings):
    options = Options(**settings)
    with working_at(effort):
        return pipeline.decide(*_open(text, goal, options), options)


def build(text, goal="goal", effort=None, **settings):
    options = Options(**settings)
    with working_at(effort):
        return pipeline.synthesise(*_open(text, goal, options), options)


def verify(text, machines, goal="goal", effort=None):
    with working_at(effort):
        return pipeline.verify(*_open(text, goal, Options()), machines)
