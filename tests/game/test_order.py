"""The order of the variables, and relations in one piece."""

import pytest
from attrs import evolve
from support.places import ROOT
from teamc.compiler.base.budget import LimitError, time_limit
from teamc.compiler.base.context import current
from teamc.compiler.base.effort import Effort
from teamc.compiler.game import order, relation
from teamc.compiler.game.game import encode
from teamc.compiler.game.goal_product import memory, watch
from teamc.compiler.game.laps import lap_places
from teamc.compiler.loading import load, loads
from teamc.compiler.logic import bdd
from teamc.compiler.logic.ltl.translate import translate

NIM = """timing lockstep
agents a, b
var heap[1..8]: 0..20 = 20
for i in 1..8 {
  for k in 1..3 { action take[i, k] by a, b { pre heap[i] >= k  post heap[i] := heap[i] - k } }
}
goal: F all(i in 1..8: heap[i] == 0)
"""


def test_an_action_lies_before_the_variables_that_it_selects_among():
    game = encode(loads(NIM))
    assert all(player.enabled.diagram.node_count() < 500 for player in game.players.values())


def test_a_waiter_and_its_tray_lie_before_all_the_tables():
    game = encode(load(ROOT / "benchmarks" / "tasks" / "kitchen.team", defines={"N": 8}))
    tables = [block.now[0] for name, block in game.blocks.items() if name.startswith(("ordered", "cooked"))]
    assert max(game.blocks["tray"].now + game.blocks["environment chooses"].now) < min(tables)


def test_a_ring_is_no_star():
    ring = [{(node + step) % 40 for step in range(-3, 4)} for node in range(40)]
    for node in range(0, 40, 5):
        ring[node].add((node + 4) % 40)
    assert not order._hubs(ring, [1] * 40)


def test_one_piece_is_the_whole_relation_within_a_condition():
    system = encode(loads(NIM.replace("8", "2").replace("20", "3"))).system
    whole = system.manager.all_of(part.diagram for part in system.conjuncts)
    with evolve(current(), effort=Effort().scaled(1e-12)).resumed():
        pieces = relation.Relation(system.manager, system.conjuncts)
        assert pieces.is_split() and pieces.in_one_piece(system.reachable) is None
    assert pieces.in_one_piece(system.reachable) == whole & system.reachable


def test_a_merge_that_the_end_of_a_turn_interrupts_is_made_again():
    system = encode(loads(NIM.replace("8", "2").replace("20", "3"))).system
    with evolve(current(), effort=Effort(first_cluster_nodes=1, cluster_nodes=10**6)).resumed():
        pieces = relation.Relation(system.manager, system.conjuncts)
        for _ in range(3):
            with pytest.raises(LimitError), time_limit(None, work=1):
                pieces.is_split()
        assert not pieces.is_split()


def test_a_union_that_would_never_finish_can_be_interrupted():
    manager = bdd.manager(large=True)
    with pytest.raises(LimitError, match="work"), time_limit(None, work=20_000):
        manager.any_of_many(manager.variable(bit) & manager.variable(bit + 60) for bit in range(60))


def test_laps_of_one_variable_lie_beside_the_agents_that_make_them():
    text = """agents r[1..10]  var station: 0..10 = 0  goal: all(i in 1..10: G F station == i)
        for i in 1..10 { action enter[i] by r[i] { post station := i } }"""
    game = encode(loads(text))
    _, goal = watch(game.system, game.encoder, translate(game.task.queries[0].formula))
    assert lap_places(game, goal, goal.recurring) == [player.place for player in game.players.values()]
    assert lap_places(game, goal, goal.recurring[:2]) == [max(game.blocks["station"].now)] * 2


def test_a_large_memory_stays_out_of_the_clusters_of_the_game():
    system = encode(loads("agents a  props lit  action flip by a { post lit := !lit }")).system
    wider, (count,) = system.with_blocks([("count", 8, -1)])
    lit = system.state[0].equals(True)
    turns = [(n, (count.at(n) & ~lit) | (count.at((n - 1) % 8) & lit)) for n in range(8)]
    update = memory(count, turns).update
    apart, whole = (wider.restricted([each]).graph for each in (update, update.diagram))
    assert apart.edges.is_split() and not whole.edges.is_split()
    for states in (lit & count.at(7), ~lit & count.below(3)):
        assert apart.after(states) == whole.after(states) and apart.before(states) == whole.before(states)
