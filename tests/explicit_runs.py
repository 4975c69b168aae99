"""Judges runs with the explicit interpreter, which shares nothing with the code that finds them."""

from teamc.compiler.logic.lasso import holds_on
from teamc.compiler.model import interpret


def assert_is_run(task, run):
    """It starts in a starting state, takes legal steps and, if it has a cycle, is fair."""
    steps = [*run.prefix, *run.cycle]
    assert interpret.evaluate(task.initial, steps[0].state)
    for step, following in zip(steps, [*steps[1:], *run.cycle[:1]], strict=False):
        for agent in task.agents:
            assert step.actions[agent.name] in interpret.enabled_actions(agent, step.state)
        assert interpret.is_allowed(task, step)
        assert following.state in list(interpret.successors(task, step))
    for fairness in task.fairness if run.cycle else ():
        assert any(interpret.evaluator(step)(fairness.condition) for step in run.cycle)


def satisfies(run, formula):
    return holds_on(formula, run.prefix, run.cycle, lambda atom, step: interpret.evaluate(atom, step.state))
