"""From a draft to the runtime's `Machine`."""

from collections.abc import Sequence

from ...runtime.machine import Edge, Kind, Machine, State
from ..certify.tables import Row
from ..logic.bdd import Bdd, Manager, meets
from ..solve.merging import merged
from .acceptance import Draft
from .guards import GuardWriter
from .observers import Observer

_MOST_STATES_TO_CATCH_UP = 12

# A state's edges, each with the views that must take it and those that may.
_Bounds = list[tuple[int, Bdd, Bdd]]


def finish(observer: Observer, kind: Kind, draft: Draft, most_terms: int) -> Machine:
    manager = observer.manager
    states = merged(manager, [((row.action, row.accepting, row.failed), row.edges) for row in draft.rows])
    rows = [Row(action, edges, accepting, failed) for (action, accepting, failed), edges in states]
    writer = GuardWriter(manager, observer.view, most_terms)
    arrivals = [manager.false] * len(rows)
    for row in rows:
        for views, target in row.edges:
            arrivals[target] |= views
    leaving = [manager.any_of(v for v, target in row.edges if target != n) for n, row in enumerate(rows)]
    is_clocked = any(map(meets, arrivals, leaving))
    bounds = [
        _bounds(manager, writer, n, rows, manager.false if is_clocked else arrivals[n])
        for n in range(len(rows))
    ]
    # Narrowing a guard to where its target stays only lets its source stay more often, so one pass is enough.
    stays = [manager.true if is_clocked else ~manager.any_of(wide for *_, wide in edges) for edges in bounds]
    used = [n for n, row in enumerate(rows) if not row.failed or arrivals[n].satisfiable()]
    used.sort(key=lambda n: (n > 0, rows[n].failed, rows[n].accepting and kind == "finishing"))
    number = {old: new for new, old in enumerate(used)}

    def state(n: int) -> State:
        edges = [Edge(writer.guard(needed, wide & stays[t]), number[t]) for t, needed, wide in bounds[n]]
        edges.sort(key=lambda edge: edge.target)
        if kind != "ongoing" and not is_clocked and len(used) <= _MOST_STATES_TO_CATCH_UP:
            for target, views in _shortcuts(n, rows, bounds, stays).items():
                if guard := writer.short_guard(views):
                    edges.append(Edge(guard, number[target], "several"))
        return State(rows[n].action, rows[n].accepting, rows[n].failed, edges)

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


def _bounds(manager: Manager, writer: GuardWriter, state: int, rows: Sequence[Row], staying: Bdd) -> _Bounds:
    """Failure is widened first, since its cause should read plainly."""
    edges = rows[state].edges
    taken = staying | manager.any_of(views for views, _ in edges)
    bounds: _Bounds = []
    for views, target in sorted(edges, key=lambda edge: not rows[edge[1]].failed):
        if target != state:
            wide = writer.widened(views, views | ~taken)
            bounds.append((target, views, wide))
            taken |= wide
    return bounds


def _shortcuts(
    state: int, rows: Sequence[Row], bounds: Sequence[_Bounds], stays: Sequence[Bdd]
) -> dict[int, Bdd]:
    """Where a view would lead in several edges, if it were read again and again.

    The task never shows such a view, but a labelling function may report two events in one tick.
    """
    found: dict[int, Bdd] = {}
    pending = [(target, wide & ~stays[target], {state, target}) for target, _, wide in bounds[state]]
    while pending:
        here, views, visited = pending.pop()
        for target, _, wide in bounds[here]:
            if target not in visited and not rows[target].failed and meets(views, wide):
                arrived = views & wide & stays[target]
                found[target] = found.get(target, arrived) | arrived
                pending.append((target, views & wide & ~stays[target], visited | {target}))
    return dict(sorted(found.items()))
