"""Verdicts on random tasks, against brute force."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from oracle.controllers import find_controllers
from oracle.full_view import wins_with_full_view
from oracle.game import Game
from oracle.graphs import explore, has_cycle
from oracle.verdicts import allowed_verdicts
from support.compiling import LEAST, case, decide
from support.random_tasks import KINDS, mazes, random_task, shrink, tasks

both_timings = pytest.mark.parametrize("lockstep", [False, True], ids=["async", "lockstep"])


def assert_verdict(text, allowed, **settings):
    """With the least effort it may also be `unknown`."""
    assert decide(text, **settings).verdict in allowed
    assert decide(text, effort=LEAST, **settings).verdict in {*allowed, "unknown"}


@both_timings
@pytest.mark.parametrize("kind", KINDS)
def test_random_tasks(kind, lockstep):
    @given(tasks(kind=kind, lockstep=lockstep, variables=3))
    @settings(max_examples=30)
    def agrees(text):
        assert_verdict(text, allowed_verdicts(Game(text)))

    agrees()


@given(mazes(memoryless=True))
@settings(max_examples=60)
def test_without_memory_the_verdict_is_exact(text):
    assert_verdict(text, {"fails" if find_controllers(Game(text)) is None else "holds"})


@given(mazes(memoryless=False))
@settings(max_examples=60)
def test_with_memory_no_strategy_is_missed_or_invented(text):
    assert_verdict(text, allowed_verdicts(Game(text), tries=300), max_memory=2)


@given(tasks(memoryless=False) | mazes(memoryless=False))
@settings(max_examples=60)
def test_with_perfect_information_the_verdict_is_exact(text):
    expected = "holds" if wins_with_full_view(Game(text)) else "fails"
    assert_verdict(text, {expected}, perfect_information=True)


@pytest.mark.parametrize(
    ("name", "goal", "with_full_view", "without_memory", "with_memory"),
    [
        ("buttons", "goal", True, True, True),
        ("bridge_blind", "goal", True, False, False),
        ("lift", "goal", False, False, False),
        ("lift_lockstep", "goal", True, True, True),
        ("recall", "goal", True, False, True),
        ("serve", "fairly", True, True, True),
        ("serve", "settled", False, False, False),
        ("shelf", "both", False, False, False),
        ("shells", "alone", True, False, False),
    ],
)
def test_the_oracle_on_known_cases(name, goal, with_full_view, without_memory, with_memory):
    game = Game(case(name), goal)
    assert wins_with_full_view(game) == with_full_view
    assert (find_controllers(game) is not None) == without_memory
    assert (find_controllers(game, 2) is not None) == with_memory


def test_random_tasks_are_a_fair_mix():
    def outcome(text):
        if decide(text).verdict != "holds":
            return "lost"
        game = Game(text)
        waiting = explore(game.starts, lambda position: game.steps(position, game.moves(position[0])[0]))
        return "won by work" if has_cycle(waiting, game.is_loss, game.goal_marks) else "won by waiting"

    outcomes = Counter(outcome(random_task(Random(seed))) for seed in range(100))
    assert min(outcomes["lost"], outcomes["won by work"]) >= 25


def test_shrinking_keeps_only_what_matters():
    def is_lost(text):
        return "goal:" in text and decide(text).verdict == "fails"

    text = "agents a\nprops p\nprops q\naction go by a { pre !p  post p }\ngoal: F p & F q\n"
    assert shrink(text, is_lost) == "props p\ngoal: F p\n"


@pytest.mark.parametrize(
    "term", ["count(i in 1..2: on[i] & !off) <= 1", "(if on[1] then 1 else 2) == (if on[2] then 2 else 1)"]
)
@pytest.mark.parametrize("goal", ["G F off -> G F ({})", "F G ({}) & G F on[1] & G F on[2]"])
def test_numbers_made_of_conditions_in_a_goal_with_a_premise(goal, term):
    text = f"""
    agents hand
    props on[1..2], off
    for i in 1..2 {{ action flip[i] by hand {{ post on[i] := !on[i] }} }}
    rule {{ post off }}
    hand sees everything
    goal: {goal.format(term)}
    """
    assert_verdict(text, allowed_verdicts(Game(text)))
