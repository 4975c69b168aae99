"""Turns the effects on each variable into one group of updates.

Each `+=` or `-=` becomes an update to the sum of all that take place in the step. Those that fire then agree,
so they are one writer. An event has one more update, to false, for the steps in which no other fires.
"""

from collections.abc import Iterator, Sequence

from ...logic.expr import FALSE, Chose, Expr, Op, Var, all_of, any_of, has_value, negate, operands
from ..ir import Choice, ChoiceKind, Update
from . import errors, terms
from .effects import ChanceBlock, VariableEffect
from .errors import ErrorLog
from .limits import LARGEST_INTEGER
from .symbols import Symbols
from .terms import TypedExpr, constant


class UpdateGroups:
    def __init__(self, symbols: Symbols, report: ErrorLog) -> None:
        self._symbols = symbols
        self._report = report
        self.chances: list[Choice] = []
        self.effects: dict[str, list[tuple[Expr, VariableEffect]]] = {name: [] for name in symbols.variables}

    def add(self, owner: str, guard: Expr, effects: Sequence[VariableEffect]) -> None:
        """Takes the effects of one attempt or rule, which has draws of its own."""
        draws: dict[ChanceBlock, Var] = {}
        for effect in effects if guard != FALSE else ():
            reached = guard
            for block, number in effect.branches:
                if block not in draws:
                    draws[block] = Var(name := f"{owner}.draw{len(draws) + 1}")
                    values = range(len(block.weights))
                    self.chances.append(
                        Choice(name, values, block.span, ChoiceKind.CHANCE, block.weights, reached)
                    )
                reached = all_of((reached, has_value(draws[block], number)))
            self.effects[effect.variable].append((all_of((reached, effect.guard)), effect))

    def groups(self) -> Iterator[tuple[Update, ...]]:
        events = set(self._symbols.events)
        for name, effects in self.effects.items():
            totals = self._totals(name, [each for each in effects if each[1].operator != ":="])
            group = [
                Update(
                    guard,
                    ((name, effect.value.expr if effect.operator == ":=" else totals[guard]),),
                    effect.span,
                )
                for guard, effect in effects
            ]
            if name in events and (untouched := negate(any_of(update.guard for update in group))) != FALSE:
                group.append(Update(untouched, ((name, FALSE),), self._symbols.variables[name].span))
            if group:
                yield tuple(group)

    def _totals(self, name: str, increases: Sequence[tuple[Expr, VariableEffect]]) -> dict[Expr, Expr]:
        """The new value, for each guard of an increase."""
        by_guard: dict[Expr, list[VariableEffect]] = {}
        for guard, effect in increases:
            by_guard.setdefault(guard, []).append(effect)
        if _exclude_each_other(list(by_guard)):
            return {guard: self._sum(name, own) for guard, own in by_guard.items()}
        guarded = [
            effect._replace(value=terms.choice(guard, effect.value, constant(0)))
            for guard, effect in increases
        ]
        return dict.fromkeys(by_guard, self._sum(name, guarded))

    def _sum(self, name: str, effects: Sequence[VariableEffect]) -> Expr:
        """Held within the variable's range."""
        old = self._symbols.readings[name]
        gains, losses = (
            terms.arithmetic(Op.ADD, [first, *(each.value for each in effects if each.operator == operator)])
            for first, operator in ((old, "+="), (constant(0), "-="))
        )
        total = terms.arithmetic(Op.SUB, (gains, losses))
        if any(abs(end) > LARGEST_INTEGER for term in (gains, losses, total) for end in term.bounds):
            self._report.error(errors.HUGE_NUMBER, effects[-1].span)
        return _clamped(total, *old.bounds).expr


def _clamped(term: TypedExpr, low: int, high: int) -> TypedExpr:
    if term.bounds[1] > high:
        term = terms.arithmetic(Op.MIN, (term, constant(high)))
    return terms.arithmetic(Op.MAX, (term, constant(low))) if term.bounds[0] < low else term


def _exclude_each_other(guards: Sequence[Expr]) -> bool:
    """Whether there is just one, or each asks for another action of one agent."""
    actions: dict[str, set[str]] = {}
    for guard in guards:
        chosen = {part.agent: part.action for part in operands(Op.AND, guard) if isinstance(part, Chose)}
        for agent, action in chosen.items():
            actions.setdefault(agent, set()).add(action)
    return len(guards) < 2 or any(len(own) == len(guards) for own in actions.values())
