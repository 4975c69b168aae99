"""Training on tasks with `chance`, `assume`, `try`, events, sums, variable indices and bounds."""

from collections import Counter
from random import Random
from statistics import mean

import pytest
from support.random_chance import chance_task
from support.sample_worlds import episodes, trained, with_every_action_a_move, world_of
from teamc.compiler import build, loads
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.simulate.stepper import COMPLETES, Stepper
from teamc.compiler.train.grid_arrays import GridArrays
from teamc.compiler.train.kernel.grid import STAY
from teamc.compiler.train.settings import LEARNER_STEPS

GAMBLE = """agents scout, porter  var at: {{near, far, river}} = near  props roped
    action rope by scout  {{ pre !roped  post roped }}
    action wade by porter {{ pre at == near  post chance {{ {0}/100: at := far  {1}/100: at := river }} }}
    action haul by porter {{ pre at == near & roped
                             post chance {{ {2}/100: at := far  {3}/100: at := river }} }}
    scout sees at
    goal: try F at == far"""
RIVER = 'map = "W p . . H . s . . . R"\n[starts]\nporter = "p"\nscout = "s"\n[places]\nrope = "R"\n'
WADE, HAUL = 'wade = "W"\n', 'haul = "H"\n'
RESCUE = """agents a  var at: {top, halfway, bottom, fallen} = top  props rescued
    action descend by a { pre at == top  post chance { 0.7: at := halfway } }
    action finish by a { pre at == halfway  post chance { 0.8: at := bottom  0.2: at := top } }
    action ledge by a { pre at == top  post chance { 0.95: at := bottom  0.05: at := fallen } }
    action rescue by a { pre at == bottom & !rescued  post rescued }
    goal: F rescued"""
CLIFF = 'map = """\nL a . D . F\n. . . . . R"""\n[starts]\na = "a"\n[places]\n'
CLIFF += 'ledge = "L"\ndescend = "D"\nfinish = "F"\nrescue = "R"'
ORDERS = """agents a  props order, dish
    rule { when !order  post chance { 0.1: order } }
    action make by a { pre order & !dish  post chance { 0.9: dish } }
    action serve by a { pre dish  post !dish, !order }
    goal: G F dish & G (order -> F !order)"""
KITCHEN = 'map = "M S"\n[starts]\na = "M"\n[places]\nmake = "M"\nserve = "S"'
ROOF = """agents a  props dug, saved, dead
    action dig by a { pre !dug  post dug }
    action free by environment { pre dug & !saved & !dead  post saved }
    action collapse by environment { pre dug & !saved & !dead  post dead }
    action dynamite by a { pre !saved & !dead  post dead }
    environment must act  assume G !dead
    goal: F saved"""
MINE = 'map = "X a . . D"\n[starts]\na = "a"\n[places]\ndynamite = "X"\n'
DOORS = """timing lockstep  agents a  var x: 0..3 = 0  props open[0..3]
    action right by a { pre x < 3 & open[x + 1]  post x += 1 }
    action unlock by a { pre x < 3 & !open[x + 1]  post open[x + 1] }
    goal: F[0:150] x == 3"""
HALL = 'map = "a U R"\n[starts]\na = "a"\n[places]\nunlock = "U"\nright = "R"'


def gamble(wade=50, haul=90):
    return GAMBLE.format(wade, 100 - wade, haul, 100 - haul)


def take(env, actions):
    env.step({a: STAY if name == "wait" else env.moves[a].index(name) for a, name in actions.items()})
    return env.values


def assert_steps_as_the_stepper(task, plan, count):
    """The states after the plan's steps are as frequent. An action that is not enabled is a wait."""
    env, stepper, random = with_every_action_a_move(task), Stepper(task), Random(0)
    ours, theirs = Counter(), Counter()
    for _ in range(count):
        env.reset()
        state = env.values
        for actions in plan:

            def choose(decision, actions=actions):
                if decision.kind == "action":
                    return actions[decision.who] if actions[decision.who] in decision.options else "wait"
                return COMPLETES if decision.kind == "delay" else random.choice(decision.options)

            take(env, actions)
            _, state = stepper.step(state, choose, random)
        ours[frozenset(env.values.items())] += 1 / count
        theirs[frozenset(state.items())] += 1 / count
    assert max(abs(ours[state] - theirs[state]) for state in ours | theirs) < 2.5 / count**0.5
    return ours, theirs


@pytest.mark.parametrize("timing", ["async", "lockstep"])
def test_draws_in_actions_and_rules_have_their_weights(timing):
    task = loads(f"""timing {timing}  agents a, b  var x: 0..3 = 0  var n: 0..2 = 0  props p
        action roll by a {{ post chance {{ 1/2: x := 1  1/3: x := 2, chance {{ 0.25: n += 1 }} }} }}
        action add by b {{ post chance {{ 0.8: n += 1 }} }}
        rule {{ when !p  post chance {{ 0.15: p }} }}""")
    plan = [{"a": "roll", "b": "add"}, *[{"a": "wait", "b": "wait"}] * 2]
    ours, theirs = assert_steps_as_the_stepper(task, plan, 2000)
    assert ours.keys() == theirs.keys()
    assert sum(share for state, share in ours.items() if ("p", True) in state) == pytest.approx(
        1 - 0.85**3, abs=0.04
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_tasks_with_chance_step_as_in_the_stepper(seed):
    random = Random(seed)
    texts = (chance_task(random) for _ in range(200))
    tasks = (loads(text) for text in texts if "must act" not in text and "exclusive" not in text)
    task = next(task for task in tasks if task.chances)
    plan = [{agent.name: random.choice(agent.actions).name for agent in task.agents} for _ in range(3)]
    assert_steps_as_the_stepper(task, plan, 150)


def test_waiting_changes_what_an_action_held_still():
    for text, name, expected in (
        ("events rang  action go by a { post rang }", "rang", [1, 1, 0, 0]),
        (
            "var n: 0..5 = 3  action go by a { post n += 1 }  rule { when n > 0  post n -= 1 }",
            "n",
            [3, 3, 2, 1],
        ),
    ):
        env = with_every_action_a_move(loads(f"agents a  {text}"))
        assert [take(env, {"a": action})[name] for action in ("go", "go", "wait", "wait")] == expected


def test_starts_are_drawn_evenly_from_those_that_are_assumed():
    env = with_every_action_a_move(
        loads("""agents a  var x: 1..5 = unknown  var y: 1..5 = unknown  var c: {red, green, blue} = unknown
            var z: 2..9 = 7  assume x < y & (c != red -> x == 4)  action go by a { post z := 2 }""")
    )
    counts = Counter((env.reset(), tuple(map(env.values.get, "xycz")))[1] for _ in range(2400))
    starts = [(x, y, "red", 7) for y in range(1, 6) for x in range(1, y)]
    assert counts == pytest.approx(
        dict.fromkeys([*starts, (4, 5, "green", 7), (4, 5, "blue", 7)], 200), abs=50
    )


@pytest.mark.parametrize(("wade", "haul"), [(50, 90), (80, 90), (5, 25)])
def test_the_porter_waits_for_the_rope_though_wading_is_nearer(wade, haul):
    tests = episodes(trained(gamble(wade, haul), RIVER + WADE + HAUL, 12_000), 400)
    assert {test.length for test in tests} == {5}
    assert mean(test.completed for test in tests) == pytest.approx(haul / 100, abs=0.06)


@pytest.mark.parametrize("learner", LEARNER_STEPS)
def test_every_learner_copes_with_chance_and_assumptions(learner):
    def reward(task, text):
        return mean(test.reward for test in episodes(trained(task, text, 100_000, learner=learner), 100))

    assert reward(RESCUE, CLIFF) > 0.95
    assert reward(gamble(), RIVER + WADE + HAUL) > 0.35
    assert 0.25 < reward(ROOF, MINE + 'dig = "D"') < 0.65  # The roof falls in every other episode.
    assert reward(ORDERS, KITCHEN) > 40


def test_the_explorer_meets_a_deadline_in_the_fewest_steps():
    assert episodes(trained(DOORS, HALL))[0][1:] == (12, True, 1)


def test_bad_luck_is_no_fault_of_a_world():
    slippery = """agents a  props up, out
        action lift by a { pre !up  post up }  action climb by a { pre !up  post chance { 0.0001: up } }
        action leave by a { pre up  post out }  goal: F out"""
    for task, text in (
        (gamble(1, 2), RIVER + HAUL),
        (gamble(1, 2), RIVER + WADE),
        (slippery, 'map = "a C L"\n[starts]\na = "a"\n[places]\nclimb = "C"\nleave = "L"'),
    ):
        world = world_of(task, text)
        assert GridArrays(world, build(world.task, explain=False).machines).walkers


@pytest.mark.parametrize(("task", "text", "lacked"), [(gamble(), RIVER, "haul"), (ROOF, MINE, "dig")])
def test_a_world_with_no_chance_at_all_is_refused(task, text, lacked):
    with pytest.raises(InputError) as refusal:
        trained(task, text)
    assert any(f"no place for `{lacked}`" in found.message for found in refusal.value.diagnostics)
