"""Finds which kind of obstacle keeps a team from its goal, or agents from an equilibrium."""

from collections.abc import Iterator

from attrs import evolve

from ..game.game import Game
from ..logic.expr import has_state_formula
from ..model.ir import Query, Question
from ..results import Options, Result, Verdict
from ..solve.search import Refutation
from . import text
from .adversity import adversity
from .case import Case
from .hopeless import hopeless
from .records import Cause, Explanation, Finding
from .runs import tidied
from .trials import Trials
from .views import lacking, sees_lines, sights_text, smallest_sights
from .wording import labelled, listed, quoted


def case_of(game: Game, query: Query, options: Options) -> Case:
    if has_state_formula(query.formula):
        from ..solve.checks import settle

        settle(game, query.formula, options)
    return Case(game, query.team, query.formula, query.span)


def not_won(case: Case, trials: Trials, reason: str = "") -> Iterator[Finding]:
    """Each finding says more than the one before."""
    informed = case.informed()
    strategy = None if reason == Refutation.FULL_VIEW else informed.strategy()
    if strategy:
        yield from lacking(case, trials, strategy)
    elif case.hopeless.satisfiable():
        yield Finding(Explanation(Cause.IMPOSSIBLE, f"no run satisfies {quoted(case.formula)}"))
        yield hopeless(case)
    else:
        message = "some runs satisfy the formula, but the team cannot force one even if it sees everything"
        yield Finding(Explanation(Cause.UNDETERMINED, message))
        yield adversity(informed)


def not_certified(case: Case, trials: Trials, result: Result) -> Iterator[Finding]:
    task = case.game.task
    message = "the team can win, but no machines were found that tell each agent honestly when it has"
    explanation = Explanation(
        Cause.MACHINES, message, run=result.run, caption="a run against the best machines tried"
    )
    yield Finding(explanation, (text.seeing_everything(task, case.team),))
    sights = smallest_sights(case, trials, memoryless=task.memoryless)
    if not sights:
        yield Finding(explanation, (text.seeing_everything(task, case.team), text.with_memory(task)))
        return
    places = ((task.variable[name].span, f"`{agent}` does not see `{name}`") for agent, name in sights)
    notes = (f"there would be such machines if {sights_text(sights)}",)
    yield Finding(
        evolve(explanation, labels=labelled(places), notes=notes), (text.adding(task, sees_lines(sights)),)
    )


def no_equilibrium(case: Case, trials: Trials, result: Result) -> Iterator[Finding]:
    from ..solve.equilibria import deviation

    task, query = case.game.task, trials.query
    if result.verdict is Verdict.UNKNOWN:
        yield from _undecided(case, trials)
    elif query.question is Question.EVERY_EQUILIBRIUM:
        message = f"some equilibrium's run breaks {quoted(query.formula)}"
        labels = labelled([(query.span, "")])
        yield Finding(
            Explanation(
                Cause.COUNTEREXAMPLE,
                message,
                labels,
                run=result.run and tidied(result.run),
                caption="that equilibrium's run",
            )
        )
    elif found := deviation(case.game, query):
        agent = task.agent[found.agent]
        action = next(action for action in agent.actions if action.name == found.action)
        wants = [each.span for each in text.wants_of(task, agent.name)]
        explanation = Explanation(
            Cause.DEVIATION,
            f"`{agent.name}` would deviate: by choosing `{action.name}` at step {found.step}, it can win",
            labelled([(action.span, "the deviation"), *((span, "what it gains") for span in wants[:1])]),
            (
                f"`{agent.name}` wants {quoted(agent.wants)}, and then gets it whatever the others do",
                "every other run that satisfies the formula has such a deviation too",
            ),
            run=tidied(found.run, keep=found.step + 1),
            caption=f"a run that satisfies the formula, and is lost by {listed(found.losers)}",
            marked=(found.step,),
        )
        yield Finding(explanation)
    elif case.hopeless.satisfiable():
        yield hopeless(case)


def _undecided(case: Case, trials: Trials) -> Iterator[Finding]:
    """Says why the agents cannot all win, and tries to meet the conditions under which losers are decided."""
    from ..solve.equilibria.verdicts import everything_wanted

    game, task = case.game, case.game.task
    exact = [*text.seeing_everything(task, case.team)]
    exact = [mend + more for mend in exact for more in text.with_memory(task)] or exact
    if not task.lockstep:
        exact = [*text.in_lockstep(task), *(mend + more for mend in text.in_lockstep(task) for more in exact)]
    if trials.query.question is Question.EVERY_EQUILIBRIUM:
        message = "the task is outside the case in which all equilibria can be listed"
        yield Finding(Explanation(Cause.UNDETERMINED, message), (exact,))
        return
    for finding in not_won(evolve(case, formula=everything_wanted(game, trials.query), span=None), trials):
        is_view = finding.explanation.cause in (Cause.VIEW, Cause.MEMORY)
        note = "here the team is all agents, and it needs the formula and everything that they want"
        yield (finding if is_view else finding.offering(exact)).noting(note)
