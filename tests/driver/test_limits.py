"""Limits end work that reaches no checkpoint. Here such work never ends, so no test needs a stopwatch."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from support.commands import BUTTONS, TASKS, contents, program, teamc
from teamc.compiler import Limits, build, check
from teamc.compiler.base.budget import LimitError, checkpoint, stage, time_limit
from teamc.compiler.cli import progress
from teamc.compiler.cli.main import main
from teamc.compiler.driver.supervisor import supervise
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
    report = check(text, time_limit=1)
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
    earlier = build(BUTTONS, tmp_path / "rm").files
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


def test_an_operation_left_behind_hangs_neither_the_next_call_nor_the_exit():
    calls = f"""
from teamc.compiler import build
for size, seconds in (20, 1.5), (60, 0.5):
    print(build({str(LARGE[1])!r}, defines={{"N": size}}, time_limit=seconds).verdict)"""
    done = subprocess.run([sys.executable, "-c", ENDLESS_OPERATION + calls], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "unknown\nunknown\n")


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


@posix
@pytest.mark.parametrize("limits, memory", [("None", 900 << 20), ("Limits(memory=300 << 20)", 300 << 20)])
def test_the_api_sizes_diagrams_as_the_command_does(limits, memory):
    small_machine = "import os, psutil; os.sysconf = {'SC_PHYS_PAGES': 1000, 'SC_PAGE_SIZE': 1 << 20}.get\n"
    show = "from teamc.compiler.logic.bdd import manager; print(manager(large=True)._capacity)"
    call = f"from teamc.compiler import Limits, check; check({BUTTONS!r}, time_limit={limits})"
    command = (
        f"from teamc.compiler.cli.main import main; main(['check', {BUTTONS!r}, '--memory-limit', '{{}}'])"
    )
    from_api, from_command = (
        teamc(before=f"{small_machine}{code}\n{show}; raise SystemExit").stdout.split()[-1]
        for code in (call, command.format("6G" if limits == "None" else "300M"))
    )
    assert from_api == from_command and int(from_api) * 48 < memory
