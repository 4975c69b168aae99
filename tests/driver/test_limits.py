"""Limits end work that reaches no checkpoint. Here such work never ends, so no test needs a stopwatch."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from support.commands import BUTTONS, TASKS, contents, program, teamc
from support.compiling import CASES
from teamc.compiler import Limits, build, check
from teamc.compiler.base.budget import LimitError, checkpoint, stage, time_limit
from teamc.compiler.cli import progress
from teamc.compiler.cli.main import main
from teamc.compiler.driver.supervisor import CommandLimits, supervise
from teamc.compiler.pipeline import pipeline

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals or `ulimit`")

# One operation that needs 2**60 nodes: each bit of the first half is paired with one of the second.
ENDLESS_OPERATION = """
import sys
from teamc.compiler.pipeline import pipeline
def synthesise(game, *_):
    print("started", file=sys.stderr, flush=True)
    bit = game.manager.variable
    halves = [game.manager.all_of(bit(n).equiv(bit(n + 60)) for n in range(k, 60, 4)) for k in range(4)]
    (halves[0] & halves[1]) & (halves[2] & halves[3])
pipeline.synthesise = synthesise
"""
LARGE = ["build", TASKS / "rendezvous.team", "-D", "N=20"]


def reason(done):
    (result,) = json.loads(done.stdout)["results"]
    assert (done.returncode, result["verdict"]) == (3, "unknown")
    return result["reason"]


def test_stopping_reaches_work_under_a_nested_limit():
    with time_limit(None) as outer, time_limit(100):
        checkpoint()
        outer.stop("enough")
        with pytest.raises(LimitError, match="enough"):
            checkpoint()


def test_verdicts_are_kept_when_later_work_is_left_behind(monkeypatch):
    text = "agents a  props p\n check first: !p  check second: !p  check third: !p"
    check(text)  # Imports would eat the limit.
    decide, release = pipeline.decide, threading.Event()
    monkeypatch.setattr(
        pipeline, "decide", lambda *given: decide(*given) if given[1].name == "first" else release.wait()
    )
    report = check(text, time_limit=CommandLimits(1))
    release.set()
    assert [result.verdict for result in report.results] == ["holds", "unknown", "unknown"]
    assert report["third"].reason == "the time limit was reached"


def test_supervised_work_may_call_the_api():
    assert supervise(lambda: check(BUTTONS), Limits(60))


def test_progress_is_told_the_stage():
    told = threading.Event()

    def work():
        with stage("outer"), stage("inner"):
            return told.wait(60)

    assert supervise(work, Limits(progress=lambda stages: stages == ("outer", "inner") and told.set()))


def test_long_work_is_logged_apart_from_the_json(monkeypatch, capsys):
    decide = pipeline.decide
    monkeypatch.setattr(progress, "_FIRST_LOG_SECONDS", 0.01)
    monkeypatch.setattr(pipeline, "decide", lambda *given: threading.Event().wait(0.5) or decide(*given))
    assert main(["check", BUTTONS, "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["results"] and "s so far" in err


def test_the_time_limit_ends_one_long_operation_and_leaves_the_earlier_build(tmp_path):
    earlier = build(LARGE[1], tmp_path / "rm", defines={"N": 2}).files
    done = teamc(*LARGE, "-o", tmp_path / "rm", "--time-limit", "1.5", "--json", before=ENDLESS_OPERATION)
    assert (reason(done), contents(tmp_path / "rm")) == ("the time limit was reached", earlier)


@pytest.mark.parametrize(
    "before",
    [
        ENDLESS_OPERATION,
        "import threading; from teamc.compiler.pipeline import pipeline\n"
        "pipeline.synthesise = lambda *_: [b'x' * (300 << 20), threading.Event().wait()]",
    ],
    ids=["diagrams", "python"],
)
def test_the_memory_limit_gives_unknown(tmp_path, before):
    done = teamc(*LARGE, "--memory-limit", "200M", "--json", before=before, cwd=tmp_path)
    assert reason(done) == "the memory limit was reached"


def test_a_verdict_is_printed_before_its_explanation_is_sought():
    before = """from teamc.compiler.explain import explain; import sys
explain.explain = lambda *_, **__: print(sys.stdin.readline(), end="")"""
    command = [*program(before), "check", CASES / "lift.team"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "goal: fails\n" and "cannot win" in process.stdout.readline()
        process.stdin.write("sought\n")
        process.stdin.close()
        assert process.stdout.read().endswith("sought\n") and process.wait() == 1


def test_all_verdicts_come_before_any_cause(tmp_path, capsys):
    (tmp_path / "t.team").write_text("agents a  props p  check one: p  check two: !p")
    assert main(["check", str(tmp_path / "t.team")]) == 1
    lines = [line for line in capsys.readouterr().out.splitlines() if line[:1].strip()]
    assert lines == ["one: fails", "two: holds", "why one fails:"]


@pytest.mark.parametrize("command", ["check", "build"])
def test_json_has_the_same_keys_after_a_limit(command, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    keys = []
    for more in [], ["--time-limit", "1e-9"], ["--time-limit", "1e-9", "--emit", "ir"]:
        assert main([command, BUTTONS, "--json", *more]) == (3 if more else 0)
        keys.append(list(json.loads(capsys.readouterr().out)))
    assert keys[0] == keys[1] == keys[2]


def test_one_endless_operation_in_an_explanation_costs_only_the_explanation():
    before = ENDLESS_OPERATION + "from teamc.compiler.explain import explain; explain.case_of = synthesise"
    done = teamc("check", CASES / "lift.team", "--json", before=before)
    (result,) = json.loads(done.stdout)["results"]
    assert (done.returncode, result["explanation"]["cause"]) == (1, "undetermined")


@posix
def test_ctrl_c_ends_one_long_operation(tmp_path):
    usual = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [*program(usual + ENDLESS_OPERATION), *LARGE]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("interrupted\n", 130)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce `ulimit -v`")
def test_it_builds_in_two_gigabytes_of_address_space(tmp_path):
    before = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))"
    assert teamc(*LARGE, before=before, cwd=tmp_path).returncode == 0


@posix
def test_a_disk_that_fills_up_leaves_the_earlier_build(tmp_path):
    earlier = build(BUTTONS, tmp_path / "rm").files
    before = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    done = teamc("build", BUTTONS, "--joint", "all", "-o", tmp_path / "rm", before=before)
    assert (done.returncode, contents(tmp_path / "rm")) == (2, earlier)
    assert "File too large" in done.stderr and list(tmp_path.iterdir()) == [tmp_path / "rm"]


def test_builds_at_once_share_a_new_parser_cache_and_one_destination(tmp_path, monkeypatch):
    expected = build(BUTTONS).files
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    command = [*program(), "build", BUTTONS]
    processes = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert contents(tmp_path / "buttons_rm") == expected
    assert len(list((tmp_path / "cache" / "teamc").iterdir())) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce `ulimit -v`")
@pytest.mark.parametrize("megabytes", [24, 32, 48, 64, 96, 128, 200, 400])
def test_any_address_space_gives_a_verdict_or_says_that_it_is_too_small(tmp_path, megabytes):
    before = f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({megabytes << 20},) * 2)"
    done = teamc("build", BUTTONS, before=before, cwd=tmp_path)
    is_told = done.returncode == 3 and "the memory limit was reached" in done.stdout + done.stderr
    assert done.returncode == 0 or (is_told and megabytes < 400 and "Traceback" not in done.stderr), (
        done.stderr
    )
