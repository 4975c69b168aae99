"""The compiler's answers for a task given as text."""

from contextlib import nullcontext
from pathlib import Path

import pytest
from teamc.compiler.base.context import Context
from teamc.compiler.base.effort import Effort
from teamc.compiler.loading import loads
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline

CASES = Path(__file__).resolve().parents[1] / "cases"
# With every size gate at its minimum, small tasks reach the code that is meant for large ones.
LEAST = Effort().scaled(1e-12)
EFFORTS = (None, LEAST)
both_efforts = pytest.mark.parametrize("effort", EFFORTS, ids=["usual effort", "least effort"])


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
