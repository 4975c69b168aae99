"""Explains an equilibrium query that fails, or that is not decided."""

from collections.abc import Iterator

from attrs import evolve

from ..model.ir import Query, Question, Task
from ..model.results import Result, Verdict
from ..solve.equilibria import Deviation, deviation
from ..solve.equilibria.verdicts import everything_wanted
from . import text
from .case import Case
from .goals import not_won
from .records import Cause, Explanation, Finding, Fix
from .runs import tidied
from .trials import Trials
from .unsatisfiable import unsatisfiable
from .wording import labelled, listed, quoted


def no_equilibrium(case: Case, trials: Trials, result: Result) -> Iterator[Finding]:
    query = trials.query
    if result.verdict is Verdict.UNKNOWN:
        yield from _undecided(case, trials)
    elif query.question is Question.EVERY_EQUILIBRIUM:
        yield Finding(_counterexample(query, result))
    elif found := deviation(case.game, query):
        yield Finding(_deviating(case.game.task, found))
    elif case.hopeless.satisfiable():
        yield unsatisfiable(case)


def _counterexample(query: Query, result: Result) -> Explanation:
    return Explanation(
        Cause.COUNTEREXAMPLE,
        f"some equilibrium's run breaks {quoted(query.formula)}",
        labelled([(query.span, "")]),
        run=result.run and tidied(result.run),
        caption="that equilibrium's run",
    )


def _deviating(task: Task, found: Deviation) -> Explanation:
    agent = task.agent[found.agent]
    action = agent.action[found.action]
    wants = [each.span for each in text.wants_of(task, agent.name)]
    return Explanation(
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


def _undecided(case: Case, trials: Trials) -> Iterator[Finding]:
    """Says why the agents cannot all win."""
    exact = _into_the_exact_case(case)
    if trials.query.question is Question.EVERY_EQUILIBRIUM:
        message = "the task is outside the case in which all equilibria can be listed"
        yield Finding(Explanation(Cause.UNDETERMINED, message), (exact,))
        return
    all_win = evolve(case, formula=everything_wanted(case.game, trials.query), span=None)
    for finding in not_won(all_win, trials):
        is_view = finding.explanation.cause in (Cause.VIEW, Cause.MEMORY)
        note = "here the team is all agents, and it needs the formula and everything that they want"
        yield (finding if is_view else finding.offering(exact)).noting(note)


def _into_the_exact_case(case: Case) -> list[Fix]:
    """Edits that may meet the conditions under which losers are decided."""
    task = case.game.task
    seeing = list(text.seeing_everything(task, case.team))
    informed = [mend + more for mend in seeing for more in text.with_memory(task)] or seeing
    if task.lockstep:
        return informed
    lockstep = list(text.in_lockstep(task))
    return lockstep + [mend + more for mend in lockstep for more in informed]
