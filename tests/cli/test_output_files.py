"""What `draw`, `export` and `example` leave on the disk."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from support.commands import BUTTONS, contents, program
from support.disks import small_disk
from teamc.compiler import build
from teamc.compiler.cli import draw
from teamc.compiler.cli.main import main

TASK = "const N = 3  agents r[1..N]  props p  action go by r together { post p }  goal: F p\n"
NEARY = ["export", "t_rm", "--to", "neary"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.team").write_text(TASK)
    build("t.team", "t_rm", explain=False)


@pytest.mark.parametrize(
    "words",
    [["draw", "t_rm", "-o", "old.dot"], ["export", "t_rm", "-o", "new.json"], NEARY, ["example", "buttons"]],
)
def test_a_failed_write_leaves_no_trace_and_the_next_try_works(words, capsys):
    Path("old.dot").write_text("earlier")
    before = sorted(os.listdir()), contents(Path())
    with small_disk(20):
        status = main(words)
    assert (status, "too large" in capsys.readouterr().err) == (2, True)
    assert (sorted(os.listdir()), contents(Path())) == before
    assert main(words) == 0


def test_draw_refuses_before_it_builds(monkeypatch):
    monkeypatch.setattr(draw, "build", None)
    Path("folder.dot").mkdir()
    assert [main(["draw", BUTTONS, "-o", place]) for place in ("folder.dot", "t.team/a.dot")] == [2, 2]


@pytest.mark.parametrize("command", ["draw", "export"])
def test_standard_output_gets_the_document_and_nothing_else(command, capsys):
    main([command, "t_rm"])
    Path("log").write_text("before\n")
    with open("log", "a") as log:
        subprocess.run([*program(), command, "t_rm", "-o", "/dev/stdout"], stdout=log, check=True)
    assert Path("log").read_text() == "before\n" + capsys.readouterr().out


def test_json_replaces_only_a_file_named_so():
    Path("old.json").write_text("{}")
    Path("empty").touch()
    places = ("old.json", "empty", "empty", "t.team")
    assert [main(["export", "t_rm", "-o", place]) for place in places] == [0, 0, 0, 2]
    assert len(json.loads(Path("old.json").read_text())["machines"]) == 3
    assert Path("t.team").read_text() == TASK


def texts():
    return sorted(path.name for path in Path("neary").glob("*.txt"))


def test_text_files_replace_their_earlier_export_and_leave_the_rest():
    build(BUTTONS, "buttons_rm", explain=False)
    assert main(NEARY) == main(["export", "buttons_rm", "--to", "neary"]) == 0
    Path("neary/notes.txt").write_text("mine")
    Path("t.team").write_text(re.sub(r"\bp\b", "q", TASK))
    build("t.team", "t_rm", defines={"N": 2}, explain=False)
    assert main(NEARY) == 0
    assert texts() == ["a1.txt", "a2.txt", "a3.txt", "notes.txt", "r_1.txt", "r_2.txt"]
    assert "'q'" in Path("neary/r_1.txt").read_text()


def test_an_edited_text_file_stops_the_export(capsys):
    main(NEARY)
    Path("neary/.teamc.json").unlink()
    assert main(NEARY) == 0
    Path("neary/r_2.txt").write_text("0\n")
    before = contents(Path("neary"))
    assert (main(NEARY), contents(Path("neary"))) == (2, before)
    assert "holds r_2.txt" in capsys.readouterr().err


def test_names_that_differ_by_case_get_files_that_any_disk_tells_apart():
    Path("t.team").write_text(
        "agents a, A, All  props p  action go by a, A, All together { post p }  goal: F p"
    )
    assert main(["build", "t.team", "--joint", "all"]) == main(NEARY) == 0
    assert len({name.casefold() for name in texts()}) == 4


def test_names_that_are_not_utf_8():
    name = os.fsdecode(b"caf\xe9")
    Path(f"{name}.team").write_text(TASK)
    assert main(["build", f"{name}.team", "--tests", "-o", name]) == 0
    for _ in range(2):
        assert main(["draw", f"{name}.team", "--what", "witness", "-o", f"{name}.dot"]) == 0
        assert main(["export", name, "-o", f"{name}.json"]) == 0
        assert main(["export", name, "--to", "icarte", "-o", f"{name}_texts"]) == 0


@pytest.mark.parametrize(
    ("other", "joint", "names"),
    [("b", "all", ["team"]), ("team", "all", ["joint_team"]), ("b", "b", ["joint_b"])],
)
def test_a_joint_machine_with_an_agents_name_is_exported(other, joint, names):
    task = f"agents all, {other}  props p  action x by all, {other} together {{ post p }}  goal: F p"
    Path("t.team").write_text(task)
    assert main(["build", "t.team", "--joint", joint]) == main(["export", "t_rm", "-o", "t.json"]) == 0
    exported = json.loads(Path("t.json").read_text())["machines"]
    assert [machine["name"] for machine in exported] == ["all", other, *names]
    assert main(["verify", "t.team", "t.json"]) == main(["verify", "t.team", "t_rm"]) == 0
