"""What the certifier takes on trust, against the oracle's own reading: steps, views and kinds of goal."""

from random import Random

import pytest
from oracle.game import Game
from oracle.languages import kind_of as oracle_kind_of
from oracle.stepping import Lowered, Written, valuations
from support import spot_oracle as spot
from support.random_tasks import GOALS, random_maze, random_task
from teamc.compiler.base.diagnostics import Source
from teamc.compiler.logic.ltl.kinds import kind_of
from teamc.compiler.logic.ltl.translate import translate
from teamc.compiler.syntax.ltl import parse_ltl

needs_spot = pytest.mark.skipif(not spot.HAS_SPOT, reason="Spot's tools are not installed")
TEMPLATES = [each.format(**{name: name for name in "abchxy"}) for some in GOALS.values() for each in some]


def monitor_of(formula):
    return translate(parse_ltl(Source("formula", formula)))


def assert_lowered_as_written(text):
    game = Game(text)
    written, lowered, agents = game.stepper, Lowered(game.task), game.task.agent
    assert isinstance(written, Written)
    assert set(written.fairness) == set(lowered.fairness)
    assert all(written.view(name) == lowered.view(name) for name in game.team)
    for values in (game.states[state] for state in sorted({state for state, _ in game.graph})[:5]):
        options = {name: written.enabled(name, values) for name in agents}
        assert options == {name: lowered.enabled(name, values) for name in agents}
        for actions in valuations(options):
            ours, theirs = (
                {
                    (game.number(after), frozenset(delayed).intersection(each.fairness))
                    for after, delayed in each.outcomes(values, actions)
                }
                for each in (written, lowered)
            )
            assert ours == theirs, (text, values, actions)


@pytest.mark.parametrize("generate", [random_task, random_maze])
def test_random_tasks_are_lowered_as_the_manual_says(generate):
    for seed in range(25):
        assert_lowered_as_written(generate(Random(seed)))


@pytest.mark.parametrize("timing", ["", "timing lockstep\n"], ids=["async", "lockstep"])
def test_overlapping_contests_are_lowered_as_the_manual_says(timing):
    lines = [
        "agents a, b, c, d",
        "var last: 0..3 = 0",
        "action one by a, b { post last := 1 }",
        "action two by b, c together { post last := 2 }",
        "action three by c, d { post last := 3 }",
        "exclusive one, two",
        "exclusive two, three",
        "goal: F last == 2",
    ]
    assert_lowered_as_written(timing + "\n".join(lines))


def test_the_kinds_of_the_generated_goals():
    for formula in (*TEMPLATES, *(f"({each}) & {more}" for each in TEMPLATES for more in ("G !u", "F u"))):
        monitor = monitor_of(formula)
        assert kind_of(monitor) == oracle_kind_of(monitor), formula


def spot_classes(formulas):
    """Of Manna and Pnueli: Bottom, Guarantee, Safety, Obligation, Persistence, Recurrence or reacTivity."""
    return zip(formulas, spot.tool("ltlfilt", "--format=%h", lines=formulas).split(), strict=True)


@needs_spot
def test_no_goal_gets_a_simpler_kind_than_spot_allows():
    allowed = {"safety": "BS", "finishing": "BSGO", "ongoing": "BSGOPRT"}
    for formula, letter in spot_classes(spot.literature()[:100] + spot.random_formulas()[:150]):
        assert letter in allowed[kind_of(monitor_of(formula))], formula


@needs_spot
def test_the_generated_goals_get_the_simplest_kind():
    kinds = {"B": "finishing", "G": "finishing", "O": "finishing", "S": "safety"}
    for formula, letter in spot_classes(TEMPLATES):
        assert kind_of(monitor_of(formula)) == kinds.get(letter, "ongoing"), formula


def has_buchi_automaton(formula):
    return Game(f"agents agent  props a, b, c, h, x, y  goal: {formula}").has_buchi_goal


@pytest.mark.parametrize(
    ("formula", "has_one"),
    [("G F a & G F b", True), ("F a | G b", True), ("F G a", False), ("G F a -> G F b", False)],
)
def test_landweber_on_known_formulas(formula, has_one):
    assert has_buchi_automaton(formula) == has_one


@needs_spot
def test_landweber_against_spot():
    for formula, letter in spot_classes(TEMPLATES):
        assert has_buchi_automaton(formula) == (letter in "BGSOR"), formula
