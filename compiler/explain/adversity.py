"""Explains a goal that some run satisfies, but that even an all-seeing team cannot force.

One obstacle at a time is taken away, until the team wins. Its strategy for that easier game then loses
in the real one, and every run that it loses shows the obstacle at work.
"""

from collections.abc import Iterator, Sequence

from attrs import evolve

from ..game.block import now_bits
from ..game.game import Game
from ..logic.bdd import Bdd
from ..logic.expr import TRUE, Const, Expr, Var, all_of, negate
from ..logic.printing import show
from ..model.interpret import evaluator
from ..model.ir import Step, Task
from . import text
from .case import Case, only
from .chance import chance
from .hopeless import dropping_a_part, parts_of, places_of
from .minimal import minimal
from .opponents import opponents, wherever_possible
from .records import Cause, Explanation, Finding, Mend
from .steps import chosen, effects
from .wording import labelled, listed, quoted


def adversity(whole: Case) -> Finding:
    """The team of `whole` sees everything."""
    parts = list(parts_of(whole.formula))
    core = minimal(parts, lambda some: not evolve(whole, formula=all_of(some)).strategy())
    case = evolve(whole, formula=all_of(core))
    finding = _delay(case) or opponents(case) or _opponents_and_delay(case) or chance(case)
    if len(core) > 1:
        note = f"the team can force all but one of {listed(map(show, core))}"
        if len(core) == 2:
            note = f"the team can force {quoted(core[0])} or {quoted(core[1])}, but not both"
        finding = evolve(finding, explanation=evolve(finding.explanation, conflict=tuple(map(show, core))))
        finding = finding.noting(note)
    elif len(parts) > 1:
        finding = finding.noting(f"this defeats {quoted(core[0])} even without the other parts")
    if finding.explanation.cause is Cause.DELAY:
        return finding
    return finding.offering(dropping_a_part(whole, places_of(whole, core)))


def _undelayed(game: Game) -> Bdd:
    """The steps without a delay, or where an `exclusive` forces one, all of them."""
    manager = game.manager
    legal = manager.all_of(part.diagram for part in game.world)
    choices = now_bits(game.blocks[choice.name] for choice in game.task.choices)
    return wherever_possible(manager.all_of(game.system.fairness), legal, manager.cube(choices))


def _prompt(game: Game) -> Game:
    easier = only(game, _undelayed(game))
    return evolve(easier, system=evolve(easier.system, fairness=()))


def _delay(case: Case) -> Finding | None:
    game, task = case.game, case.game.task
    strategy = None if task.lockstep else case.strategy(_prompt(game))
    lost = strategy and case.against(strategy)
    marked = lost.outside(game.manager.all_of(game.system.fairness)) if lost else ()
    if not lost or not marked:
        return None
    steps = [lost.steps[number] for number in marked]
    late = {
        action.name: (name, action)
        for step in steps
        for name, action in chosen(task, step, _delayed(task, step)).items()
    }
    explanation = Explanation(
        Cause.DELAY,
        f"a delay of {listed(late)} defeats the team, which could win if every action took one step",
        labelled((action.span, f"`{name}` can be delayed in this") for name, action in late.values()),
        run=lost.run,
        caption="a shortest losing run, against a plan that counts on no delays",
        marked=marked,
    )
    joined = (mend for step in steps for mend in _together(task, case.team, step))
    return Finding(explanation, (joined, text.in_lockstep(task)))


def _delayed(task: Task, step: Step) -> list[str]:
    value = evaluator(step)
    return [agent.name for agent in task.agents if value(agent.delayed)]


def _together(task: Task, team: Sequence[str], step: Step) -> Iterator[Mend]:
    """Makes one action of those that the team chose in this step."""
    actions = chosen(task, step, team)
    if len(actions) < 2:
        return
    names = [action.name for action in actions.values()]
    node = text.declaration(task, next(iter(actions.values())))
    if node and len(set(names)) == 1 and not node.together:
        who = node.who[-1].span
        yield from text.replacing(task, who, f"{who.text} together", f"make `{names[0]}` a `together` action")
    own = effects(task)
    writes = (each for action in actions.values() for u in own[action.completes] for each in u.assignments)
    pre = all_of(action.enabled for action in actions.values())
    stems = {name.partition("[")[0].partition("_")[0] for name in names}
    stem = stems.pop() if len(stems) == 1 else "act"
    parts = [
        f"action {stem}_together by {', '.join(actions)} together {{",
        *([] if pre == TRUE else [f"pre {show(pre)} "]),
        f"post {', '.join(dict.fromkeys(_effect(name, value) for name, value in writes))} }}",
    ]
    yield from text.adding(task, [" ".join(parts)])


def _effect(name: str, value: Expr) -> str:
    if isinstance(value, Const) and isinstance(value.value, bool):
        return show(Var(name) if value.value else negate(Var(name)))
    return f"{name} := {show(value)}"


def _opponents_and_delay(case: Case) -> Finding | None:
    task = case.game.task
    if task.lockstep or task.constraints:  # With an `exclusive`, a run without delays may be unfair.
        return None
    prompt = evolve(case, game=_prompt(case.game)).starting(case.game.system.initial)
    finding = opponents(prompt)
    if not finding:
        return None
    both = tuple((a + b for a in group for b in text.in_lockstep(task)) for group in finding.candidates)
    return evolve(finding, candidates=both).noting("without that, delays would still defeat the team")
