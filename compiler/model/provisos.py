"""What a verdict of `holds` rests on, in words, for the summary and for the package."""

from collections.abc import Iterator

from ..logic.expr import Modal, Modality
from ..logic.printing import show
from .ir import Question, Task
from .results import Result, Verdict


def is_tried(task: Task, result: Result) -> bool:
    return any(query.is_try for query in task.queries if query.name == result.name)


def assumed_for(task: Task, result: Result) -> list[str]:
    """The temporal assumptions, if they apply to this query."""
    applies = any(
        query.question is Question.STRATEGY
        or (isinstance(query.formula, Modal) and query.formula.modality is Modality.CAN)
        for query in task.queries
        if query.name == result.name
    )
    return [show(each.formula) for each in task.assumptions if applies]


def provisos(task: Task, result: Result) -> Iterator[tuple[str, str]]:
    """Each is a heading and its text."""
    if result.verdict is not Verdict.HOLDS:
        return
    for formula in assumed_for(task, result):
        yield "assumed", f"`{formula}`"
    for formula in result.certificate.assumptions if result.certificate else ():
        yield "assumed", f"the model checker's answers for `{formula}`"
    if is_tried(task, result):
        is_forced = "following wins" in result.certified
        yield (
            "try",
            "the goal can even be forced" if is_forced else "the goal can be met, but the team may lose",
        )
    if result.probability is not None:
        yield "probability", f"{_rounded(result.probability)} of success, if everyone takes its first offer"


def _rounded(probability: float) -> str:
    """A small risk is not rounded away."""
    return f"{probability:.4g}" if probability < 0.9999 else f"{probability:.9g}"
