"""Deterministic automata for goals, kept as separate parts that read the same run.

`G !crash & (G F order -> G F dish)` has three parts, and accepts on
`Inf(0) & (Fin(1) | Inf(2))`. Their product is never built.
"""

from attrs import frozen

from ..expr import Expr


@frozen
class MarkedEdge:
    guard: Expr
    target: int
    marked: bool


@frozen
class Part:
    """`edges[q]` leave state `q`, and exactly one of their guards holds. It starts in state 0.

    A state from which every run is marked infinitely often, or only finitely often, is a sink:
    it has one edge, to itself. There is at most one sink of each kind.
    """

    edges: tuple[tuple[MarkedEdge, ...], ...]

    def sink(self, marked: bool) -> int | None:
        for state, edges in enumerate(self.edges):
            if all(edge.target == state and edge.marked == marked for edge in edges):
                return state
        return None


@frozen
class Inf:
    """The part with this index takes marked edges infinitely often."""

    mark: int


@frozen
class Fin:
    """The part with this index takes marked edges only finitely often."""

    mark: int


@frozen(cache_hash=True)
class Both:
    """Every member holds; with none, this is true."""

    members: tuple["Acceptance", ...]


@frozen(cache_hash=True)
class Either:
    """Some member holds; with none, this is false."""

    members: tuple["Acceptance", ...]


Acceptance = Inf | Fin | Both | Either


@frozen
class Monitor:
    """Accepts exactly the runs that satisfy one LTL formula. It reads position 0 first."""

    parts: tuple[Part, ...]
    acceptance: Acceptance
