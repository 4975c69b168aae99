"""Guesses at the reachable states. `test_certifier` holds the verdicts on them against brute force."""

from random import Random

import pytest
from oracle.builds import checked
from oracle.game import Game
from oracle.guarantees import COMPLETE
from oracle.runs import goes_unpaid
from support.compiling import NARROW, build, verify, working_at
from support.hand_machines import DONE, on
from support.random_tasks import random_task
from teamc.compiler.base.effort import Effort
from teamc.compiler.certify import invariants
from teamc.compiler.game.game import encode
from teamc.compiler.loading import loads
from teamc.compiler.logic.bdd import within
from teamc.runtime import Machine, State

STATION = """agents r[1..3]  props charged[1..3]  var station: 0..3 = 0
    for i in 1..3 {
      action enter[i]  by r[i] { pre station == 0  post station := i }
      action charge[i] by r[i] { pre station == i & !charged[i]  post charged[i] }
      action leave[i]  by r[i] { pre station == i  post station := 0 }
    }
    goal: F all(i in 1..3: charged[i])"""


@pytest.mark.parametrize("steps", [0, 3])
def test_a_guess_holds_every_reachable_state(steps, monkeypatch):
    monkeypatch.setattr(invariants, "_CLOSING_STEPS", steps)
    wider = 0
    for seed in range(60):
        with working_at(NARROW):
            system = encode(loads(random_task(Random(seed), variables=3))).system
            views = [[block] for block in system.state]
            states, is_guess = invariants.invariant(system, system.manager.true, views, system)
            assert within(system.reachable, states) if is_guess else states == system.reachable
            wider += states != system.reachable
    assert wider


@pytest.mark.parametrize("goal", ["F y == 2", "F y == 2 & G x == y"], ids=["unpaid", "lost"])
def test_what_goes_wrong_only_in_unreachable_states_does_not_count(goal):
    text = f"""agents a, b  var x: 0..2 = 0  var y: 0..2 = 0  b sees y
        action go by a {{ post x := min(x + 1, 2), y := min(y + 1, 2) }}  goal: {goal}"""
    machines = {
        "a": Machine(
            "a", "finishing", {"x": range(3)}, [State("go", edges=[on(1, x=2)]), State("go", accepting=True)]
        ),
        "b": Machine("b", "finishing", {"y": range(3)}, [State(edges=[on(1, y=2)]), DONE]),
    }
    assert COMPLETE in verify(text, machines, effort=NARROW).certified


def test_an_unpaid_run_is_found_without_the_exact_states():
    result = build(STATION, effort=Effort(machines_before_guessing=1, nodes_before_guessing=1))
    assert goes_unpaid(Game(STATION), result.machines, result.certificate.unpaid)


def test_a_large_team_takes_turns_by_watching_the_station():
    text = """agents r[1..3]  props at[1..3], charged[1..3]
        for i in 1..3 {
          action enter[i]  by r[i] { pre !any(j in 1..3: at[j])  post at[i] }
          action charge[i] by r[i] { pre at[i] & !charged[i]  post charged[i] }
          action leave[i]  by r[i] { pre at[i]  post !at[i] }
        }
        goal: F all(i in 1..3: charged[i]) & G count(i in 1..3: at[i]) <= 1"""
    result = build(text, effort=Effort(agents_studied_alone=2, machines_before_guessing=1, large_machine=1))
    assert checked(text, result) and result.certificate.unpaid
