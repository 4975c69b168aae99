"""What an expression may name and use, which depends on where it stands."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from ...syntax.team import tree
from .terms import TypedExpr


class Argument(NamedTuple):
    """What a `def` was given. It is expanded where the parameter stands, so it may be any name."""

    expression: tree.Expression
    scope: "Scope"


# Parameters, loop indices and the constants of a loop.
Scope = Mapping[str, TypedExpr | Argument]


class Position(NamedTuple):
    """The kind of place that an expression stands in, and what is allowed there."""

    name: str
    variables: bool = True
    did: bool = False
    temporal: bool = False
    modal: bool = False
    is_dead: bool = False  # A constant has decided against this operand, as in `i > 1 & open[i - 1]`.

    def dead(self) -> "Position":
        return self._replace(is_dead=True)

    def enter(self, inner: "Position") -> "Position":
        return inner.dead() if self.is_dead else inner


CONSTANT = Position("a constant", variables=False)
INDEX = Position("an index", variables=False)
PRE = Position("a `pre`")
POST = Position("an action's effect")
RULE = Position("a rule", did=True)
ASSUME = Position("an assumption", temporal=True)
WANTS = Position("a `wants`", temporal=True)
EQUILIBRIUM = Position("the formula of an equilibrium", temporal=True)
GOAL = Position("a goal", temporal=True, modal=True)
CHECK = Position("a check", modal=True)


@cache
def index_in(place: Position) -> Position:
    """Where an index stands that may vary, if anything in `place` may."""
    return place.enter(INDEX._replace(variables=place.variables, did=place.did))
