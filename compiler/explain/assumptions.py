"""Explains a goal that some run meets, but none that keeps the assumptions."""

from attrs import evolve

from ..logic.expr import all_of
from . import text
from .case import Case
from .minimal import minimal
from .records import Cause, Explanation, Finding
from .runs import satisfying
from .wording import labelled, quoted


def at_odds(case: Case) -> Finding:
    game, task = case.game, case.game.task
    core = minimal(
        task.assumptions,
        lambda some: evolve(case, assumed=all_of(each.formula for each in some)).hopeless.satisfiable(),
    )
    narrowed = evolve(case, assumed=all_of(each.formula for each in core))
    where = "" if narrowed.hopeless == game.system.initial else "from some start, "
    good = satisfying(game, narrowed.starting(narrowed.hopeless).game.system, case.formula)
    explanation = Explanation(
        Cause.ASSUMPTION,
        f"{where}every run that meets {quoted(case.formula)} breaks {quoted(narrowed.assumed)}",
        labelled([(case.span, ""), *((each.span, "the goal cannot be met with this") for each in core)]),
        run=good and good.run,
        caption="a run that meets the goal, and so breaks the assumption",
    )
    return Finding(
        explanation, ((fix for each in core if each.span for fix in text.removing(task, each.span)),)
    )
