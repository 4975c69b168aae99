"""Explains a goal that some run satisfies, but that even an all-seeing team cannot force.

One obstacle at a time is taken away, until the team wins. Its strategy for that easier game then loses
in the real one, and every run that it loses shows the obstacle at work.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cache

from attrs import evolve

from ..game.block import now_bits
from ..game.game import Game
from ..logic.bdd import Bdd
from ..logic.expr import TRUE, Const, Expr, all_of, variables_of
from ..logic.printing import show
from ..model.families import family_of
from ..model.ir import Action, Step, Task
from . import text
from .case import Case, only
from .minimal import minimal
from .nondeterminism import nondeterminism
from .opponents import opponents, wherever_possible
from .records import Cause, Explanation, Finding, Fix
from .run_text import delayed_agents
from .runs import Example
from .steps import chosen, effects, is_sum
from .unsatisfiable import dropping_a_part, parts_of, places_of
from .wording import labelled, listed, quoted, value_text

_LARGEST_GROUP = 8  # Of agents in a proposed `together` action.


def unrealisable(whole: Case) -> Finding:
    """The team of `whole` sees everything."""
    parts = list(parts_of(whole.formula))
    core = minimal(parts, lambda some: not evolve(whole, formula=all_of(some)).strategy())
    case = evolve(whole, formula=all_of(core))
    finding = _delay(case) or opponents(case) or _opponents_and_delay(case) or nondeterminism(case)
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
    game, task, fairness = case.game, case.game.task, case.game.system.fairness
    strategy = None if task.lockstep else case.strategy(_prompt(game))
    if not strategy:
        return None

    @cache
    def delaying(agents: frozenset[Bdd]) -> Example | None:
        return case.against(strategy, *(prompt for prompt in fairness if prompt not in agents))

    lost = delaying(frozenset(minimal(fairness, lambda some: bool(delaying(frozenset(some))))))
    marked = lost.outside(game.manager.all_of(fairness)) if lost else ()
    if not lost or not marked:
        return None
    steps = [lost.run.steps[number] for number in marked]
    late = {
        action.name: (name, action)
        for step in steps
        for name, action in chosen(task, step, delayed_agents(task, step)).items()
    }
    explanation = Explanation(
        Cause.DELAY,
        f"a delay of {listed(late)} defeats the team, which could win if every action took one step",
        labelled((action.span, f"`{name}` can be delayed in this") for name, action in late.values()),
        run=lost.run,
        caption=lost.caption("against a plan that counts on no delays"),
        marked=marked,
    )
    joined = (mend for step in steps for group in _groups(case, step) for mend in _together(task, group))
    return Finding(explanation, (joined, text.in_lockstep(task)))


def _groups(case: Case, step: Step) -> Iterator[dict[str, Action]]:
    """Ever more of the step's actions: delayed ones first, then those that the formula ties closest."""
    task = case.game.task
    actions, late = chosen(task, step, case.team), delayed_agents(task, step)
    parts = [set(variables_of(part)) for part in parts_of(case.formula)]

    def remoteness(agent: str) -> tuple[bool, float]:
        sizes = (len(names) for names in parts if names.intersection(actions[agent].writes))
        return agent not in late, min(sizes, default=math.inf)

    order = sorted(actions, key=remoteness)
    for size in range(2, min(len(order), _LARGEST_GROUP) + 1):
        yield {agent: action for agent, action in actions.items() if agent in order[:size]}


def _together(task: Task, actions: Mapping[str, Action]) -> Iterator[Fix]:
    names = [action.name for action in actions.values()]
    node = text.declaration(task, next(iter(actions.values())))
    if node and len(set(names)) == 1 and not node.together:
        who = node.who[-1].span
        yield from text.replacing(task, who, f"{who.text} together", f"make `{names[0]}` a `together` action")
    own = effects(task)
    updates = [(action, update) for action in actions.values() for update in own[action.completes]]
    if any(update.guard != action.completes or is_sum(update) for action, update in updates):
        return  # The new action would lose a chance, an index or a `+=`.
    writes = (each for _, update in updates for each in update.assignments)
    pre = all_of(action.enabled for action in actions.values())
    stems = {family_of(name).partition("_")[0] for name in names}
    stem = stems.pop() if len(stems) == 1 else "act"
    parts = [
        f"action {stem}_together by {', '.join(actions)} together {{",
        *([] if pre == TRUE else [f"pre {show(pre)} "]),
        f"post {', '.join(dict.fromkeys(_effect(name, value) for name, value in writes))} }}",
    ]
    yield from text.adding(task, [" ".join(parts)])


def _effect(name: str, value: Expr) -> str:
    if isinstance(value, Const) and isinstance(value.value, bool):
        return value_text(name, value.value)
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
