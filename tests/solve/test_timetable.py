"""Teams that repeat one run, alone against brute force."""

import pytest
from hypothesis import given, settings
from oracle.builds import checked
from oracle.game import Game
from oracle.verdicts import allowed_verdicts
from support.places import ROOT
from support.random_tasks import tasks
from teamc.compiler.loading import loads
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline
from teamc.compiler.pipeline.synthesis import machines_for
from teamc.compiler.solve.symbolic.arena import arena_for
from teamc.compiler.solve.uniform.timetable import timetabled

FORKS = (ROOT / "benchmarks" / "tasks" / "philosophers.team").read_text(encoding="utf-8")
# Here a fork has a variable for each of its users, so each lap leaves a view as it found it.
HANDS = """const N = 5  agents p[1..N]  props left[1..N], right[1..N]
for i in 1..N {
  action take_left[i] by p[i] { pre !left[i] & !right[(i + N - 2) % N + 1]  post left[i] }
  action take_right[i] by p[i] { pre !right[i] & !left[i % N + 1]  post right[i] }
  action drop[i] by p[i] { pre left[i] & right[i]  post !left[i], !right[i] }
}
goal: all(i in 1..N: G F (left[i] & right[i]) & G !(right[i] & left[i % N + 1]))
"""


def posed(text):
    task = loads(text)
    claim = pipeline.claim_of(pipeline.open_game(task, Options()), task.queries[0], Options())
    return task.queries[0], claim, timetabled(arena_for(claim.game, claim.team, claim.monitor))


def test_random_games():
    found = []

    @settings(max_examples=40)
    @given(tasks(kind="ongoing", memoryless=False, variables=3))
    def agrees(text):
        if next(posed(text)[2], None):
            found.append(text)
            assert "holds" in allowed_verdicts(Game(text), tries=50), text

    agrees()
    assert len(found) >= 3


@pytest.mark.parametrize("text", [FORKS, HANDS], ids=["forks", "hands"])
def test_five_philosophers_take_turns(text):
    assert next(posed(text)[2]).wins


def test_two_philosophers_get_sound_machines():
    text = FORKS.replace("N = 5", "N = 2")
    checked(text, machines_for(*posed(text), Options()))
