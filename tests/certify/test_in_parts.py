"""Certifying in parts accepts nothing that brute force refuses."""

from collections import Counter
from random import Random

import pytest
from attrs import evolve
from oracle.game import Game
from oracle.guarantees import broken_in, is_complete
from oracle.mutations import changed, mutated
from oracle.play import Play
from support.compiling import build
from support.planning import PLANNER, WAREHOUSE, sized
from support.random_tasks import random_task
from teamc.compiler.certify.in_parts import certified_in_parts
from teamc.compiler.loading import loads
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline
from teamc.runtime import Edge, Machine, Offer, State
from teamc.runtime.guards import AtLeast

BOOLEAN = (False, True)
DONE = State(accepting=True)
FAILED = State(failed=True)
TASK = """
    agents a  props p, q, broken  a sees everything
    action get_p by a { post p }
    action get_q by a { pre p  post q }
    action smash by a { post broken }
"""


def is_certified(text, *machines):
    task = loads(text)
    claim = pipeline.claim_of(pipeline.open_game(task, Options()), task.queries[0], Options())
    return certified_in_parts(claim, machines) is not None


def machine(*states, conditions={}):  # noqa: B006
    return Machine(
        "a", "finishing", dict.fromkeys(("p", "q", "broken"), BOOLEAN), states, conditions=conditions
    )


def working(*edges, more=()):
    return State(
        "", edges=edges, offers=[Offer("get_p", [{"p": False}]), Offer("get_q", [{"p": True}]), *more]
    )


def test_random_changes_to_certified_machines():
    found = Counter()
    for seed in range(30):
        random = Random(seed)
        text = random_task(random, kind="finishing", full_view=True)
        machines, game = build(text, effort=PLANNER).machines, Game(text)
        for _ in range(5 if machines else 0):
            mutant = mutated(machines, game.task, random)
            is_sound = not broken_in(play := Play.of(game, mutant)) and is_complete(play)
            found[is_certified(text, *mutant.values()), is_sound] += 1
    assert not found[True, False]
    assert min(found[True, True], found[False, False]) >= 10


def test_paying_too_soon_or_too_late():
    text = TASK + "goal: F q"
    assert is_certified(text, machine(working(Edge([{"q": True}], 1)), DONE))
    assert not is_certified(text, machine(working(Edge([{"p": True}], 1)), DONE))
    assert not is_certified(text, machine(working(Edge([{"q": True, "broken": False}], 1)), DONE))


def test_an_offer_that_is_not_enabled():
    assert not is_certified(TASK + "goal: F q", machine(State("get_q", edges=[Edge([{"q": True}], 1)]), DONE))


def test_what_an_action_that_is_not_offered_could_undo():
    both = machine(working(Edge([{"p": True, "q": True}], 1)), DONE)
    assert is_certified(TASK + "goal: F p & F q", both)
    assert not is_certified(TASK + "action drop by a { post !p }  goal: F p & F q", both)
    assert not is_certified(TASK + "action drop by a { post p := broken }  goal: F p & F q", both)


def test_a_goal_that_cannot_be_kept_by_waiting():
    """Following stops the fuse. Without that, the run is paid and then lost."""
    edges = Edge([{"broken": True}], 2), Edge([{"broken": False, "q": True}], 1)
    keeper = machine(working(*edges), evolve(DONE, edges=edges[:1]), FAILED)
    goal = "goal: F q & G !broken"
    assert is_certified(TASK + goal, keeper)
    assert not is_certified(
        TASK + "action rush by a { post q }  rule { when q & !p  post broken }" + goal, keeper
    )


@pytest.mark.parametrize(
    ("condition", "is_right"),
    [
        ([{"broken": True}], True),
        ([{"p": True}], False),
        (AtLeast(0, [{"broken": True}]), False),
        ([{"#either": True}], False),
        ([{"#either": True, "p": False}], True),
        ([{"#either": False}], False),
        ([{"#either": False, "p": True}], True),
    ],
)
def test_a_guess_about_offers_is_checked(condition, is_right):
    state = working(Edge([{"q": True}], 1), more=[Offer("wait", [{"#astray": True}])])
    conditions = {"#either": [{"p": True}, {"broken": True}], "#astray": condition}
    assert is_certified(TASK + "goal: F q", machine(state, DONE, conditions=conditions)) == is_right


def test_reading_what_it_does_not_see():
    text = TASK.replace("a sees everything", "").replace("post broken", "post p") + "goal: F q"
    state = working(Edge([{"q": True}], 1), more=[Offer("wait", [{"broken": True}])])
    assert not is_certified(text, machine(state, DONE))


def test_starting_paid_with_work_to_do():
    text = TASK + "goal: F q"
    start = State("get_p", True, edges=[Edge([{"q": False}], 1, reward=-1)])
    assert not is_certified(text, machine(start, working(Edge([{"q": True}], 2)), DONE))


def test_draws_of_one_action_are_not_shared():
    text = """
        agents a  props p, q, broken  a sees everything
        action get_p by a { post chance { 0.5: p }, chance { 0.5: q } }
        action get_q by a { pre p & q }
        goal: F (p & q)
    """
    assert not is_certified(text, machine(working(Edge([{"p": True, "q": True}], 1)), DONE))


@pytest.fixture(scope="module")
def robots():
    text = sized(WAREHOUSE, N=5, R=5)
    return text, list(build(text, effort=PLANNER).machines.values())


def test_a_comparison_must_mean_what_the_goal_says(robots):
    text, machines = robots
    assert is_certified(text, *machines)
    name, same = next(iter(machines[0].conditions.items()))
    assert not is_certified(
        text, *(evolve(m, conditions={**m.conditions, name: same[:-1]}) for m in machines)
    )


def test_the_guess_that_nobody_crashes_is_checked():
    """Robot 1 goes east through robot 2, and the others are out of the way."""
    text = sized(WAREHOUSE, N=5, R=5).replace("all(r in 1..R: delivered[r])", "x[1] == 2")
    text = text.replace("x[r] := r - 1", "x[r] := min(r - 1, 1), y[r] := max(r - 2, 0)")
    first, *rest = build(text, effort=PLANNER).machines.values()
    others = [changed(each, 0, action="wait", offers=()) for each in rest]
    assert not is_certified(text, changed(first, 0, action="east[1]", offers=()), *others)
