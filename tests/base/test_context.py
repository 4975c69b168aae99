"""Each call has its own context."""

import gc
import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from attrs import asdict
from support.commands import BUTTONS
from support.compiling import CASES
from teamc.compiler import Effort, build, check, load
from teamc.compiler.base.budget import LimitError, checkpoint, time_limit
from teamc.compiler.base.context import Context, current
from teamc.compiler.base.memory import container_limits
from teamc.compiler.cli.main import main
from teamc.compiler.logic import bdd
from teamc.compiler.pipeline import pipeline


def live_managers():
    gc.collect()
    return {each for each in gc.get_objects() if type(each) is bdd.Manager}


@pytest.fixture
def spy(monkeypatch):
    """Runs a function of the test's, on the game, before each verdict."""
    decide = pipeline.decide
    return lambda look: monkeypatch.setattr(
        pipeline, "decide", lambda *given: [look(given[0]), decide(*given)][1]
    )


def test_the_effort_comes_from_the_keyword_the_option_or_the_context(spy):
    seen = []
    spy(lambda _: seen.append(current().effort.fruitless_searches))
    check(BUTTONS), check(BUTTONS, effort=2), main(["check", BUTTONS, "--effort", "0.5"])
    with Context(Effort(fruitless_searches=7)).entered():
        check(BUTTONS)
    assert seen == [4, 8, 2, 7]
    assert set(asdict(Effort().scaled(1e-12)).values()) == {1}


@pytest.mark.parametrize("factor", ["0", "-1", "nan", "inf"])
def test_an_effort_that_is_no_factor_is_refused(factor):
    assert main(["check", BUTTONS, f"--effort={factor}"]) == 2
    with pytest.raises(ValueError, match="above 0"):
        check(BUTTONS, effort=float(factor))


def test_a_bound_on_work_holds_only_inside():
    with (
        pytest.raises(LimitError, match="--effort"),
        time_limit(None, work=1000),
        time_limit(None, work=10**9),
    ):
        checkpoint(2000)
    checkpoint(2000)


def test_two_threads_are_inside_the_api_at_once_with_managers_of_their_own(spy):
    meeting, managers = threading.Barrier(2), []
    spy(lambda game: (managers.append(game.manager), meeting.wait(60)))
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(check, [BUTTONS, BUTTONS]))
    assert managers[0] is not managers[1]


def test_builds_in_threads_are_those_of_one_thread():
    tasks = [BUTTONS, CASES / "relay.team", CASES / "plate.team"]
    with ThreadPoolExecutor(3) as pool:
        assert [report.files for report in pool.map(build, tasks)] == [build(task).files for task in tasks]


@pytest.mark.parametrize(
    "call, name", [(check, "overflow.ispl"), (check, "lift.team"), (build, "pursuit.team")]
)
def test_a_call_keeps_no_task_and_no_manager_and_leaves_the_environment(call, name):
    environment, managers = dict(os.environ), live_managers()
    task = load(CASES / name)
    call(task)
    task = weakref.ref(task)
    for thread in threading.enumerate():
        if thread.name == "teamc worker":
            thread.join(5)
    assert (live_managers() - managers, task(), dict(os.environ)) == (set(), None, environment)


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "700"}, [700]),
        ("0::/", {"memory.max": "500"}, [500]),
        ("3:cpu:/a\n4:memory:/a\n0::/", {"memory/a/memory.limit_in_bytes": "300"}, [300]),
        ("4:blkio,memory:/host/only", {"memory/memory.limit_in_bytes": "200"}, [200]),
        ("", {}, []),
    ],
)
def test_a_container_s_limit_is_found(tmp_path, membership, files, expected):
    for name, text in {**files, "cgroup": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert container_limits(str(tmp_path / "cgroup"), str(tmp_path)) == expected


@pytest.mark.skipif(os.name == "nt", reason="it has no control groups")
def test_diagrams_are_sized_for_the_call_and_the_container(monkeypatch):
    def size(memory):
        with Context(memory=memory).entered():
            return bdd.manager(large=True)._capacity * 48

    assert size(200 << 20) < 200 << 20 < size(400 << 20)
    monkeypatch.setattr("teamc.compiler.base.memory.container_limits", lambda: [200 << 20])
    assert size(400 << 20) < 200 << 20
