"""`teamc train`, as a user runs it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.sample_worlds import TASKS
from teamc.compiler.base.budget import OUT_OF_TIME, LimitError, checkpoint
from teamc.compiler.cli.main import main
from teamc.compiler.train import session

SHORT = ["train", "buttons.team", "--steps", "2500", "--seeds", "2"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    folder = tmp_path / "my tasks"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for suffix in ("team", "toml"):
        shutil.copy(TASKS / f"buttons.{suffix}", folder)


def as_json(capsys, *words):
    assert main([*words, "--json", "--no-pictures"]) == 0
    return json.loads(capsys.readouterr().out)


def test_it_writes_the_same_files_each_time(capsys):
    assert main(SHORT) == main([*SHORT, "-o", "again"]) == 0
    assert "2,500  2 of 2" in capsys.readouterr().out
    files = {path.name: path.read_bytes() for path in Path("buttons_training").iterdir()}
    assert files == {path.name: path.read_bytes() for path in Path("again").iterdir()}
    assert sorted(files) == [f"explorer.{suffix}" for suffix in ("csv", "gif", "npz", "png")]

    header, *rows = (line.split(",") for line in files["explorer.csv"].decode().splitlines())
    assert header == ["seed", "step", "length", "completed", "reward"]
    with Image.open("again/explorer.gif") as animation:
        assert animation.n_frames == int(rows[2][2]) + 1
    with np.load("again/explorer.npz") as policies:
        assert policies["moves/a1"][policies["1/a1"][0, 0, 0].argmax()] == "right"


def test_a_try_goal_does_not_loosen_the_check_of_the_world_for_another_goal(capsys):
    Path("ford.team").write_text("""agents a  var at: {near, far, river} = near  var stone: 0..3 = 0
        action wade by a { pre at == near & stone < 3
                           post chance { 0.5: stone := stone + 1  0.5: at := river } }
        rule { when stone == 3  post at := far }
        action swim by a { pre at == river  post at := far }
        goal lucky: try F at == far
        goal sure: F at == far""")
    Path("ford.toml").write_text('map = "a W"\n[starts]\na = "a"\n[places]\nwade = "W"')
    words = ["train", "ford.team", "--steps", "100", "--seeds", "1", "--no-pictures", "--goal"]
    assert main([*words, "lucky"]) == 0
    assert main([*words, "sure"]) == 2
    assert "no place for `swim`" in capsys.readouterr().err


def test_json_has_each_test_and_a_seed_stands_alone(capsys):
    both = as_json(capsys, *SHORT)
    assert [[test["step"] for test in run["tests"]] for run in both["runs"]] == [[1000, 2000, 2500]] * 2
    assert both["runs"][0]["tests"][0] | {"length": 0} == {
        "step": 1000,
        "length": 0,
        "completed": True,
        "reward": 1,
    }
    assert both["moves"] == 2 * 2500 * 3
    assert as_json(capsys, *SHORT, "--seed", "1", "--seeds", "1")["runs"] == both["runs"][1:]


def test_saved_ways_serve_another_goal_without_a_step(capsys):
    as_json(capsys, *SHORT)
    task = Path("buttons.team")
    task.write_text(task.read_text().replace("F goal", "F red"))
    again = ["train", "buttons.team", "--ways", "buttons_training/explorer.npz", "--seeds", "3"]
    reused = as_json(capsys, *again, "-o", "red")
    assert reused["moves"] == 0
    assert all(test["completed"] and test["length"] < 16 for run in reused["runs"] for test in run["tests"])
    assert main([*again, "-o", "drawn"]) == 0
    assert "3 of 3" in capsys.readouterr().out
    assert as_json(capsys, *again, "--steps", "10")["moves"] == 3 * 10 * 3


def test_ways_that_do_not_fit_are_refused(capsys):
    def refusal(file, *words):
        assert main([*SHORT, "--ways", file, "-o", "other", *words]) == 2
        return capsys.readouterr().err

    as_json(capsys, *SHORT)
    as_json(capsys, *SHORT, "--learner", "dqprm")
    saved, world = "buttons_training/explorer.npz", Path("buttons.toml")
    with np.load(saved) as arrays:
        np.savez("damaged.npz", **{**arrays, "0/a1/map": arrays["0/a1/map"] + 99})
    assert "is damaged" in refusal("damaged.npz")
    assert "cannot be read" in refusal("absent.npz")
    assert "no learnt ways" in refusal("buttons.toml")
    assert "no learnt ways" in refusal("buttons_training/dqprm.npz")
    assert "is for `explorer`" in refusal(saved, "--learner", "dqprm")
    world.write_text(world.read_text().replace("1 . Y", "1 Y ."))
    assert "another world" in refusal(saved)
    assert not Path("other").exists()


def test_it_says_when_nothing_was_learnt(capsys):
    (warning,) = as_json(
        capsys, *SHORT, "--learner", "centralised", "--test-every", "5000", "--steps", "5", "--seeds", "1"
    )["diagnostics"]
    assert "no seed completed" in warning["message"]


def test_it_points_at_a_door_that_the_task_has_no_reason_to_open(capsys):
    task, world = Path("buttons.team"), Path("buttons.toml")
    task.write_text(task.read_text() + "props key  action take by a1 { post key }")
    world.write_text(world.read_text().replace('open = "red"', 'open = "key"'))
    _, door = (found for found in as_json(capsys, *SHORT)["diagnostics"] if found["code"] == "training")
    assert (door["file"], door["line"]) == ("buttons.toml", len(world.read_text().splitlines()))


@pytest.mark.parametrize("learner", ["explorer", "dqprm", "centralised", "independent"])
def test_it_gives_the_same_results_without_numba(learner, capsys):
    words = [*SHORT, "--learner", learner, "--steps", "300", "--seeds", "1"]
    expected = as_json(capsys, *words)["runs"]
    program = "import sys; sys.modules['numba'] = None; from teamc.compiler.cli.main import run; run()"
    command = [sys.executable, "-W", "error", "-c", program, *words, "--json", "--no-pictures", "-o", "slow"]
    slow = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert slow["runs"] == expected
    assert "numba is not installed" in slow["diagnostics"][0]["message"]
    assert Path(f"slow/{learner}.npz").read_bytes() == Path(f"buttons_training/{learner}.npz").read_bytes()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--world", "buttons.tom"], "did you mean `buttons.toml`"),
        (["--world", "."], "is a folder"),
        (["--world", "buttons.team"], "this is not TOML"),
        (["-o", "buttons.team/below"], "not a writable folder"),
        (["--discount", "1.5"], "at most 1"),
        (["--steps", "10000000000"], "more than 1,000,000 tests"),
    ],
)
def test_bad_input_is_refused_before_training(words, cause, capsys):
    assert main([*SHORT, *words]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("buttons_training").exists()


def test_a_task_needs_a_world_and_a_goal_that_holds(capsys):
    task = Path("buttons.team")
    task.write_text(task.read_text().replace("F goal", "F (goal & !red)"))
    assert main(SHORT) == 1
    Path("buttons.toml").unlink()
    assert main(SHORT) == 2
    assert "training needs a world" in capsys.readouterr().err


def test_the_time_limit_leaves_earlier_results(capsys):
    as_json(capsys, *SHORT)
    before = Path("buttons_training/explorer.csv").read_bytes()
    assert main([*SHORT, "--steps", "100000000", "--time-limit", "0.5"]) == 3
    assert Path("buttons_training/explorer.csv").read_bytes() == before


def stored(folder="buttons_training"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def after_two_seeds(monkeypatch):
    """Has something happen in the training's thread, before the third seed."""

    def arrange(event):
        def train(*arguments, train=session.train):
            for number, trained in enumerate(train(*arguments)):
                if number == 2:
                    event()
                yield trained

        monkeypatch.setattr(session, "train", train)

    return arrange


def out_of_time(*_):
    raise LimitError(OUT_OF_TIME)


def test_a_limit_keeps_the_finished_seeds_and_no_older_picture(after_two_seeds, capsys):
    assert main([*SHORT, "--seed", "7"]) == 0
    capsys.readouterr()
    whole = as_json(capsys, *SHORT, "-o", "whole")
    after_two_seeds(out_of_time)
    assert main([*SHORT, "--seeds", "5", "--json"]) == 3
    cut = json.loads(capsys.readouterr().out)
    assert (cut["runs"], stored()) == (whole["runs"], stored("whole"))
    assert "2 of 5 seeds" in cut["diagnostics"][-1]["message"]
    assert "--seed 2 --seeds 3" in cut["diagnostics"][-1]["hint"]


def test_a_limit_while_drawing_keeps_all_seeds(monkeypatch, capsys):
    monkeypatch.setattr("teamc.compiler.train.pictures.animation", out_of_time)
    assert main(SHORT) == 3
    assert sorted(stored()) == ["explorer.csv", "explorer.npz"]
    assert "2 of 2 seeds, without pictures" in capsys.readouterr().err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_finished_seeds_and_then_takes_effect(number, after_two_seeds, capsys):
    def send():
        os.kill(os.getpid(), number)
        while not threading.Event().wait(0.01):
            checkpoint()

    def handler(*_):
        raise SystemExit(sorted(stored()))

    as_json(capsys, *SHORT, "-o", "whole")
    after_two_seeds(send)
    usual = signal.signal(number, handler)
    try:
        with pytest.raises(SystemExit, match=r"explorer\.csv"):
            main([*SHORT, "--seeds", "5"])
    finally:
        signal.signal(number, usual)
    assert stored() == stored("whole")
    assert "2,500  2 of 2" in capsys.readouterr().out


@pytest.mark.parametrize("suffix", ["csv", "npz", "png", "gif"])
@pytest.mark.parametrize("beside_a_run", [False, True])
def test_a_users_file_is_refused_before_training(suffix, beside_a_run, monkeypatch, capsys):
    Path("buttons_training").mkdir()
    if beside_a_run:
        as_json(capsys, *SHORT)
    Path(f"buttons_training/explorer.{suffix}").write_text("seed,step,length,completed,reward\n0,1,2,1,1\n")
    before = stored()
    monkeypatch.setattr(session, "train", None)
    assert main(SHORT) == 2
    assert f"explorer.{suffix}" in capsys.readouterr().err
    assert stored() == before


def test_a_folder_taken_during_the_training_costs_nothing(after_two_seeds, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    after_two_seeds(lambda: Path("explorer.csv").write_text("mine"))
    assert main([*SHORT, "--seeds", "3", "--no-pictures", "-o", ".", "--json"]) == 2
    (spare,) = tmp_path.glob("teamc-results-*")
    assert str(spare) in json.loads(capsys.readouterr().out)["diagnostics"][0]["hint"]
    assert sorted(stored(spare)) == ["explorer.csv", "explorer.npz"]
    assert Path("explorer.csv").read_text() == "mine"


@pytest.mark.parametrize("archive", ["with checksums", "without", "deleted"])
def test_an_earlier_run_gives_way_whole_and_nothing_else_does(archive, capsys):
    assert main(SHORT) == 0
    if archive == "without":
        with zipfile.ZipFile("buttons_training/explorer.npz", "a") as policies:
            policies.comment = b""
    elif archive == "deleted":
        Path("buttons_training/explorer.npz").unlink()
    Path("buttons_training/dqprm.png").write_text("mine")
    assert main([*SHORT, "--seed", "5", "--no-pictures"]) == 0
    assert sorted(stored()) == ["dqprm.png", "explorer.csv", "explorer.npz"]
    Path("buttons_training/explorer.png").write_text("mine")
    assert main([*SHORT, "--no-pictures"]) == 0
    assert stored()["explorer.png"] == b"mine"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf_8():
    name = os.fsdecode(b"caf\xe9")
    shutil.copy("buttons.toml", f"{name}.toml")
    assert main([*SHORT, "--world", f"{name}.toml"]) == 0
    assert len(stored(f"{name}_training")) == 4
