"""`Bounds`: what is known of the states in which a formula is true."""

from attrs import frozen

from ...logic.bdd import Bdd


@frozen
class Bounds:
    """It is true in `lower`, and false outside `upper`. Both lie within the states that count."""

    lower: Bdd
    upper: Bdd

    @property
    def open(self) -> Bdd:
        return self.upper & ~self.lower

    def negated(self, universe: Bdd) -> "Bounds":
        return Bounds(universe & ~self.upper, universe & ~self.lower)

    def tightened(self, other: "Bounds") -> "Bounds":
        return Bounds(self.lower | other.lower, self.upper & other.upper)


def exactly(states: Bdd) -> Bounds:
    return Bounds(states, states)
