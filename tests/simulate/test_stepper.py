"""The stepper against a search through all that the interpreter allows, and the kernel against it."""

from itertools import product
from random import Random

from hypothesis import given, settings
from support.hand_machines import chores
from support.random_tasks import tasks
from support.sample_worlds import world_of
from support.stepping import every_outcome, steps_from
from teamc.compiler import loads
from teamc.compiler.model.interpret import enabled_actions, evaluate, evaluator, is_allowed, successors
from teamc.compiler.model.ir import Step
from teamc.compiler.simulate.stepper import Stepper
from teamc.compiler.train.environment import GridEnv


def assignments(variables):
    names = [variable.name for variable in variables]
    return [dict(zip(names, values, strict=True)) for values in product(*(v.domain for v in variables))]


def as_set(states):
    return {frozenset(state.items()) for state in states}


@settings(max_examples=60)
@given(tasks(variables=3))
def test_the_choices_that_are_put_lead_to_all_that_the_task_allows_and_to_nothing_else(text):
    task, random = loads(text), Random(0)
    stepper = Stepper(task)
    starts = list(every_outcome(lambda choose: stepper.start(choose, Random(0))))
    assert as_set(starts) == as_set(s for s in assignments(task.variables) if evaluate(task.initial, s))
    state = random.choice(starts)
    for _ in range(4):
        actions = {agent.name: random.choice(enabled_actions(agent, state)) for agent in task.agents}
        steps = [Step(state, actions, choices) for choices in assignments(task.choices)]
        allowed = [after for step in steps if is_allowed(task, step) for after in successors(task, step)]
        found = steps_from(stepper, state, actions)
        assert as_set(after for _, after in found) == as_set(allowed)
        assert all(is_allowed(task, step) for step, _ in found)
        state = random.choice(allowed)


def test_a_wide_task_with_contests_is_stepped():
    task = loads(f"timing lockstep {chores(30, robots=10)}  for i in 1..30 {{ exclusive chore[i] }}")
    stepper, random = Stepper(task), Random(0)
    step, after = stepper.step(stepper.start(None, random), lambda asked: asked.options[-1], random)
    assert is_allowed(task, step) and [name for name in after if after[name]] == ["done[30]"]


@settings(max_examples=30)
@given(tasks())
def test_the_training_kernel_takes_the_steps_in_which_no_attempt_is_delayed_without_need(text):
    task, random = loads(text), Random(0)
    places = {action.name: "anywhere" for agent in task.agents for action in agent.actions[1:]}
    tables = {"starts": dict.fromkeys(task.agent, "."), "places": places}
    lines = (
        f"{name} = {{ {', '.join(f'{k!r} = {v!r}' for k, v in t.items())} }}" for name, t in tables.items()
    )
    env, stepper = GridEnv(world_of(task, "\n".join(['map = "."', *lines])), {}), Stepper(task)
    env.reset(seed=0)
    assert env.values in every_outcome(lambda choose: stepper.start(choose, Random(0)))
    for _ in range(10):
        before = env.values
        actions = {agent.name: random.choice(enabled_actions(agent, before)) for agent in task.agents}
        env.step({a: env.moves[a].index("stay" if name == "wait" else name) for a, name in actions.items()})
        found = [(completed(task, step), after) for step, after in steps_from(stepper, before, actions)]
        assert env.values in [after for done, after in found if not any(done < more for more, _ in found)]


def completed(task, step):
    return {a for a, name in step.actions.items() if evaluator(step)(task.agent[a].action[name].completes)}
