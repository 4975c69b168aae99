"""What no query can depend on changes no verdict and no machine."""

from random import Random

import pytest
from attrs import evolve
from support.compiling import build, decide, verify
from support.random_tables import random_table
from support.random_tasks import random_task
from teamc.compiler import check
from teamc.compiler.loading import loads
from teamc.compiler.model.interpret import enabled_actions, evaluate, successors
from teamc.compiler.model.results import Options
from teamc.compiler.model.slicing import sliced
from teamc.compiler.pipeline import pipeline
from teamc.compiler.pipeline.slices import slice_of

LAMP = "agents a\nprops lit\naction light by a { post lit }\ngoal: F lit\n"
CLOCK = "var clock: 0..2 = 0\nrule { post clock := (clock + 1) % 3 }\n"


def padded(text, random):
    """Unused variables, of which those that are seen never change, and idle agents."""
    agent = random.choice(loads(text).agents).name
    lines = [
        f"props spare[1..{random.randint(1, 30)}]",
        f"agents bystander[1..{random.randint(1, 5)}]",
        "var dial: 3..9 = 5",
        "var lot: 0..2 = unknown",
        f"props shown\n{agent} sees shown",
        "props jammed, alarm\nrule { when jammed  post alarm }",
        *([] if "everything" in text else [CLOCK]),
    ]
    return "\n".join([text, *random.sample(lines, random.randint(1, len(lines)))])


def behaviour(machine):
    states = [(s.action, s.offers, s.accepting, s.failed, s.progress) for s in machine.states]
    edges = [[(e.guard, e.target, e.reward) for e in s.edges] for s in machine.states]
    return machine.kind, machine.clocked, machine.conditions, states, edges


def assert_is_run(task, run):
    steps = run.steps
    assert evaluate(task.initial, steps[0].state)
    for step, after in zip(steps, (*steps[1:], *run.cycle[:1]), strict=False):
        assert all(step.actions[agent.name] in enabled_actions(agent, step.state) for agent in task.agents)
        assert after.state in list(successors(task, step))


def assert_same_build(text, wide, goal):
    plain, result, task = build(text, goal, max_memory=1), build(wide, goal, max_memory=1), loads(wide)
    assert (result.verdict, result.losers, result.certified) == (plain.verdict, plain.losers, plain.certified)
    for name, machine in plain.machines.items():
        assert behaviour(result.machines[name]) == behaviour(machine)
        assert tuple(result.machines[name].variables) == task.agent[name].view
    if result.machines:
        assert tuple(result.machines) == next(query.team for query in task.queries if query.name == goal)
        assert verify(wide, result.machines, goal).verdict == "holds"
    if result.run:
        assert_is_run(task, result.run)


@pytest.mark.parametrize("seed", range(40))
def test_padding_changes_no_goal(seed):
    random = Random(seed)
    text = random_task(random)
    assert_same_build(text, padded(text, random), "goal")


@pytest.mark.parametrize("seed", range(25))
def test_padding_changes_no_equilibrium(seed):
    random = Random(seed)
    text = str(random_table(random))
    wide = padded(text, random)
    assert_same_build(text, wide, "some")
    plain, result = decide(text, "all"), decide(wide, "all")
    assert (result.verdict, result.losers) == (plain.verdict, plain.losers)
    if result.run:
        assert_is_run(loads(wide), result.run)


def test_a_task_with_nothing_to_drop_is_not_copied():
    task = loads(LAMP)
    assert sliced(task) is task


def test_constants_are_folded_until_none_is_left():
    more = "props a1, a2\nrule { when a1  post a2 }\nrule { when a2  post !lit }\na sees a1, a2"
    task = loads(LAMP + more)
    assert sliced(task) == loads(LAMP)


@pytest.mark.parametrize(
    "more",
    ["a sees clock", "rule { when clock == 2  post !lit }", "check: <<>> G clock < 3"],
    ids=["seen", "read", "named"],
)
def test_what_may_matter_stays(more):
    assert "clock" not in sliced(loads(LAMP + CLOCK)).variable
    assert "clock" in sliced(loads(LAMP + CLOCK + more)).variable


def test_an_agent_that_watches_or_is_named_stays():
    task = loads(LAMP + "agents b, c, d\nb sees lit\ncheck: <<c>> F lit")
    assert list(sliced(task).agent) == ["a", "b", "c"]


def test_idle_members_are_in_joint_machines():
    result = build(LAMP + "agents b, c\nprops u", joint=(("all",), ("a", "b")))
    assert {name: tuple(each.members) for name, each in result.joint.items()} == {
        "all": ("a", "b", "c"),
        "a,b": ("a", "b"),
    }
    assert [(state.action, state.accepting) for state in result.machines["c"].states] == [("wait", True)]


def test_a_cycle_is_unrolled_until_dropped_variables_repeat():
    text = LAMP + CLOCK + "agents b\ncheck: (<<a>> F lit) & (<<>> F lit)"
    result = decide(text, "check")
    assert result.verdict == "fails"
    assert len(result.run.cycle) % 3 == 0
    assert_is_run(loads(text), result.run)


def test_state_formulas_in_a_goal_are_carried_to_the_whole_task():
    text = LAMP.replace("F lit", "F (<<a>> G lit)")
    assert_same_build(text, "props first[1..30]\n" + CLOCK + text, "goal")


ISPL = """
Agent Environment
  Vars: n : 0..2; end Vars
  Actions = {tick};
  Protocol: Other : {tick}; end Protocol
  Evolution: n = %s if n >= 0; end Evolution
end Agent
Agent a
  Vars: on : boolean; spare : 0..4; end Vars
  Actions = {go};
  Protocol: Other : {go}; end Protocol
  Evolution: on = true if Action = go; end Evolution
end Agent
Evaluation on if a.on = true; end Evaluation
InitStates a.on = false and Environment.n = 0; end InitStates
Groups g = {a}; end Groups
Formulae <g> F on; end Formulae
"""


def test_ispl_counts_the_states_of_the_whole_model():
    task = loads(ISPL % "1", format="ispl")
    assert list(sliced(task).variable) == ["Environment.n", "a.on"]
    (result,) = check(task, uniform=True).results
    assert (result.verdict, result.reachable_states) == ("holds", 10)


@pytest.mark.parametrize(("start", "is_whole"), [("a.spare = 3 and ", True), ("", False)])
def test_an_explored_model_is_not_encoded_again_just_to_lose_a_constant(start, is_whole):
    task = loads((ISPL % "1").replace("InitStates a", f"InitStates {start}a"), format="ispl")
    assert "a.spare" not in sliced(task).variable
    game, (query,) = pipeline.open_game(task, Options()), task.queries
    assert game.system.reachable
    assert slice_of(game, query).is_whole == is_whole
    machine = pipeline.synthesise(game, query, Options()).machines["a"]
    assert tuple(machine.variables) == task.agent["a"].view
    assert machine.states[machine.initial].action == "go"


def test_a_variable_that_can_overflow_stays():
    def kept(value):
        task = loads(ISPL % value, format="ispl")
        return sliced(evolve(task, agents=tuple(evolve(agent, view=()) for agent in task.agents))).variable

    assert "Environment.n" in kept("n + 1")
    assert "Environment.n" not in kept("1")
