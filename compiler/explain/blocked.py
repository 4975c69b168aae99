"""Follows a condition that is never true back to its root.

If nothing sets `yellow` in the buttons task, `goal` waits for `to_goal`, whose `pre` waits for `red`,
and so on down to `yellow`. The last link of that chain is where a mend belongs.
"""

from collections.abc import Iterator, Sequence

from attrs import frozen

from ..base.diagnostics import Span
from ..game.game import Game
from ..loading.frontends import frontend_of
from ..logic.bdd import meets
from ..logic.expr import (
    TRUE,
    Apply,
    Chose,
    Const,
    Expr,
    Op,
    Var,
    all_of,
    apply,
    has_state_formula,
    negate,
    negation_inwards,
    operands,
    rewrite,
    variables_of,
    walk,
)
from ..logic.printing import show
from ..model.ir import Action, Update
from . import text
from .case import Case
from .minimal import minimal
from .reach import is_never
from .records import Cause, Explanation, Finding, Fix
from .runs import satisfying
from .steps import effects
from .wording import labelled, listed, quoted

_LINKS_SHOWN = 4


@frozen
class _Writer:
    """An effect that could make `gives` true, and the condition on the state in which it happens."""

    gives: Expr
    update: Update
    action: Action | None
    needs: Expr

    @property
    def name(self) -> str:
        return f"`{self.action.name}`" if self.action else "a rule"


class _Causes:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._own = {update for own in effects(game.task).values() for update in own}
        self._updates: dict[str, list[Update]] = {}
        for update in game.task.all_updates:
            for name, _ in update.assignments:
                self._updates.setdefault(name, []).append(update)

    def core(self, condition: Expr) -> list[Expr]:
        """A few conjuncts that are never true together. Of alternatives, the first stands for all."""
        while True:
            first = operands(Op.OR, negation_inwards(condition))[0]
            core = minimal(
                operands(Op.AND, negation_inwards(first)), lambda parts: is_never(self._game, all_of(parts))
            )
            if len(core) > 1 or core[0] == condition:
                return core
            condition = core[0]

    def writers(self, condition: Expr) -> list[_Writer]:
        if has_state_formula(condition):
            return []
        game = self._game
        names = variables_of(condition)
        untrue = ~game.encoder.condition(condition) & game.manager.all_of(game.blocks[n].valid for n in names)
        updates = dict.fromkeys(update for name in names for update in self._updates.get(name, ()))
        return [
            self._writer(condition, update)
            for update in updates
            if meets(untrue, game.encoder.condition(_before(update, condition)))
        ]

    def _writer(self, gives: Expr, update: Update) -> _Writer:
        task = self._game.task
        parts = operands(Op.AND, update.guard)
        actions = [task.agent[part.agent].action[part.action] for part in parts if isinstance(part, Chose)]
        on_state = [
            part
            for part in parts
            if not any(isinstance(node, Chose) for node in walk(part))
            and all(name in task.variable for name in variables_of(part))
        ]
        is_own = not frontend_of(task).has_rules or update in self._own
        action = next(iter(actions), None) if is_own else None
        return _Writer(gives, update, action, all_of([*(each.enabled for each in actions), *on_state]))


def _before(update: Update, condition: Expr) -> Expr:
    values: dict[Expr, Expr] = {Var(name): value for name, value in update.assignments}
    return rewrite(condition, values.get)


def blocked(case: Case, need: Expr) -> Finding:
    game, causes = case.game, _Causes(case.game)
    chain: list[_Writer] = []
    followed: set[Expr] = set()
    core = causes.core(need)
    while len(core) == 1 and core[0] not in followed:
        followed.add(core[0])
        stuck = [writer for writer in causes.writers(core[0]) if is_never(game, writer.needs)]
        if not stuck:
            break
        chain.append(stuck[0])
        core = causes.core(stuck[0].needs)

    awaited = [*(link.gives for link in chain[1:]), all_of(core)]
    links = list(zip(chain, awaited, strict=False))
    notes = [f"{quoted(link.gives)} comes from {link.name}, which needs {quoted(on)}" for link, on in links]
    if len(notes) > _LINKS_SHOWN:
        notes[2:-1] = [f"and so on, through {len(notes) - 3} more"]
    root, culprits = _root(causes, core, chain)
    places = [(_condition_of(game, link), f"{quoted(on)} is never true") for link, on in links[-1:]]
    places += [(_condition_of(game, writer), f"needed for {quoted(writer.gives)}") for writer in culprits]
    places += [(game.task.variable[name].span, "") for name in variables_of(*core) if not culprits]

    # The run does what can be done: it meets the other conditions, or uses an action up.
    if len(core) > 1:
        efforts = [all_of(core[:-1])]
    elif culprits:
        efforts = [all_of([culprits[0].needs, apply(Op.NEXT, negate(culprits[0].needs))])]
    else:
        efforts = [part for link in chain[-_LINKS_SHOWN:] for part in _possible(game, link.needs)]
    hoped = all_of(apply(Op.EVENTUALLY, effort) for effort in efforts[:_LINKS_SHOWN])
    nearest = satisfying(game, game.system, hoped) or satisfying(game, game.system, TRUE)
    explanation = Explanation(
        Cause.BLOCKED,
        f"nothing can ever make {quoted(need)} true",
        labelled(places) or labelled([(case.span, "")]),
        (*notes, root),
        run=nearest and nearest.run,
        caption="like every run, this one stops short",
        conflict=tuple(map(show, core)) if len(core) > 1 else (),
    )
    starts = _starting_true(game, core) if chain and core != [chain[0].gives] else ()
    looser = (mend for writer in (*chain[-1:], *culprits) for mend in _loosened(game, writer))
    return Finding(explanation, (text.without_exclusive(game.task), starts, looser))


def _root(causes: _Causes, core: Sequence[Expr], chain: Sequence[_Writer]) -> tuple[str, list[_Writer]]:
    """Why the chain ends, and the effects that come close."""
    if isinstance(core[0], Const):
        return "that is false whatever the variables are", []
    if any(link.gives == core[0] for link in chain) and len(core) == 1:
        return "so these wait for each other, in a circle", []
    writers = [writer for part in core for writer in causes.writers(part)]
    if len(core) > 1:
        return f"{listed(map(show, core))} are never true together", writers
    if has_state_formula(core[0]):
        return f"{quoted(core[0])} is false in every reachable state", []
    if writers:
        names = " or ".join(dict.fromkeys(writer.name for writer in writers[:_LINKS_SHOWN]))
        return f"{names} can happen, but never so that {quoted(core[0])} results", writers
    return f"{quoted(core[0])} is false at the start, and no action or rule makes it true", []


def _possible(game: Game, condition: Expr) -> list[Expr]:
    return [part for part in operands(Op.AND, condition) if not is_never(game, part)]


def _condition_of(game: Game, writer: _Writer) -> Span | None:
    node = writer.action and text.declaration(game.task, writer.action)
    condition = node.pre if node else text.when_around(game.task, writer.update.span)
    return condition.span if condition else writer.update.span


def _starting_true(game: Game, core: Sequence[Expr]) -> Iterator[Fix]:
    match core:
        case [Var() | Apply(Op.NOT, (Var(),)) as literal]:
            yield from text.adding(game.task, [f"init {show(literal)}"])
        case [Apply(Op.EQ, (Var(name), Const() as value))]:
            yield from text.adding(game.task, [f"init {name} := {show(value)}"])
        case _:
            pass


def _loosened(game: Game, writer: _Writer) -> Iterator[Fix]:
    node = writer.action and text.declaration(game.task, writer.action)
    if node and node.pre:
        for part in text.conjuncts(node.pre):
            yield from text.dropping(game.task, node.pre, part, f"the `pre` of `{node.name.span.text}`")
