"""Lets a machine for a goal's promises accept where a broken premise keeps them from being met.

Under `G !storm -> G (asked -> F granted)`, a machine that pays for each grant is honest. But after a storm,
a team that follows its offers may go unpaid. So the machine also watches for one, and then accepts for good.

No machine can tell that `G F !storm` is broken. It can tell that the whole team has so far done as its
strategy says, and such a run meets the goal. On those runs it never fails, and it accepts wherever they could
go round unpaid. After any other step, it pays for the promises alone.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice

from attrs import evolve, frozen

from ...runtime.digraphs import cycles
from ..base.context import current
from ..certify.tables import Offers
from ..game.block import Edges, now_bits
from ..game.game import Player
from ..game.graph import last
from ..logic.bdd import Bdd, and_exists, meets
from ..solve.merging import merged
from ..solve.strategy import resting_rule
from ..solve.symbolic.arena import Arena
from ..solve.symbolic.beliefs import Beliefs, Node, Successors, explore
from .acceptance import Draft, DraftState
from .allowed_runs import AllowedRuns
from .observers import Observer, observer_for
from .offers.offering import Offering
from .outputs import Output, asking
from .quotient import MachineSizeError, quotient


@frozen(eq=False, repr=False)
class Excuse:
    """One state of an automaton that reads the full view. State 0 is before the first."""

    edges: Edges
    offers: Mapping[Player, Offers] | None = None  # If it excuses the team, what each is then offered.
    is_final: bool = False  # The goal is met, whatever follows.


def broken_premises(arena: Arena) -> Sequence[Excuse]:
    """Excuses the team once the arena's memories, which follow the premises, are bound to win the goal."""
    system, manager, game, premises = arena.system, arena.manager, arena.game, arena.memories
    observer = Observer("", arena.team, arena.team[0].view, premises)
    others = now_bits(each.block for each in arena.goal.memories if each not in premises)
    undecided = system.reachable & ~arena.goal.won.forall(manager.cube(others))
    undecided = last(system.graph.shrinking(undecided, backward=True), undecided)

    def expand(values: Bdd) -> Successors[Bdd]:
        yield ~and_exists(values, undecided, observer.old), manager.false
        for later, views in system.each_of(observer.reading(values & undecided), observer.new_bits):
            yield views.exists(observer.new), observer.unprimed(later)

    graph = _explored(expand(manager.all_of(each.block.at(0) for each in premises)), expand)
    resting = {player: _as_offers(player, resting_rule(game, player)) for player in arena.team}
    is_won = (False, *(not values.satisfiable() for values in graph.nodes))
    return [
        Excuse(edges, resting if final else None, final)
        for edges, final in zip(graph.edges, is_won, strict=True)
    ]


def kept_plan(offering: Offering) -> Sequence[Excuse]:
    """Excuses the team for as long as its views are those of a run that follows the one plan."""
    game, team, manager = offering.arena.game, offering.arena.team, offering.arena.manager
    observer = observer_for(offering, [player.name for player in team])
    runs = AllowedRuns(offering, [observer], None)
    taken = {player: _as_offers(player, offering.first[player.name]) for player in team}
    tests = list(chain.from_iterable(taken.values()))
    # What an action leads to may depend on the state, as when it flips a switch.
    written = (game.blocks[name] for p in team for a in game.task.agent[p.name].actions for name in a.writes)
    later = manager.cube(game.system.next)
    for bit in (game.system.primed(manager.variable(number)) for number in sorted(now_bits(written))):
        tests += [("", and_exists(runs.followed(observer), value, later)) for value in (bit, ~bit)]
    most = current().effort.excusing_states
    cells = list(islice(Output(tuple(tests)).cells(runs.may(observer, runs.states)), most + 1))
    if len(cells) > most:
        raise MachineSizeError
    nodes = quotient(runs, observer, cells, patient=False)
    states: list[tuple[tuple[str, ...] | None, Edges]] = []
    for node in nodes:
        actions = tuple(name for each in taken.values() for name, where in each if meets(where, node.states))
        astray = node.possible & ~manager.any_of(views for views, _ in node.edges)
        states.append((actions or None, (*node.edges, (astray, len(nodes)))))
    classes = merged(manager, [*states, (None, ((manager.true, len(nodes)),))])
    return [
        Excuse(
            edges, {p: asking(manager, a) for p, a in zip(team, actions, strict=True)} if actions else None
        )
        for actions, edges in classes
    ]


def excused(draft: Draft, player: Player, excuses: Sequence[Excuse]) -> Draft:
    """The draft itself, if it needs no excuse."""
    manager, old = player.action.manager, draft.states
    failed = len(old) - 1

    def expand(place: tuple[int, int]) -> Iterator[tuple[Bdd, tuple[int, int]]]:
        excuse, state = excuses[place[0]], place[1]
        own = ((manager.true, failed),) if state == failed else old[state].edges
        for views, target in excuse.edges if state != failed or excuse.offers else ():
            onward = [(views, failed)] if excuses[target].is_final else [(views & v, t) for v, t in own]
            yield from ((some, (target, t)) for some, t in onward if some.satisfiable())

    graph = _explored(expand((0, 0)), expand)
    places = ((0, 0), *graph.nodes)
    unpaid = {n for n, (e, state) in enumerate(places) if excuses[e].offers and not old[state].accepting}
    arcs = [(n, target) for n in sorted(unpaid) for _, target in graph.edges[n] if target in unpaid]
    forgiven = {n for cycle in cycles(arcs) for n, _ in cycle} | {n for n in unpaid if places[n][1] == failed}
    if not forgiven:
        return draft
    arrivals = [manager.false] * len(places)
    for views, target in chain.from_iterable(graph.edges):
        arrivals[target] |= views

    def state(n: int) -> DraftState:
        offers, own = excuses[places[n][0]].offers, old[places[n][1]]
        if offers and own.failed:
            own = evolve(own, output=evolve(own.output, offers=offers[player]), failed=False)
        return evolve(own, views=arrivals[n], edges=graph.edges[n], accepting=own.accepting or n in forgiven)

    states = tuple(map(state, range(len(places))))
    is_fixed = all(views.valid() for e in excuses if e.offers for _, views in e.offers[player])
    return Draft((*states, old[failed]), draft.is_unfolded and is_fixed)


def _as_offers(player: Player, rule: Bdd) -> Offers:
    own = player.action.manager.cube(player.action.now)
    offers = ((str(name), and_exists(rule, player.action.equals(name), own)) for name in player.action.values)
    return tuple(each for each in offers if each[1].satisfiable())


def _explored(start: Successors[Node], expand: Callable[[Node], Successors[Node]]) -> Beliefs[Node]:
    if graph := explore(start, expand, current().effort.excusing_states):
        return graph
    raise MachineSizeError
