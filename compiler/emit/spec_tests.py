"""The pytest file of `teamc build --tests`. It holds a copy of the task, so it runs from anywhere."""

from ..base.source import TaskSource
from ..certify.violation import Guarantee
from ..logic.expr import has_state_formula
from ..model.ir import Question, Task
from ..model.results import Result
from .literals import Literals, docstring

_OPENING = '''\
"""Property-based tests of these machines against their task. They need pytest and Hypothesis.

To test your own environment and labelling function, put this in a file of your own:

    from PACKAGE.test_machines import spec

    def test_my_labels():
        spec.check_env(make_env(), label)
"""

from hypothesis import HealthCheck, given, settings

from teamc.compiler.testing import Spec

from . import machines

TASK = {text}

spec = Spec.loads({arguments})
examples = settings(max_examples=50, deadline=None, database=None, suppress_health_check=list(HealthCheck))
'''

_ACCEPTED = """

@examples
@given(spec.following_runs())
def test_following_the_machines_is_accepted(run):
    assert spec.accepted(run){unassumed}{untypical}
"""

_WINS = """

@examples
@given(spec.following_runs())
def test_following_the_machines_meets_the_goal(run):
    assert spec.holds(run){unassumed}{untypical}
"""

_TRIED = """

@examples
@given(spec.following_runs())
def test_following_the_machines_is_accepted_only_with_the_goal(run):
    assert spec.holds(run) or not spec.accepted(run){untypical}
"""

_HONEST = """

@examples
@given(spec.arbitrary_runs())
def test_every_accepted_run_meets_the_goal(run):
    assert spec.holds(run) or not spec.accepted(run){untypical}
"""

_COMPLETE = """

@examples
@given(spec.arbitrary_runs())
def test_every_run_that_meets_the_goal_is_paid(run):
    assert spec.paid(run) or not spec.holds(run){untypical}
"""

_PAID_ONCE = """

@examples
@given(spec.arbitrary_runs())
def test_pay_comes_with_acceptance_and_is_given_back_without_it(run):
    for name, replay in spec.replay(run).items():
        machine = machines[name]
        total = int(machine.states[machine.initial].accepting)
        for reward, accepting in zip(replay.rewards, replay.accepting, strict=True):
            total += reward
            assert total == accepting
"""

_PROGRESS = """

@examples
@given(spec.arbitrary_runs())
def test_progress_is_full_just_when_a_machine_accepts(run):
    for replay in spec.replay(run).values():
        for progress, accepting in zip(replay.progress, replay.accepting, strict=True):
            assert progress == 1 if accepting else 0 <= progress < 1
"""

_PATIENT = """

@examples
@given(spec.arbitrary_runs())
def test_reading_an_observation_again_changes_nothing(run):
    for machine in machines.values():
        state = machine.initial
        for step in run.prefix + run.cycle:
            state, _ = machine.step(state, step.state)
            assert machine.clocked or machine.step(state, step.state) == (state, 0)
"""


def spec_tests(task: Task, result: Result) -> str:
    settings: dict[str, object] = {"goal": result.name, "format": task.language}
    if isinstance(task.source, TaskSource):
        given = {"defines": task.source.defines, "files": task.source.files}
        settings |= {key: value for key, value in given.items() if value}
    arguments = ["TASK", "machines", *(Literals().source(v, f"{key}=") for key, v in settings.items())]
    text = _OPENING.format(text=docstring(task.source.text.rstrip("\n")), arguments=", ".join(arguments))

    query = next(query for query in task.queries if query.name == result.name)
    is_about_one_run = not has_state_formula(query.formula)
    # Punishers are paid for punishing, on top of their own part.
    is_paid_once = result.kind != "ongoing" and not result.losers
    any_patient = not all(machine.clocked for machine in result.machines.values())
    wins = Guarantee.FOLLOWING_WINS in result.certified or not query.is_try
    parts = {
        _ACCEPTED: wins,
        _WINS: is_about_one_run and wins,
        _TRIED: is_about_one_run and (not wins or bool(task.assumptions)),
        _HONEST: is_about_one_run,
        _COMPLETE: is_about_one_run
        and Guarantee.COMPLETE in result.certified
        and query.question is not Question.EQUILIBRIUM,
        _PAID_ONCE: is_paid_once,
        _PROGRESS: result.kind == "finishing" and not result.losers,
        _PATIENT: any_patient,
    }
    excuses = {
        "unassumed": " or not spec.keeps_assumptions(run)" * bool(task.assumptions),
        "untypical": " or not spec.is_typical(run)" * bool(task.chances),
    }
    return text + "".join(part.format(**excuses) for part, applies in parts.items() if applies)
