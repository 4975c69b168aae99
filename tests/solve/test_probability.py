"""The best chance of success, and the plan that has it."""

from contextlib import suppress
from itertools import count, islice
from random import Random

import pytest
from oracle.chance import ChanceGame, ChancePlay
from oracle.end_components import unfold
from oracle.graphs import TooLargeError
from oracle.probabilities import best_chance, has_other_side, in_prism, worst_chance
from support.compiling import build, case, decide
from support.random_chance import chance_task, risky_maze
from teamc.compiler.loading import loads
from teamc.compiler.logic.ltl.buchi_type import translate_goal
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline.pipeline import open_game
from teamc.compiler.solve.probability import best_plan
from teamc.compiler.solve.symbolic.arena import arena_for


def planned(text):
    task = loads(text)
    (query,) = task.queries
    return best_plan(arena_for(open_game(task, Options()), query.team, translate_goal(query.formula)))


def chance(text):
    return planned(text)[1]


def test_against_opponents_delays_and_clashes_no_table_does_better():
    found = []
    for text in (risky_maze(Random(seed), alone=False) for seed in range(20)):
        with suppress(TooLargeError):
            found.append(best_chance(ChanceGame(text), tries=60))
            assert chance(text) == pytest.approx(found[-1], abs=1e-8), text
    assert sum(0 < each < 1 for each in found) >= 4


def check_first_offers(text):
    result, game = build(text.replace("goal: ", "goal: try ")), ChanceGame(text)
    if result.probability is not None:
        play = ChancePlay.of(game, result.machines)
        found = worst_chance(game, unfold(play.starts, play.first_choices), play.starts)
        assert found == pytest.approx(result.probability, abs=1e-8), text
    return result.probability


def test_the_first_offers_have_the_chance_that_is_reported():
    found = [check_first_offers(risky_maze(Random(seed), alone=seed % 2 == 0)) for seed in range(20)]
    assert sum(0 < each < 1 for each in filter(None, found)) >= 4
    assert build(case("gamble"), "risky").probability == pytest.approx(0.9)


def test_verdicts_and_chances_agree_with_storm(tmp_path):
    stormpy = pytest.importorskip("stormpy")

    def by_storm(game):
        model, formula = in_prism(game)
        (path := tmp_path / "task.nm").write_text(model)
        program = stormpy.parse_prism_program(str(path))
        (wanted,) = stormpy.parse_properties(formula, program)
        built = stormpy.build_model(program, [wanted])
        result = stormpy.model_checking(built, wanted, environment=stormpy.environments.sound())
        return min(result.get_value(state) for state in built.initial_states)

    def task(seed):
        if seed % 2:
            return risky_maze(Random(seed), alone=True)
        return chance_task(Random(seed), full_view=True, memoryless=False, lockstep=True)

    games = ((text, ChanceGame(text)) for text in map(task, count()) if "environment" not in text)
    found = []
    for text, game in islice((each for each in games if not has_other_side(each[1])), 200):
        found.append(expected := by_storm(game))
        assert chance(text) == pytest.approx(expected, abs=1e-5), text
        assert decide(text).verdict == ("holds" if expected == 1 else "fails"), text
    assert min(found.count(0), found.count(1), sum(0 < each < 1 for each in found)) >= 20


RIVER = """
agents porter  var at: {near, far, river} = near  props rain
action wade by porter { pre at == near  post chance { 0.5: at := far  0.5: at := river } }
action row  by porter { pre at == near  post chance { 0.3: at := far  0.1: at := river } }
porter sees everything
"""


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        pytest.param("timing lockstep  goal: F at == far", 0.75, id="waiting is as good, and loses"),
        pytest.param("goal: F at == far", 0.75, id="a delay ends"),
        pytest.param(
            "rule { post chance { 0.5: rain := !rain } }  goal: F at == far", 0.75, id="in any weather"
        ),
        pytest.param(
            "action flip by environment { post rain := !rain }  goal: F at == far", 0.75, id="or noise"
        ),
        pytest.param("timing lockstep  goal: X at == far", 0.5, id="in a hurry"),
        pytest.param("goal: X at == far", 0, id="in a hurry, and delayed"),
        pytest.param("goal: G at != river", 1, id="sure"),
        pytest.param(
            "action storm by environment { pre !rain  post rain, chance { 0.1: at := river } }"
            "  goal: G at != river",
            0.9,
            id="the other side may never take its chance",
        ),
    ],
)
def test_known_chances(more, expected):
    assert chance(RIVER + more) == pytest.approx(expected)


def test_a_long_walk_is_solved_exactly():
    text = """agents a  var at: 0..400 = 100  goal: F at == 400
        action bet by a { pre at > 0 & at < 400  post chance { 0.5: at := at + 1  0.5: at := at - 1 } }"""
    assert chance(text) == pytest.approx(0.25, abs=1e-8)


DOORS = """
agents guest, host  var prize: bool = unknown  var end: {open, won, lost} = open
action left  by guest { pre end == open }
action right by guest { pre end == open }
rule { when did(guest, left)   post chance { 0.8: end := won  0.2: end := lost } }
rule { when did(guest, right) & prize   post chance { 0.8: end := won  0.2: end := lost } }
rule { when did(guest, right) & !prize  post end := lost }
host sees everything
goal: F end == won
"""


def test_an_agent_that_sees_less_takes_the_choice_that_is_best_everywhere():
    assert chance(DOORS) == pytest.approx(0.8)


def test_there_is_no_plan_where_seeing_more_would_do_better():
    text = DOORS.replace("left)  ", "left) & !prize")
    assert planned(text) is None
    assert chance(text + "guest sees prize") == pytest.approx(0.8)
