"""Decides where a quotient accepts, where it takes pay back, and where it fails."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache, partial

from attrs import evolve, frozen

from ...runtime.digraphs import reaching
from ..certify.tables import Offers
from ..game.block import Edges
from ..logic.bdd import Bdd, meets
from ..solve.symbolic.beliefs import explore
from .allowed_runs import AllowedRuns
from .observers import Observer
from .outputs import Output, asking, resting_action, working
from .quotient import QuotientState


class Undoing(Enum):
    """What happens to a paid observer that finds its work undone, when that was not asked for."""

    EXCUSED = auto()  # It gives its pay back, unless the fault may be another's.
    REFUNDED = auto()  # It gives its pay back.
    FAILS = auto()


@frozen
class DraftState:
    output: Output
    views: Bdd  # Those that lead here.
    edges: Edges  # No other view can occur.
    accepting: bool = False
    failed: bool = False
    refunded: Bdd | None = None  # The views on which it takes a lap back.


@frozen
class Draft:
    """State 0 is before the first view."""

    states: tuple[DraftState, ...]
    is_unfolded: bool  # Whether all the views that lead to a state get one output.


def draft(
    runs: AllowedRuns,
    observer: Observer,
    nodes: Sequence[QuotientState],
    output: Output,
    done: Bdd,
    undoing: Undoing,
) -> tuple[DraftState, ...]:
    """`done` are the local states in which the observer's part is done: for good, or for this lap."""
    manager, kind = observer.manager, runs.offering.arena.goal.kind
    idle = [
        name for each in observer.members for name in runs.offering.arena.game.task.idle_actions[each.name]
    ]
    busy = working(output.offers, idle, manager)
    is_done = [meets(node.states, done) for node in nodes]
    undone = _Undone(runs, observer, nodes, is_done, busy)
    given = cache(partial(output.given, cube=observer.new))

    def expand(state: tuple[int, bool]) -> Iterator[tuple[Bdd, tuple[int, bool]]]:
        number, is_paid = state
        for views, target in nodes[number].edges:
            kept = manager.false
            if is_paid and not is_done[target] and kind == "finishing":
                kept = (
                    views
                    if target == number
                    else views & undone.excused(number)
                    if undoing is Undoing.EXCUSED
                    else kept
                )
            elif is_paid and not is_done[target] and undoing is Undoing.FAILS:
                views &= ~undone.unasked(number)
            pieces = ((kept, True), (views & ~kept, is_done[target]))
            yield from ((piece, (target, pays)) for piece, pays in pieces if piece.satisfiable())

    graph = explore(expand((0, False)), expand, 2 * len(nodes))
    assert graph
    failed = len(graph.edges)

    def state(number: int, is_paid: bool, edges: Edges) -> DraftState:
        node = nodes[number]
        unexpected = node.possible & ~manager.any_of(views for views, _ in edges)
        edges = (*edges, (unexpected, failed)) if unexpected.satisfiable() else edges
        said = given(node.memory)
        if is_paid and kind == "finishing":
            said = evolve(said, levels=((1.0, manager.true),))
        refunded = (
            undone.unasked(number) if is_paid and kind == "ongoing" and undoing is not Undoing.FAILS else None
        )
        return DraftState(
            said,
            node.views,
            edges,
            is_paid,
            refunded=refunded if refunded and refunded.satisfiable() else None,
        )

    states = [state(*node, edges) for node, edges in zip(graph.nodes, graph.edges[1:], strict=True)]
    firsts = [states[target - 1] for _, target in graph.edges[0]]
    if kind == "finishing":
        has_work = any(meets(nodes[number].states, busy) for number, _ in graph.nodes)
        starts_paid = not has_work and all(each.accepting for each in firsts)
    else:
        starts_paid = kind == "safety" or any(each.accepting for each in firsts)
    resting = asking(manager, resting_action(runs.offering.arena.game.task, observer))
    nothing = DraftState(Output(resting, output.levels and ()), manager.false, ())
    # Sharing a later state's output lets the two be merged.
    like = next((each for each in firsts if each.accepting == starts_paid), nothing)
    before = evolve(like, edges=graph.edges[0], accepting=starts_paid)
    if like.refunded and any(meets(views, like.refunded) for views, _ in before.edges):
        before = evolve(before, refunded=None)  # The first view undoes nothing.
    return (before, *states, evolve(nothing, failed=True))


def failing_at_lost_starts(states: Sequence[DraftState], starts: Bdd) -> tuple[DraftState, ...]:
    """A draft takes no notice of a first view that begins no allowed run."""
    before, *later = states
    for views, _ in before.edges:
        starts &= ~views
    edges = (*before.edges, (starts, len(later))) if starts.satisfiable() else before.edges
    return (evolve(before, edges=edges), *later)


def resting_once_paid(states: Sequence[DraftState], waiting: Offers) -> tuple[DraftState, ...]:
    """An agent that cannot see the goal may be offered work for ever, when once was enough."""
    return tuple(
        evolve(state, output=evolve(state.output, offers=waiting)) if state.accepting else state
        for state in states
    )


class _Undone:
    """Whose fault it is when a paid observer's work is undone. Most never ask, so all is found on demand."""

    def __init__(
        self,
        runs: AllowedRuns,
        observer: Observer,
        nodes: Sequence[QuotientState],
        is_done: Sequence[bool],
        busy: Bdd,
    ) -> None:
        self._observer, self._nodes, self._is_done, self._busy = observer, nodes, is_done, busy
        self._followed = cache(lambda: runs.followed(observer))
        self._excused = cache(lambda: runs.excused(observer))
        self._laps_again = cache(self._find_laps)

    def excused(self, number: int) -> Bdd:
        return self._observer.next_views(self._nodes[number].states, self._excused())

    def unasked(self, number: int) -> Bdd:
        """The views on which it, or a teammate, has undone a lap in order to earn another."""
        node, manager = self._nodes[number], self._observer.manager
        leaving = manager.any_of(views for views, target in node.edges if not self._is_done[target])
        if not leaving.satisfiable():
            return leaving
        followed = self._observer.next_views(node.states, self._followed())
        if not self._laps_again():
            return leaving
        if meets(node.states, self._busy) or not meets(followed, node.views):  # It was not meant to last.
            return manager.false
        return leaving & ~followed & ~(self.excused(number) if meets(leaving, followed) else followed)

    def _find_laps(self) -> bool:
        """Whether an observer that takes its offers can ever leave acceptance."""
        steps = [(0, target) for _, target in self._nodes[0].edges]
        for source, node in enumerate(self._nodes):
            followed = self._observer.next_views(node.states, self._followed())
            steps += [(source, target) for views, target in node.edges if meets(views, followed)]
        is_done = self._is_done
        return 0 in reaching(
            steps, (source for source, target in steps if is_done[source] and not is_done[target])
        )
