"""Explains a goal that neither delays nor opponents alone defeat: the world's other choices do."""

from attrs import evolve

from ..game.cycles import Cycles
from ..game.goal_product import watch
from ..game.predecessor import Predecessor
from ..game.system import System
from ..game.traces import lasso
from ..logic.expr import Value, variables_of
from ..model.interpret import evaluator
from ..model.ir import Step, Task, Update
from ..solve.strategy import resting_rule
from . import text
from .case import Case
from .records import Cause, Explanation, Finding
from .steps import chosen, fired, last_writes
from .wording import labelled, listed, value_text


def chance(case: Case) -> Finding:
    task = case.game.task
    message = "some runs satisfy the formula, but the team cannot force one"
    lost = case.lost_in(_hoping(case))
    if not lost:
        return Finding(Explanation(Cause.CHANCE, message))
    caption = lost.caption("against a plan that wins with luck")
    for number, step in enumerate(lost.run.steps[: len(lost.transitions)]):
        if finding := _clash(task, step) or _contest(task, step):
            shown = evolve(finding.explanation, run=lost.run, caption=caption, marked=(number,))
            return evolve(finding, explanation=shown)
    blamed = labelled(last_writes(task, lost.run, variables_of(case.formula)))
    return Finding(Explanation(Cause.CHANCE, message, blamed, run=lost.run, caption=caption))


def _hoping(case: Case) -> System:
    """The team follows one good run. When put off it, the team makes its way back, or else idles."""
    game, manager = case.game, case.game.manager
    system, goal = watch(game.system, game.encoder, case.monitor)
    hull = Cycles(system, system.reachable, by_luck=True).find(goal.acceptance, goal.marks)
    if not hull:
        return system
    trace = lasso(system, hull)
    control = Predecessor(system, [game.players[name] for name in case.team])
    replies = manager.cube(system.outcome_bits - control.action_bits)
    moves = manager.any_of((*trace.prefix, *trace.cycle)).exists(replies)
    covered = control.states(moves)
    while True:
        nearer = control.outcomes.product(system.primed(covered) & system.reachable & ~covered, system.next)
        if not nearer.satisfiable():
            break
        moves |= nearer
        covered |= control.states(nearer)
    idle = (resting_rule(game, player) for player in control.team)
    return system.restricted([covered.ite(moves, manager.all_of(idle))])


def _clash(task: Task, step: Step) -> Finding | None:
    writes: dict[str, dict[Value, Update]] = {}
    for update, name, value in fired(task, step):
        writes.setdefault(name, {}).setdefault(value, update)
    for name, rivals in writes.items():
        if len(rivals) > 1:
            places = ((update.span, f"this gives `{value_text(name, v)}`") for v, update in rivals.items())
            message = f"writes to `{name}` clash, and the team cannot choose which value results"
            actions = [a.name for a in chosen(task, step, task.agent).values() if name in a.writes]
            apart = text.adding(task, [f"exclusive {', '.join(dict.fromkeys(actions))}"])
            return Finding(
                Explanation(Cause.CHANCE, message, labelled(places)), (apart,) if actions[1:] else ()
            )
    return None


def _contest(task: Task, step: Step) -> Finding | None:
    if not task.constraints:
        return None
    value = evaluator(step)
    actions = chosen(task, step, task.agent)
    willing = evaluator(evolve(step, choices=dict.fromkeys(step.choices, True)))
    beaten = [a for a in actions.values() if willing(a.completes) and not value(a.completes)]
    if not beaten or all(map(willing, task.constraints)):
        return None
    message = f"an `exclusive` lets the world pick against {listed(action.name for action in beaten)}"
    places = ((action.span, "this can lose to a rival") for action in beaten)
    return Finding(Explanation(Cause.CHANCE, message, labelled(places)), (text.without_exclusive(task),))
