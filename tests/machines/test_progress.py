"""Progress where offers go round, and the first view of an ongoing machine."""

from functools import cache
from itertools import pairwise

import pytest
from teamc.compiler import build
from teamc.compiler.cli.example import ENVIRONMENTS
from teamc.runtime import Team


@cache
def kitchen():
    return Team(build(ENVIRONMENTS / "overcooked.team").machines)


def progress(first, second, onions, ready=False):
    hands = {"hand[0]": first, "hand[1]": second}
    kitchen().reset(hands | {"onions[1]": onions, "ready[1]": ready, "parked": 0, "served": False})
    return kitchen().progress["agent[0]"]


@pytest.mark.parametrize(
    "way",
    [
        [  # The first chef cooks, and the second plates.
            *((hand, "empty", onions) for onions in range(3) for hand in ("empty", "onion")),
            ("empty", "empty", 3),
            ("empty", "plate", 3),
            ("empty", "plate", 3, True),
            ("empty", "soup", 0),
        ],
        [  # Both fetch onions.
            *(("empty", "empty", 0), ("onion", "empty", 0), ("onion", "onion", 0), ("empty", "onion", 1)),
            *(("onion", "onion", 1), ("onion", "empty", 2), ("onion", "plate", 2), ("empty", "plate", 3)),
            *(("empty", "plate", 3, True), ("empty", "soup", 0)),
        ],
    ],
)
def test_each_of_the_ten_actions_of_a_soup_counts_alike(way):
    assert [later - earlier for earlier, later in pairwise(progress(*each) for each in way)] == pytest.approx(
        [0.1] * 9
    )


def test_an_action_that_is_of_no_use_earns_nothing():
    assert progress("onion", "empty", 3) == progress("empty", "empty", 3)
    assert progress("plate", "plate", 1) < progress("plate", "empty", 1)


@pytest.mark.parametrize("gap", range(4))
def test_the_first_view_takes_no_lap_back(tmp_path, gap):
    task = tmp_path / "task.team"
    task.write_text(
        """agents a
        var gap: 0..3 = unknown
        action approach by a { pre gap > 0  post gap -= 1 }
        action stray by a { post gap += 1 }
        goal: G F gap == 0"""
    )
    team = Team(build(task).machines)
    assert team.reset({"gap": gap}).rewards == {"a": 0}
    paid = [team.step({"gap": each}).rewards["a"] for each in (*range(gap, -1, -1), 1, 0)]
    assert paid[-2:] == [-1, 1] and sum(paid) == (gap > 0)
