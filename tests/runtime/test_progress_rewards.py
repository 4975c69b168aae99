"""`Rewards(progress=True)`, and what wrappers and simulated teammates give a learner."""

from functools import cache

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st
from support.sample_machines import any_machines, views
from teamc.compiler import build
from teamc.compiler.cli.example import ENVIRONMENTS, TASKS
from teamc.runtime import Rewards, Team
from teamc.runtime.adapters.endings import Truncating
from teamc.runtime.adapters.gymnasium import MachineWrapper, TupleWrapper
from teamc.runtime.adapters.solo import SoloWrapper
from teamc.runtime.batch import Batch
from teamc.runtime.solo import Teammates

PROGRESS = Rewards(success=6, progress=True)


@cache
def machines(task):
    return build(task).machines


def foragers():
    return Team(machines(ENVIRONMENTS / "foraging.team"), PROGRESS)


def field(left, first=False, second=False):
    return {"left": left, "beside[1]": first, "beside[2]": second}


def test_each_step_of_the_way_is_paid_and_undoing_one_is_charged():
    team = foragers()
    assert team.reset(field(2, True)).rewards == {"p[1]": 0, "p[2]": 0}
    way = [field(2), field(2), field(2, True), field(2, True, True), field(1), field(1, True, True), field(0)]
    assert [team.step(seen).rewards["p[2]"] for seen in way] == pytest.approx(
        [-1, 0, 1, 1, 1, 2, 1], abs=1e-4
    )


def test_the_environments_ending_takes_nothing_back():
    team = foragers()
    team.reset(field(1, True))
    assert team.step(field(1, True), terminated=True).rewards == {"p[1]": 0, "p[2]": 0}


@settings(max_examples=50)
@given(
    st.lists(any_machines(("finishing",)), min_size=1, max_size=2), st.lists(views, min_size=2, max_size=8)
)
def test_a_return_is_the_machines_own_plus_the_progress_that_is_kept(members, seen):
    plain, team = Team(dict(enumerate(members))), Team(dict(enumerate(members)), Rewards(progress=True))

    def open_progress():
        state = members[0].states[team.states[0]]
        return 0 if state.accepting or team.status == "failed" else team.progress[0]

    extra = team.reset(seen[0]).rewards[0] - plain.reset(seen[0]).rewards[0]
    first = open_progress()
    for view in seen[1:]:
        if team.status == "running":
            extra += team.step(view).rewards[0] - plain.step(view).rewards[0]
    assert extra == pytest.approx(open_progress() - first)


@pytest.mark.parametrize("task", ["foraging", "spread"])
def test_a_batch_pays_the_same(task):
    machine = next(iter(machines(ENVIRONMENTS / f"{task}.team").values()))
    way = [field(2), field(2, True), field(2)]
    if task == "spread":
        way = [{"target[0]": 1, "gap[0]": gap} for gap in (2, 1, 0, 1)]
    team, batch = Team({"it": machine}, PROGRESS), Batch(machine, PROGRESS)
    rows = batch.encode(way)[:, None]
    states, paid = batch.reset(rows[0])
    assert paid[0] == team.reset(way[0]).rewards["it"] == 0
    for seen, before, row in zip(way[1:], rows, rows[1:], strict=False):
        states, paid = batch.step(states, row, previous=before)
        assert paid[0] == pytest.approx(team.step(seen).rewards["it"], abs=1e-5) and paid[0]


def test_it_does_not_go_with_shaping():
    with pytest.raises(ValueError, match="choose one"):
        Rewards(progress=True, shaping=True, discount=0.9)


class Still(gymnasium.Env):
    """Pays 7 to each of its agents, and terminates in the second step."""

    def __init__(self, agents=None):
        self.agents, box = agents, spaces.Box(0, 1, (1,))
        self.observation_space = spaces.Tuple([box] * agents) if agents else box
        self.action_space = spaces.Tuple([spaces.Discrete(1)] * agents) if agents else spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        self.time, zero = 0, np.zeros(1, np.float32)
        self.seen = (zero,) * self.agents if self.agents else zero
        return self.seen, {}

    def step(self, action):
        self.time += 1
        return self.seen, [7] * self.agents if self.agents else 7, self.time == 2, False, {}


def nothing(*_):
    return set()


def test_infos_have_the_environments_own_reward():
    team = Team(machines(TASKS / "buttons.team"))
    for env, own in (
        (TupleWrapper(Still(3), team, nothing), (7, 7, 7)),
        (MachineWrapper(Still(), team, nothing), 7),
    ):
        env.reset()
        assert env.step(None)[4]["env_reward"] == own


@pytest.mark.parametrize(("test", "endings"), [(None, (False, True)), (lambda env: False, (True, False))])
def test_a_time_limit_becomes_a_truncation(test, endings):
    env = Truncating(Still(), test)
    env.reset()
    assert [env.step(0)[2:4] for _ in range(2)] == [(False, False), endings]


@pytest.mark.parametrize("offers", [True, False])
def test_an_agent_that_trains_alone_sees_what_it_will_see_in_the_team(offers):
    team = Team(machines(TASKS / "buttons.team"))
    assert len({len(machine.states) for machine in team.machines.values()}) > 1
    together = TupleWrapper(Still(3), team, nothing, offers=offers)
    for place, agent in enumerate(team.machines):
        alone = SoloWrapper(Still(), team, nothing, agent=agent, in_position=nothing, offers=offers)
        assert alone.observation_space == together.observation_space[place]
        assert alone.reset(seed=0)[0].tolist() == together.reset()[0][place].tolist()


def test_a_simulated_teammate_may_do_its_part_first():
    machine = foragers().machines["p[1]"]
    state = machine.step(machine.initial, field(2))[0]
    assert Teammates(machine).options(state, field(2), False) == [{"beside[2]": True}]
