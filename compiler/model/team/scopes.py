"""What an expression may name and use, which depends on where it stands."""

from collections.abc import Mapping
from typing import NamedTuple

from ...syntax import team_tree as tree
from .terms import Term


class Argument(NamedTuple):
    """What a `def` was given. It is expanded where the parameter stands, so it may be any name."""

    expression: tree.Expression
    scope: "Scope"


# Parameters, loop indices and the constants of a loop.
Scope = Mapping[str, Term | Argument]


class Place(NamedTuple):
    """The kind of place that an expression stands in, and what is allowed there."""

    name: str
    variables: bool = True
    did: bool = False
    temporal: bool = False
    modal: bool = False
    is_dead: bool = False  # A constant has decided against this operand, as in `i > 1 & open[i - 1]`.

    def dead(self) -> "Place":
        return self._replace(is_dead=True)

    def enter(self, inner: "Place") -> "Place":
        return inner.dead() if self.is_dead else inner


CONSTANT = Place("a constant", variables=False)
INDEX = Place("an index", variables=False)
PRE = Place("a `pre`")
POST = Place("an action's effect")
RULE = Place("a rule", did=True)
WANTS = Place("a `wants`", temporal=True)
EQUILIBRIUM = Place("the formula of an equilibrium", temporal=True)
GOAL = Place("a goal", temporal=True, modal=True)
CHECK = Place("a check", modal=True)
