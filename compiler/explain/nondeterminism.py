"""Explains a goal that neither delays nor opponents alone defeat: the world's other choices do."""

from attrs import evolve

from ..game.continuations import winnable
from ..game.cycles import Cycles
from ..game.goal_product import Goal, watch
from ..game.predecessor import Predecessor
from ..game.system import System
from ..game.traces import lasso
from ..logic.bdd import meets
from ..logic.expr import TRUE, Value, all_of, variables_of
from ..logic.ltl.translate import translate
from ..model.interpret import evaluator
from ..model.ir import Step, Task, Update
from ..solve.strategy import resting_rule
from . import text
from .case import Case
from .records import Cause, Explanation, Finding
from .run_text import draws
from .runs import Example
from .steps import chosen, fired, last_writes
from .wording import labelled, listed, value_text


def nondeterminism(case: Case) -> Finding:
    task = case.game.task
    message = "some runs satisfy the formula, but the team cannot force one"
    wanted = case.monitor if case.assumed == TRUE else translate(all_of([case.assumed, case.formula]))
    system, goal = watch(case.game.system, case.game.encoder, wanted)
    lost = case.lost_in(_hoping(case, system, goal))
    if not lost and case.assumed != TRUE:
        message = "no strategy was found that wins and lets the assumptions be kept"
        places = ((each.span, "the team may not win by breaking this") for each in task.assumptions)
        return Finding(Explanation(Cause.ASSUMPTION, message, labelled(places)))
    if not lost:
        return Finding(Explanation(Cause.CHANCE, message))
    caption = lost.caption("against a plan that wins with luck")
    if task.chances and (fatal := _fatal_draw(case, system, goal, lost)):
        return Finding(evolve(fatal, run=lost.run, caption=caption))
    for number, step in enumerate(lost.run.steps[: len(lost.transitions)]):
        if finding := _clash(task, step) or _contest(task, step):
            shown = evolve(finding.explanation, run=lost.run, caption=caption, marked=(number,))
            return evolve(finding, explanation=shown)
    if endless := [each for step in lost.run.cycle for each in draws(task, step)]:
        places = labelled((each.span, "this is drawn again and again") for each in endless)
        message = "some runs satisfy the formula, but the team cannot get one with probability 1"
        return Finding(Explanation(Cause.LUCK, message, places, run=lost.run, caption=caption))
    blamed = labelled(last_writes(task, lost.run, variables_of(case.formula)))
    return Finding(Explanation(Cause.CHANCE, message, blamed, run=lost.run, caption=caption))


def _fatal_draw(case: Case, system: System, goal: Goal, lost: Example) -> Explanation | None:
    """A draw after which nothing meets the goal, though another in its place would have left a way."""
    hopeful = winnable(system, goal, system.reachable)
    for number, step in enumerate(lost.transitions):
        if meets(system.after_steps(step), hopeful):
            continue
        for each, probability in draws(case.game.task, lost.run.steps[number]).items():
            others = step.exists(system.manager.cube((*case.game.blocks[each.name].now, *system.next)))
            if meets(system.after_steps(others), hopeful):
                message = "the team cannot win with probability 1: a draw can put the goal out of reach"
                label = f"with probability {float(probability):g}, this goes as in step {number}"
                return Explanation(Cause.LUCK, message, labelled([(each.span, label)]), marked=(number,))
    return None


def _hoping(case: Case, system: System, goal: Goal) -> System:
    """The team follows one good run. When put off it, the team makes its way back, or else idles."""
    game, manager = case.game, case.game.manager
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
