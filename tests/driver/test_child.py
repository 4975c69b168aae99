"""A call with a limit runs in a child process."""

import io
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.commands import BUTTONS, contents
from support.compiling import CASES
from teamc.compiler import InputError, Limits, build, check, load, verify
from teamc.compiler.driver.child import _Pickler
from teamc.compiler.logic.expr import Apply, Op, Var

# The second check's diagrams are far too large for any limit here.
PRODUCT = """agents anyone
var x, y: 0..65535 = unknown
check first: x >= 0
check second: x * y != 1000000007
"""


def test_a_limit_changes_no_answer(tmp_path):
    here = build(BUTTONS)
    assert build(BUTTONS, tmp_path / "rm", time_limit=100).files == contents(tmp_path / "rm") == here.files
    assert verify(load(BUTTONS), here.machines, time_limit=100)
    here, there = (check(CASES / "lift.team", time_limit=limit) for limit in (None, 100))
    assert there.results == here.results and "solving" in there.seconds_by_stage
    mends = there.explanations["goal"].mends
    assert [fix.applied() for fix in mends] == [fix.applied() for fix in here.explanations["goal"].mends]
    assert mends[0].edits[0].span.source is there.task.source


def test_bad_input_is_raised_in_the_caller():
    with pytest.raises(InputError, match="2:"):
        check("agents a\ngoal: F (\n", time_limit=100)


def test_a_limit_keeps_the_verdicts_leaves_no_process_and_binds_no_other_thread():
    started, before = threading.Event(), set(psutil.Process().children())
    with ThreadPoolExecutor() as pool:
        limited = pool.submit(check, PRODUCT, time_limit=Limits(100, 128 << 20, lambda _: started.set()))
        assert started.wait(60) and build(BUTTONS)
    first, second = limited.result().results
    assert (first.verdict, second.reason) == ("holds", "the memory limit was reached")
    assert check(PRODUCT, goal="second", time_limit=0.5)["second"].reason == "the time limit was reached"
    assert set(psutil.Process().children()) <= before


@pytest.mark.skipif(sys.platform != "linux", reason="it needs `fork`")
def test_it_works_in_a_daemonic_worker_of_a_script_without_a_guard(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import multiprocessing
from teamc.compiler import check
def verdict(_):
    return str(check({BUTTONS!r}, time_limit=100).verdict)
print(verdict(0), *multiprocessing.get_context("fork").Pool(1).map(verdict, [0]))
""")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("holds holds\n", "")


def test_an_expression_of_any_depth_can_be_sent():
    deep, file = Var("p"), io.BytesIO()
    for _ in range(5000):
        deep = Apply(Op.AND, (deep, Apply(Op.NOT, (deep,))))
    _Pickler(file).dump(deep)
    copy, depth = pickle.loads(file.getvalue()), 0
    while isinstance(copy, Apply):
        assert copy.args[1].args[0] is copy.args[0]
        copy, depth = copy.args[0], depth + 1
    assert (copy, depth) == (Var("p"), 5000)
