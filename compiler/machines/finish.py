"""From a draft to the runtime's `Machine`."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from ...runtime.machine import Edge, Machine, Offer, Share, State
from ..base.context import current
from ..certify.certifier import Claim
from ..logic.bdd import Bdd, Manager, meets
from ..model.ir import WAIT
from ..solve.merging import merged
from .acceptance import Draft, DraftState
from .guards.writer import GuardWriter
from .observers import Observer
from .outputs import Output

MOST_UNFOLDED = 64
_MOST_STATES_TO_CATCH_UP = 12
_DIGITS = 6

# A state's edges: each target, the views that must take it, those that may, and its own reward.
_Bounds = list[tuple[int, Bdd, Bdd, int | None]]


class _Borders(NamedTuple):
    """The guards so far into and out of each state. Those that keep apart need no narrowing later."""

    entering: list[Bdd]
    leaving: list[Bdd]


def finish(claim: Claim, observer: Observer, draft: Draft) -> Machine:
    """Raises `MachineSizeError` if its guards would be too large."""
    manager, kind = observer.manager, claim.kind
    rows = _merged(manager, [_fixed(manager, state) for state in draft.states]) if draft.is_unfolded else ()
    is_unfolded = 0 < len(rows) <= MOST_UNFOLDED + (not _is_entered(rows, len(rows) - 1))
    is_unfolded &= (
        sum(views.node_count() for row in rows for views, _ in row.edges)
        <= current().effort.unfolded_edge_nodes
    )
    if not is_unfolded:
        rows = _merged(manager, draft.states)
    writer = GuardWriter(claim, observer.view)
    leaving = [manager.any_of(v for v, target in row.edges if target != n) for n, row in enumerate(rows)]
    is_clocked = any(meets(row.views, views) for row, views in zip(rows, leaving, strict=True))

    def reward(source: int, target: int) -> int | None:
        is_undone = rows[source].accepting and not (rows[target].accepting or rows[target].failed)
        return -1 if is_undone and kind == "finishing" else None

    used = [n for n in range(len(rows)) if _is_entered(rows, n)]
    catches_up = kind != "ongoing" and not is_clocked and len(used) <= _MOST_STATES_TO_CATCH_UP
    borders = None if is_clocked or catches_up else _Borders([manager.false] * len(rows), leaving)
    bounds: list[_Bounds] = [
        [
            (target, needed, wide, -1 if refunds else reward(n, target))
            for target, needed, wide, refunds in _bounds(manager, writer, n, rows, is_clocked, borders)
        ]
        for n in range(len(rows))
    ]
    # Narrowing a guard to where its target stays only lets its source stay more often, so one pass is enough.
    stays = [manager.true if is_clocked else ~manager.any_of(edge[2] for edge in edges) for edges in bounds]
    used.sort(key=lambda n: (n > 0, rows[n].failed, rows[n].accepting and kind == "finishing"))
    number = {old: new for new, old in enumerate(used)}

    progress = {} if is_unfolded else _progress(writer, {n: rows[n] for n in used})

    def state(n: int) -> State:
        edges = [
            Edge(writer.guard(needed, wide & stays[t]), number[t], reward=pays)
            for t, needed, wide, pays in bounds[n]
        ]
        edges.sort(key=lambda edge: edge.target)
        if catches_up:
            for target, views in _shortcuts(n, rows, bounds, stays).items():
                if guard := writer.short_guard(views):
                    edges.append(Edge(guard, number[target], "several", reward(n, target)))
        said = (
            _unfolded(rows[n].output)
            if is_unfolded
            else _guarded(writer, rows[n], progress.get(n), is_joint=observer.is_joint)
        )
        return evolve(said, accepting=rows[n].accepting, failed=rows[n].failed, edges=edges)

    written = [state(n) for n in used]
    return Machine(
        observer.name,
        kind,
        {block.name: block.values for block in observer.view},
        written,
        clocked=is_clocked,
        conditions=writer.conditions,
        members=tuple(player.name for player in observer.members) if observer.is_joint else (),
    )


def _is_entered(rows: Sequence[DraftState], number: int) -> bool:
    return not rows[number].failed or rows[number].views.satisfiable()


def _fixed(manager: Manager, state: DraftState) -> DraftState:
    """The same, with an output that reads no view."""
    actions, progress = state.output.at(state.views if state.views.satisfiable() else manager.true)
    levels = None if progress is None else ((progress, manager.true),)
    return evolve(state, output=Output(tuple((action, manager.true) for action in actions), levels))


def _merged(manager: Manager, states: Sequence[DraftState]) -> Sequence[DraftState]:
    def label(state: DraftState) -> Hashable:
        return state.output, state.accepting, state.failed, state.refunded

    samples = {label(state): state for state in states}
    classes = merged(manager, [(label(state), state.edges) for state in states])
    arrivals = [manager.false] * len(classes)
    for _, edges in classes:
        for views, target in edges:
            arrivals[target] |= views
    return [
        evolve(samples[name], views=views, edges=edges)
        for (name, edges), views in zip(classes, arrivals, strict=True)
    ]


def _unfolded(output: Output) -> State:
    actions = [action for action, _ in output.offers]
    return State(
        actions[0] if actions else "",
        offers=[Offer(action) for action in actions] if len(actions) > 1 else (),
        progress=round(output.levels[0][0], _DIGITS) if output.levels else None,
    )


def _progress(writer: GuardWriter, rows: Mapping[int, DraftState]) -> dict[int, float | Sequence[Share]]:
    measured = {n: (row.output.levels, row.views) for n, row in rows.items() if row.output.levels is not None}
    return dict(zip(measured, writer.progress(list(measured.values())), strict=True))


def _guarded(
    writer: GuardWriter, row: DraftState, progress: float | Sequence[Share] | None, *, is_joint: bool
) -> State:
    """A joint machine may ask for nothing on some views, which guards cannot say. So it never asks."""
    views = row.views
    listed = (
        [] if is_joint else [(action, where) for action, where in row.output.offers if meets(where, views)]
    )
    # The runtime offers `wait` when nothing else is.
    if (
        listed
        and listed[-1][0] == WAIT
        and not any(meets(where, listed[-1][1] & views) for _, where in listed[:-1])
    ):
        listed.pop()
    offers = [Offer(action, writer.guard(where & views, where | ~views)) for action, where in listed]
    return State("", offers=offers or [Offer(WAIT)] * (not is_joint), progress=progress)


def _bounds(
    manager: Manager,
    writer: GuardWriter,
    state: int,
    rows: Sequence[DraftState],
    is_clocked: bool,
    borders: _Borders | None,
) -> Iterator[tuple[int, Bdd, Bdd, bool]]:
    """Failure is widened first, since its cause should read plainly."""
    row = rows[state]
    taken = manager.any_of(views for views, _ in row.edges) | (manager.false if is_clocked else row.views)
    for views, target in sorted(row.edges, key=lambda edge: not rows[edge[1]].failed):
        is_undone = row.refunded and not (rows[target].accepting or rows[target].failed)
        refunded = views & row.refunded if row.refunded and is_undone else manager.false
        for piece, refunds in ((views & ~refunded, False), (refunded, True)):
            if target != state and piece.satisfiable():
                barred = taken | borders.entering[state] | borders.leaving[target] if borders else taken
                wide = writer.widened(piece, piece | ~barred)
                if borders:
                    borders.entering[target] |= wide
                    borders.leaving[state] |= wide
                taken |= wide
                yield target, piece, wide, refunds


def _shortcuts(
    state: int, rows: Sequence[DraftState], bounds: Sequence[_Bounds], stays: Sequence[Bdd]
) -> dict[int, Bdd]:
    """Where a view would lead in several edges, if it were read again and again.

    The task never shows such a view, but a labelling function may report two events in one tick.
    """
    found: dict[int, Bdd] = {}
    pending = [(target, wide & ~stays[target], {state, target}) for target, _, wide, _ in bounds[state]]
    while pending:
        here, views, visited = pending.pop()
        for target, _, wide, _ in bounds[here]:
            if target not in visited and not rows[target].failed and meets(views, wide):
                arrived = views & wide & stays[target]
                found[target] = found.get(target, arrived) | arrived
                pending.append((target, views & wide & ~stays[target], visited | {target}))
    return dict(sorted(found.items()))
