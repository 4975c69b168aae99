"""The order of the variables, and relations in one piece."""

from attrs import evolve
from support.places import ROOT
from teamc.compiler.base.context import current
from teamc.compiler.base.effort import Effort
from teamc.compiler.game import order, relation
from teamc.compiler.game.game import encode
from teamc.compiler.loading import load, loads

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
