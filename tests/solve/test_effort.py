"""Searches are bounded by the work that they do, and say which bound ended them."""

from random import Random

import pytest
from support.compiling import build, decide
from support.places import ROOT
from support.random_tasks import random_task
from teamc.compiler.base.context import Context
from teamc.compiler.base.effort import Effort
from teamc.compiler.game.game import encode
from teamc.compiler.loading import loads
from teamc.compiler.logic.ltl.translate import translate
from teamc.compiler.solve.search import Search
from teamc.compiler.solve.symbolic.arena import arena_for

FLIPS = """
agents a, b
props p, q
action flip_p by a { post p := !p }
action flip_q by b { post q := !q }
a, b sees p, q
goal: G F (p & q) & G F (!p & !q)
"""
RESCUE = """
agents drone, medic
props spotted
var victim: 1..2 = unknown
var over, radio, at: 0..2 = 0
for i in 1..2 {
  action fly[i] by drone { post over := i }
  action call[i] by drone { pre radio == 0  post radio := i }
  action walk[i] by medic { pre at == 0  post at := i }
}
rule { post spotted := over == victim }
drone sees spotted
medic sees radio
goal: F at == victim
"""
# The walker must count to three, and sees nothing.
COUNTING = """
timing lockstep
agents walker
var time: 0..4 = 0
props won, lost
action jump by walker {}
rule { when time < 4  post time := time + 1 }
rule { when did(walker, jump) & time == 3  post won }
rule { when did(walker, jump) & time < 3  post lost }
goal: F won & G !lost
"""


COOP = (ROOT / "stdlib" / "tasks" / "coop.team").read_text(encoding="utf-8")
ECHOES = "props echo[1..25]\nfor i in 1..25 { rule { post echo[i] := visiting[1] } }\nmover[1] sees echo"


def test_unused_variables_change_no_machine():
    def shapes(text):
        return [(len(machine.states), machine.clocked) for machine in build(text).machines.values()]

    assert shapes(FLIPS + "props unused[1..25]") == shapes(FLIPS)


def test_variables_that_are_seen_and_change_do_not_stop_the_search_for_less_memory():
    def memories(text, **bounds):
        with Context(Effort(**bounds)).entered():
            task = loads(text)
            (goal,) = task.queries
            arena = arena_for(encode(task), goal.team, translate(goal.formula))
            strategy = next(iter(Search(arena, 4, for_machines=True)))
            return sum(len(rule.memories) for rule in strategy.rules.values())

    assert memories(COOP + ECHOES) == memories(COOP) == 0 < memories(COOP, polishing_nodes=1)


@pytest.mark.parametrize("padding", ["", "agents idle[1..3]", "agents idle[1..3]\nidle sees spotted"])
def test_idle_agents_do_not_stop_the_search_for_signals(padding):
    assert decide(RESCUE + padding).verdict == "holds"


def undecided(text, goal, max_memory, **bounds):
    with Context(Effort(**bounds)).entered():
        result = decide(text, goal, max_memory=max_memory)
    assert result.verdict == "unknown"
    return result.reason


@pytest.mark.parametrize("goal", ["goal", "check"])
def test_rounds_that_run_out_blame_the_effort(goal):
    text = RESCUE + "check: <<drone, medic>> F at == victim"
    rounds = ("first_memoryless_rounds", "memoryless_rounds", "memory_rounds", "signalling_rounds")
    reason = undecided(text, goal, 4, **dict.fromkeys(rounds, 1))
    assert "in 1 tries (--effort)" in reason
    assert "--max-memory" not in reason


def test_memory_is_blamed_only_when_all_smaller_strategies_lose():
    reason = undecided(RESCUE, "goal", 1, signalling_rounds=1)
    assert "(--max-memory)" in reason
    assert "--effort" not in reason


def test_a_proof_that_was_cut_short_is_named():
    assert decide(COUNTING, max_memory=1).verdict == "holds"
    reason = undecided(COUNTING, "goal", 1, pooled_beliefs=2, projected_beliefs=1)
    assert "stopped at 2 beliefs (--effort)" in reason


def test_more_effort_raises_bounds_but_moves_no_switch_between_methods():
    usual, more = Effort(), Effort().scaled(10)
    assert more.memory_rounds == 10 * usual.memory_rounds
    assert (more.wide_bits, more.cluster_nodes) == (usual.wide_bits, usual.cluster_nodes)


@pytest.mark.parametrize("seed", range(40))
def test_the_least_effort_never_gives_another_verdict(seed):
    text = random_task(Random(seed), agents=2 + seed % 2)
    with Context(Effort().scaled(1e-12)).entered():
        verdict = decide(text, max_memory=1).verdict
    usual = decide(text, max_memory=1).verdict
    assert verdict == usual or "unknown" in (verdict, usual)
