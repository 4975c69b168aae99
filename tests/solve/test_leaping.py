"""The solver for deep games, alone against brute force."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle.builds import checked
from oracle.game import Game
from oracle.verdicts import allowed_verdicts
from support.compiling import build, decide
from support.random_tasks import mazes, tasks
from teamc.compiler.base.effort import Effort
from teamc.compiler.solve import search

ALONE = search.alone("leaping_turn", Effort(rounds_a_bit_before_squaring=0))
COUNTER = """agents a  var x: 0..100000 = 50000
action up by a { post x += 1 }  action down by a { post x -= 1 }
"""


@pytest.fixture
def all_deep(monkeypatch):
    monkeypatch.setattr(search, "_DEEP_VALUES", 0)


def test_random_games(all_deep):
    found = set()

    @settings(max_examples=80)
    @given(st.one_of(tasks(variables=3), mazes()))
    def agrees(text):
        found.add(verdict := decide(text, effort=ALONE).verdict)
        assert verdict == "unknown" or verdict in allowed_verdicts(Game(text), tries=100), text

    agrees()
    assert found == {"holds", "fails", "unknown"}


def test_its_strategies_give_sound_machines(all_deep):
    text = COUNTER.replace("100000 = 50000", "5 = 2") + "goal: G F x == 5 & G F x == 0"
    checked(text, build(text, effort=ALONE))


@pytest.mark.parametrize(
    "rest, verdict",
    [
        ("goal: F x == 77777", "holds"),
        ("goal: F (x == 100000 & F x == 0)", "holds"),
        ("goal: G F x == 100000 & G F x == 0", "holds"),
        ("goal: F x == 100000 & G x != 70000", "fails"),
        ("var clock: 0..40000  rule { post clock += 1 }  goal: G clock < 40000", "fails"),
        ("var leak: 0..40000  action drip by environment { post leak += 1 }  goal: G leak < 40000", "fails"),
    ],
)
def test_deep_games(rest, verdict):
    assert decide(COUNTER + rest, effort=search.alone("leaping_turn")).verdict == verdict
