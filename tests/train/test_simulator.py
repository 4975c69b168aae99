"""The simulator, through its PettingZoo environment, against the interpreter and the runtime."""

from collections import Counter
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from pettingzoo.test import parallel_api_test, parallel_seed_test
from support.random_tasks import tasks
from support.sample_machines import any_machines
from support.sample_worlds import env_of, standard, with_every_action_a_move
from teamc.compiler import loads
from teamc.compiler.model.interpret import enabled_actions, evaluate, is_allowed, successors
from teamc.compiler.model.ir import Step
from teamc.compiler.train.environment import GridEnv
from teamc.runtime import Team
from teamc.runtime.adapters.pettingzoo import TeamWrapper

UP, RIGHT, DOWN, LEFT, STAY = range(5)


def standard_env(name, **settings):
    grid = standard(name)
    return GridEnv(grid.world, {machine.name: machine for machine in grid.machines}, **settings)


def possible(task, state, actions):
    """The states after a step in which no attempt is delayed without need."""
    names = [choice.name for choice in task.choices]
    steps = [
        Step(state, actions, dict(zip(names, values, strict=True)))
        for values in product((False, True), repeat=len(names))
    ]
    allowed = [(step, {n for n in names if step.choices[n]}) for step in steps if is_allowed(task, step)]
    maximal = [step for step, proceeding in allowed if not any(proceeding < more for _, more in allowed)]
    return [after for step in maximal for after in successors(task, step)]


def follow(task, steps):
    env, random = with_every_action_a_move(task), Random(0)
    assert evaluate(task.initial, env.values)
    for _ in range(steps):
        before = env.values
        actions = {agent.name: random.choice(enabled_actions(agent, before)) for agent in task.agents}
        env.step({a: STAY if name == "wait" else env.moves[a].index(name) for a, name in actions.items()})
        assert env.values in possible(task, before, actions)


@settings(max_examples=60)
@given(tasks())
def test_steps_are_those_of_the_interpreter(text):
    follow(loads(text), 15)


def test_arithmetic_is_that_of_the_interpreter():
    task = loads("""
        agents a, b  var x: -9..9 = unknown  var y: -3..3 = 1  var c: {red, green, blue} = unknown  props p
        action mix  by a { post x := (x * 5 + y - 2) % 19 - 9, p := x >= y <-> c != red }
        action part by a { pre y != 0  post x := x / y, c := if p then blue else green }
        action flip by b { post y := max(-3, min(3, -abs(x) + 5)), p := x <= y -> x > 0 }
        action rest by b { pre y != 0  post y := x % y, c := red }
    """)
    follow(task, 300)


@settings(max_examples=30)
@given(any_machines(kinds=("ongoing",)))
def test_machines_step_as_in_the_runtime(machine):
    task = loads("""
        timing lockstep  agents m[1..1]  props a, ab  var n: -1..2 = 0  var é: {low, mid, high} = low
        action one by m { post a := !a, n := (n + 2) % 4 - 1 }
        action two by m { post ab := a, é := if é == low then mid else if é == mid then high else low }
    """)
    env, random = with_every_action_a_move(task, {machine.name: machine}), Random(0)
    state, owed = machine.step(machine.initial, env.values)
    while env.agents and random.random() < 0.95:
        observations, rewards, *_ = env.step({"m[1]": random.randrange(STAY, STAY + 3)})
        state, reward = (state, 0) if machine.states[state].failed else machine.step(state, env.values)
        assert (observations["m[1]"][2], rewards["m[1]"]) == (state, reward + owed)
        owed = 0


def test_the_world_picks_fairly_among_rivals_clashes_and_starts():
    env = with_every_action_a_move(
        loads("""
            timing lockstep  agents r[1..3]  props got[1..3]  var x: 0..3 = 0  var y: {p, q, s} = unknown
            for i in 1..3 { action grab[i] by r[i] { post got[i] }  rule { when true  post x := i } }
            exclusive grab
        """)
    )
    counts = Counter()
    for _ in range(600):
        env.reset()
        env.step(dict.fromkeys(env.agents, STAY + 1))
        counts.update(item for item in env.values.items() if item[1])
    assert len(counts) == 9
    assert all(150 < count < 250 for count in counts.values())


CORRIDOR = 'map = "a M . b"\n[starts]\na = "a"\nb = "b"\n[places]\nmeet = "M"\n'
MEETING = "agents a, b  props met  var t: 0..99 = 0  action meet by a, b together { post met }\n"
CLOCK = "rule { when t < 99  post t := t + 1 }\n"


def play(env, *steps):
    return [(env.step(dict(zip(env.agents, moves, strict=True))), env.values)[1] for moves in steps]


def test_a_joint_action_needs_everyone_in_place_when_the_step_begins():
    seen = play(env_of(MEETING + CLOCK, CORRIDOR), (RIGHT, LEFT), (STAY, STAY), (STAY, LEFT), (LEFT, RIGHT))
    assert [(values["met"], values["t"]) for values in seen] == [
        (False, 1),
        (False, 2),
        (False, 3),
        (True, 4),
    ]


def test_lockstep_takes_a_step_only_when_all_are_ready():
    env = env_of(f"timing lockstep {MEETING}{CLOCK}", CORRIDOR)
    seen = play(env, (RIGHT, LEFT), (STAY, STAY), (STAY, LEFT), (STAY, STAY))
    assert [(values["met"], values["t"]) for values in seen] == [
        (False, 0),
        (False, 1),
        (False, 1),
        (True, 2),
    ]


def test_under_lockstep_a_hazard_holds_an_agent_until_it_happens():
    task = "timing lockstep  agents a, b  props hurt  action trip by a { pre !hurt  post hurt }"
    env = env_of(task, CORRIDOR.replace("[places]\nmeet", "[hazards]\ntrip"))
    seen = play(env, (RIGHT, LEFT), (RIGHT, LEFT), (RIGHT, STAY))
    assert [values["hurt"] for values in seen] == [False, False, True]


def test_doors_walls_and_pits():
    env = env_of(
        "agents a, b  props key  action take by b { post key }",
        'pits = "P"\nmap = """\nadP\nb#.\nK.."""\n'
        '[starts]\na = "a"\nb = "b"\n[places]\ntake = "K"\n[doors]\nd = "key"',
    )
    moves = [(RIGHT, RIGHT), (RIGHT, DOWN), (RIGHT, DOWN), (RIGHT, STAY)]
    steps = [env.step({"a": a, "b": b}) for a, b in moves]
    assert [(seen["a"][1], *seen["b"][:2]) for seen, *_ in steps] == [
        (0, 1, 0),
        (0, 2, 0),
        (1, 2, 0),
        (2, 2, 0),
    ]
    assert [ended["a"] for _, _, ended, _, _ in steps] == [False, False, False, True]


def test_slips_go_to_either_side_and_agents_off_the_grid_keep_their_pace():
    env = env_of(
        "agents a  props rang  action ring by environment { post rang }",
        'slip = 0.2\npace = 0.25\nmap = """\n...\n.a.\n..."""\n[starts]\na = "a"',
    )
    cells, rings = Counter(), 0
    for _ in range(2000):
        env.reset()
        cells[tuple(env.step({"a": UP})[0]["a"][:2])] += 1 / 2000
        rings += env.values["rang"] / 2000
    assert cells == pytest.approx({(0, 1): 0.8, (1, 0): 0.1, (1, 2): 0.1}, abs=0.03)
    assert rings == pytest.approx(0.25, abs=0.03)


def test_it_meets_the_pettingzoo_interface():
    parallel_api_test(standard_env("office"), num_cycles=200)
    parallel_seed_test(lambda: standard_env("buttons"), num_cycles=50)


def test_it_pays_what_the_wrapper_pays():
    grid, random = standard("office"), Random(1)
    own = standard_env("office")
    team = Team({machine.name: machine for machine in grid.machines})
    wrapped = TeamWrapper(GridEnv(grid.world), team, lambda env, *_: env.values)
    for seed in range(20):
        own.reset(seed=seed), wrapped.reset(seed=seed)
        while own.agents:
            moves = {agent: random.randrange(5) for agent in own.agents}
            assert own.step(moves)[1:3] == wrapped.step(moves)[1:3]


def test_it_renders_and_refuses_bad_moves():
    env = standard_env("buttons", render_mode="ansi")
    with pytest.raises(RuntimeError, match="reset"):
        env.step({})
    env.reset()
    assert env.render().splitlines()[0] == "@ . Y # . @ . # @ ."
    with pytest.raises(ValueError, match="a2 needs a move from 0 to 4, not 5"):
        env.step({"a1": 0, "a2": 5, "a3": 0})
    env = standard_env("buttons", render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step(dict.fromkeys(env.agents, DOWN))
    assert before.shape[2] == 3
    assert (env.render() != before).any()
