import pickle
from types import MappingProxyType

import numpy as np
import pytest
from hypothesis import given, settings
from support.hand_machines import buttons, plate
from support.sample_machines import VARIABLES, VIEWS, random_machines
from teamc.runtime import BOOLEAN, Edge, Machine, ObservationError, Rewards, State, Status, Team, guard_text
from teamc.runtime import machine as machine_module
from teamc.runtime.algebra import expanded, negated
from teamc.runtime.batch import Batch
from teamc.runtime.guards import holds, with_conditions

_, BUTTONS = buttons()
_, PLATE = plate()
A1, HOLDER = BUTTONS["a1"], PLATE["holder"]
STAGES = [{"yellow"}, {"yellow", "green"}, {"yellow", "green", "red"}, {"yellow", "green", "red", "goal"}]
START, HELD = {"held": False, "at": "outside"}, {"held": True, "at": "outside"}
DOORWAY, DROPPED = {"held": True, "at": "doorway"}, {"held": False, "at": "doorway"}


@pytest.mark.parametrize(
    "observation",
    [
        {"yellow"},
        frozenset({"yellow", "green"}),
        ["yellow"],
        {"yellow": True, "red": False, "goal": False, "green": "not read"},
        {"yellow": np.True_, "red": np.int64(0), "goal": np.array(0.0)},
        MappingProxyType({"yellow": 1, "red": 0, "goal": 0}),
    ],
)
def test_every_form_of_observation_steps_alike_fresh_or_remembered(observation):
    assert A1.step(0, observation) == A1.step(np.int32(0), observation) == (1, 0)


@pytest.mark.parametrize(
    ("machine", "observation", "message"),
    [
        (A1, {"yelow"}, "no variable `yelow`; did you mean `yellow`"),
        (A1, {"yellow": True, "red": False, "goal": False, "Green": True}, "did you mean `green`"),
        (A1, {"yellow": True}, "lacks `red`, which a1 reads"),
        (A1, {"yellow": 2, "red": 0, "goal": 0}, "`yellow` is 2"),
        (A1, {"yellow": "False", "red": 0, "goal": 0}, "`yellow` is 'False'"),
        (A1, {"yellow": np.ones(2), "red": 0, "goal": 0}, "`yellow` is array"),
        (A1, "yellow", "a set of true propositions"),
        (A1, None, "a set of true propositions"),
        (HOLDER, {"held"}, "pass a mapping"),
        (HOLDER, {"held": True, "at": "insid"}, "did you mean `inside`"),
    ],
)
def test_a_bad_observation_is_refused_even_after_good_ones(machine, observation, message):
    A1.step(0, {"yellow"}), A1.step(0, {"yellow": True, "red": False, "goal": False})
    with pytest.raises(ObservationError, match=message):
        machine.step(0, observation)


@pytest.mark.parametrize("state", [-1, 4, None, "0"])
def test_a_bad_state_is_refused(state):
    with pytest.raises(ValueError, match="states 0 to 3"):
        A1.step(state, set())


def test_the_memo_is_bounded_and_not_pickled(monkeypatch):
    monkeypatch.setattr(machine_module, "MEMO_ENTRIES", 10)
    states = [State(edges=[Edge([{"x": range(50, 10**12)}], 1)]), State(accepting=True)]
    machine = Machine("m", "finishing", {"x": range(10**12)}, states)
    fresh = pickle.dumps(machine)
    assert [machine.step(0, {"x": x}) for x in range(100)] == [(0, 0)] * 50 + [(1, 1)] * 50
    assert len(machine._by_values[0]) <= 10
    assert pickle.dumps(machine) == fresh
    assert pickle.loads(fresh) == machine
    with pytest.raises(ObservationError):
        machine.step(0, {"x": 0.5})


def test_guards_read_like_the_language():
    machine = Machine("m", "safety", VARIABLES, [State()], conditions={"#1": [{"a": True}, {"ab": True}]})
    guard = [{"a": False, "n": range(3)}, {"é": ("low", "mid"), "#1": False}, {"n": (-1, 1)}]
    assert guard_text(machine, guard) == "!a & n >= 0 | é != high & !(a | ab) | n in {-1, 1}"
    assert (guard_text(machine, []), guard_text(machine, [{}])) == ("false", "true")


@settings(max_examples=30)
@given(random_machines())
def test_expanding_and_negating_guards_keep_their_meaning(machine):
    guard = expanded([{"#2": False}], machine.conditions, VARIABLES)
    opposite = negated(guard, VARIABLES)
    for view in VIEWS:
        assert holds(opposite, view) == with_conditions(machine.conditions, view)["#2"] != holds(guard, view)


def test_an_episode_ends_when_every_part_is_done():
    team = Team(BUTTONS)
    assert team.reset(set()).status is Status.RUNNING
    outcomes = [team.step(stage) for stage in STAGES]
    assert [outcome.status for outcome in outcomes] == ["running"] * 3 + ["succeeded"]
    assert [tuple(outcome.rewards.values()) for outcome in outcomes[2:]] == [(0, 1, 1), (1, 0, 0)]
    with pytest.raises(RuntimeError, match="reset"):
        team.step(STAGES[-1])
    with pytest.raises(RuntimeError, match="reset"):
        team.copy().step(set())


def test_a_safety_task_runs_until_it_fails():
    states = [State(accepting=True, edges=[Edge([{"a": True}], 1)]), State(failed=True)]
    team = Team({"m": Machine("m", "safety", {"a": BOOLEAN}, states)})
    assert team.reset(set()) == team.step(set()) == ({"m": 0}, "running")
    assert team.step({"a"}) == ({"m": -1}, "failed")


def test_a_large_observation_is_checked_and_cut_down_for_each_machine():
    names = tuple(f"p{n}" for n in range(40))
    machines = {
        name: Machine(
            name,
            "finishing",
            {name: BOOLEAN},
            [State(edges=[Edge([{name: True}], 1)]), State(accepting=True)],
            ignored=names,
        )
        for name in names
    }
    team = Team(machines)
    assert sum(team.reset(set(names[:30])).rewards.values()) == 30
    with pytest.raises(ObservationError, match="no variable `q`"):
        team.step({*names, "q"})
    assert team.step(dict.fromkeys(names, True)).status == "succeeded"


def test_a_finished_agent_that_fails_keeps_nothing():
    states = [
        State(edges=[Edge([{"a": True}], 1)]),
        State(accepting=True, edges=[Edge([{"a": False}], 2)]),
        State(failed=True),
    ]
    machine = Machine("m", "finishing", {"a": BOOLEAN}, states)
    for failure, total in [(None, 0), (-3, -3)]:
        rewards = Rewards(success=10, failure=failure)
        assert rewards.of_edge(machine, 0, 1) + rewards.of_edge(machine, 1, 2) == total


def discounted(team, observations, agent):
    team.reset(START)
    return sum(
        team.step(seen).rewards[agent] * team.rewards.discount**t for t, seen in enumerate(observations)
    )


@pytest.mark.parametrize("agent", PLATE)
@pytest.mark.parametrize(("discount", "horizon"), [(1, 40), (0.9, 40), (0.5, None)])
def test_with_a_step_cost_failing_is_never_better_than_going_on(agent, discount, horizon):
    team = Team(PLATE, Rewards(step_cost=0.1, discount=discount, horizon=horizon))
    going_on = discounted(team, [HELD] * 40, agent)
    for delay in (0, 5, 30):
        assert discounted(team, [HELD] * delay + [DOORWAY, DROPPED], agent) == pytest.approx(going_on)


def test_shaping_pays_for_progress_but_changes_no_return():
    plain, shaped = (Team(PLATE, Rewards(discount=0.9, shaping=on)) for on in (False, True))
    inside = {"held": True, "at": "inside"}
    episodes = [[HELD, DOORWAY, inside], [HELD, START, HELD, HELD, DOORWAY, inside], [HELD, DOORWAY, DROPPED]]
    for episode in episodes:
        assert discounted(shaped, episode, "runner") - discounted(plain, episode, "runner") == pytest.approx(
            0
        )
    shaped.reset(HELD)
    assert shaped.step(DOORWAY).rewards["runner"] > 0


@pytest.mark.parametrize(
    "settings",
    [{"step_cost": 0.1}, {"step_cost": -1, "horizon": 5}, {"failure": 1}, {"discount": 0}, {"shaping": True}],
)
def test_unsafe_rewards_are_refused(settings):
    with pytest.raises(ValueError):
        Rewards(**settings)


def test_counterfactuals_cover_each_live_state():
    team = Team(BUTTONS).only("a3")
    team.reset(set())
    team.step({"red"})
    assert team.counterfactuals("a3") == [(0, 0, 0, False), (1, 2, 1, True)]


def test_explaining_why_an_agent_is_stuck():
    team = Team(BUTTONS)
    team.reset({"yellow"})
    assert team.explain().splitlines() == [
        "a1 is waiting for red, from press_red by a2 and a3. It moves on when red.",
        "a2 should do press_green, which changes green. It moves on when green.",
        "a3 is waiting for green, from press_green by a2. It moves on when green.",
    ]
    assert "It must keep held." in HOLDER.explain(1, DOORWAY)


def test_a_batch_over_a_hundred_variables_has_a_small_table():
    names = [f"p{n}" for n in range(100)]
    states = [State(edges=[Edge([dict.fromkeys(names, True)], 1)]), State(accepting=True)]
    batch = Batch(Machine("m", "finishing", dict.fromkeys(names, BOOLEAN), states))
    rows = np.ones((3, 100), dtype=bool)
    rows[1, 77] = False
    assert batch.next_state.shape == (2, 2)
    assert batch.step(batch.initial(3), rows)[1].tolist() == [1, 0, 1]


def test_a_batch_over_no_variables():
    batch = Batch(Machine("m", "finishing", {}, [State(edges=[Edge([{}], 1)]), State(accepting=True)]))
    assert batch.step(batch.initial(2), batch.encode([set(), set()]))[0].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("states", "rows"),
    [([4], [[0, 0]]), ([-1], [[0, 0]]), ([0], [[2, 0]]), ([0], [[0, -1]]), ([0], [[0]]), ([0], [[0.5, 0]])],
)
def test_a_bad_batch_is_refused(states, rows):
    with pytest.raises(ValueError):
        Batch(HOLDER).step(states, rows)
