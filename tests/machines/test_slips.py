"""A slip does not stop progress from rising."""

from support.compiling import build

TWO_WAYS = """
agents a  var at: {start, l1, l2, l3, mid, end} = start
action short by a { pre at == start post chance { 0.5: at := mid } }
action long0 by a { pre at == start post at := l1 }
action long1 by a { pre at == l1 post chance { 0.8: at := l2 } }
action long2 by a { pre at == l2 post chance { 0.8: at := l3  0.2: at := start } }
action long3 by a { pre at == l3 post chance { 0.8: at := mid  0.2: at := l1 } }
action fin by a { pre at == mid post at := end }
goal: F at == end
"""


def test_each_step_of_the_long_way_is_progress():
    machine = build(TWO_WAYS).machines["a"]
    state, found = machine.initial, []
    for at in ("start", "l1", "l2", "l3", "mid", "end"):
        state, _ = machine.step(state, {"at": at})
        found.append(machine.progress(state, {"at": at}))
    assert found == sorted(set(found))
