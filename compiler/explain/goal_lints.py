"""Warns of a goal that holds for a poor reason."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..base.diagnostics import Diagnostic
from ..game.game import Game
from ..logic.bdd import Bdd, within
from ..logic.expr import Apply, Const, Expr, Op, all_of, has_state_formula, negate, operands
from ..logic.printing import show
from ..logic.temporal import temporal_nodes
from ..model.ir import Query, Question
from ..model.results import Options, Result
from ..pipeline.slices import slice_of
from .races import races
from .reach import is_never
from .wording import quoted, warning

if TYPE_CHECKING:
    from .trials import Reread


def goal_lints(
    game: Game, query: Query, result: Result, options: Options, reread: "Reread | None"
) -> Iterator[Diagnostic]:
    part = slice_of(game, query)  # The solver has explored it.
    home, asked = part.game, part.query
    if has_state_formula(query.formula):
        from ..solve.checks import settle

        settle(home, query.formula, options)
    if not isinstance(query.formula, Const) and within(home.system.initial, _settled(home, query.formula)):
        hint = "the team need do nothing; check the starting values"
        yield warning("true-at-start", f"`{query.name}` is already met at the start", query.span, hint=hint)
        return
    yield from list(_vacuous(home, asked)) or _pays_for_breach(home, asked)
    if reread and query.question is Question.STRATEGY and game.task.lockstep:
        yield from races(game, query, result, options, reread)


def _settled(game: Game, formula: Expr) -> Bdd:
    """States that make the formula true, whatever follows."""
    manager = game.manager
    known: dict[Expr, tuple[Bdd, Bdd]] = {}

    def sides(node: Expr) -> tuple[Bdd, Bdd]:
        """Where it is surely true, and where surely false."""
        return known.get(node) or (game.encoder.condition(node), ~game.encoder.condition(node))

    for node in temporal_nodes(formula).values():
        true, false = zip(*map(sides, node.args), strict=True)
        match node.op:
            case Op.NOT:
                known[node] = false[0], true[0]
            case Op.AND:
                known[node] = manager.all_of(true), manager.any_of(false)
            case Op.OR:
                known[node] = manager.any_of(true), manager.all_of(false)
            case Op.EVENTUALLY:
                known[node] = true[0], manager.false
            case Op.ALWAYS:
                known[node] = manager.false, false[0]
            case Op.UNTIL | Op.WEAK_UNTIL:
                known[node] = true[1], manager.all_of(false)
            case Op.RELEASE:
                known[node] = manager.all_of(true), false[1]
            case Op.IMPLIES:  # A false premise has a warning of its own.
                known[node] = true[1], true[0] & false[1]
            case _:
                known[node] = manager.false, manager.false
    return sides(formula)[0]


def _vacuous(game: Game, query: Query) -> Iterator[Diagnostic]:
    for conjunct in operands(Op.AND, query.formula):
        match conjunct:
            case Apply(Op.ALWAYS, (Apply(Op.IMPLIES, (trigger, _)),)) if not temporal_nodes(trigger):
                if is_never(game, trigger):
                    yield _for_nothing(query, conjunct, f"{quoted(trigger)} is never true")
            case Apply(Op.IMPLIES, (assumption, _)):
                from .runs import satisfying

                if not satisfying(game, game.system, assumption):
                    yield _for_nothing(query, conjunct, f"no run satisfies {quoted(assumption)}")
                elif query.question is Question.STRATEGY and _is_only_refuted(game, query, assumption):
                    yield _for_nothing(query, conjunct, f"the team can keep {quoted(assumption)} false")
            case _:
                pass


def _pays_for_breach(game: Game, query: Query) -> Iterator[Diagnostic]:
    """`a -> b` is met by each run that breaks `a`, so machines pay for such runs too."""
    formula = query.formula
    if not (isinstance(formula, Apply) and formula.op is Op.IMPLIES) or has_state_formula(formula):
        return
    from . import text
    from .runs import satisfying

    premise, wanted = formula.args
    is_rewarded = query.question is Question.STRATEGY and query.team
    if is_rewarded and satisfying(game, game.system, all_of(map(negate, formula.args))):
        body = text.body_at(game.task, query.span)
        first, second = (body and text.sides(body, "->")) or (show(premise), show(wanted))
        yield warning(
            "pays-for-breach",
            f"`{query.name}` is met when {quoted(premise)} is false, so its machines pay for that too",
            query.span,
            hint=f"if you mean to rely on it, add `assume {first}`, and make the goal `{second}`",
        )


def _is_only_refuted(game: Game, query: Query, assumption: Expr) -> bool:
    """The team can break the assumption, and no run has both the assumption and the goal."""
    from .case import Case
    from .runs import satisfying

    if satisfying(game, game.system, all_of([assumption, query.formula])):
        return False
    return bool(Case(game, query.team, negate(assumption)).strategy())


def _for_nothing(query: Query, part: Expr, reason: str) -> Diagnostic:
    what = f"`{query.name}`" if part == query.formula else f"a part of `{query.name}`"
    return warning("vacuous", f"{what} holds only because {reason}", query.span)
