"""The compiler's answers for a task given as text."""

from pathlib import Path

from teamc.compiler.loading import loads
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline

CASES = Path(__file__).resolve().parents[1] / "cases"


def case(name):
    return (CASES / f"{name}.team").read_text(encoding="utf-8")


def _open(text, goal, options):
    task = loads(text)
    (query,) = (query for query in task.queries if query.name == goal)
    return pipeline.open_game(task, options), query


def decide(text, goal="goal", **settings):
    options = Options(**settings)
    return pipeline.decide(*_open(text, goal, options), options)


def build(text, goal="goal", **settings):
    options = Options(**settings)
    return pipeline.synthesise(*_open(text, goal, options), options)


def verify(text, machines, goal="goal"):
    return pipeline.verify(*_open(text, goal, Options()), machines)
