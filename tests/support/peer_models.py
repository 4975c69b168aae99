"""Explores small ISPL and SRML models through the interpreter, and compares their errors with snapshots."""

from itertools import product

from teamc.compiler.base.diagnostics import InputError, Source
from teamc.compiler.model.interpret import enabled_actions, evaluate, successors
from teamc.compiler.model.ir import Step

from support.places import ROOT
from support.snapshot import assert_matches

SNAPSHOTS = ROOT / "tests" / "snapshots"


def all_states(task):
    for values in product(*(variable.domain for variable in task.variables)):
        yield dict(zip(task.variable, values, strict=True))


def initial_states(task):
    return [state for state in all_states(task) if evaluate(task.initial, state)]


def after(task, state, **actions):
    return list(successors(task, Step(state, actions, {})))


def next_states(task, state):
    joint_actions = product(*(enabled_actions(agent, state) for agent in task.agents))
    found = [
        new
        for joint in joint_actions
        for new in after(task, state, **dict(zip(task.agent, joint, strict=True)))
    ]
    return list({tuple(new.values()): new for new in found}.values())


def reachable(task):
    found = initial_states(task)
    for state in found:
        found += [new for new in next_states(task, state) if new not in found]
    return found


def assert_snapshot(lower, path):
    try:
        found = lower(Source(path.name, path.read_text(encoding="utf-8"))).warnings
    except InputError as error:
        found = error.diagnostics
    text = "".join(f"{diagnostic.severity}[{diagnostic.code}] {diagnostic}\n" for diagnostic in found)
    assert text
    assert_matches(path.with_suffix(".err"), text)
