"""What a package may replace."""

import os
import shutil
from pathlib import Path

import pytest
from support.commands import BUTTONS, contents
from support.places import ROOT
from teamc.compiler import build
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.emit.output import check_destination

TASK = "const N = 2  agents r[1..N]  props p  action go by r together { post p }  goal: F p\n"
FORMAT_1 = ROOT / "tests" / "format_1"
RM = Path("my out", "rm")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def report():
    return build(BUTTONS, explain=False)


@pytest.mark.parametrize("name", ["t", 'a "b". c\\', "long-name " * 15, "x" * 200, "caf\udce9"])
def test_the_same_task_replaces_its_package_whole(name):
    task = Path(f"{name}.team")
    task.write_text(TASK)
    build(task, RM, defines={"N": 3}, tests=True)
    (RM / "__pycache__").mkdir()
    task.write_text(TASK.replace("goal:", "goal renamed:").replace("go by", "walk by"))
    check_destination(RM, str(task))
    assert build(task.absolute(), RM).files == contents(RM)
    assert list(RM.parent.iterdir()) == [RM] and not (RM / "__pycache__").exists()


def test_another_tasks_package_is_refused(report):
    report.write(RM)
    Path("other.team").write_text(TASK)
    for attempt in (lambda: build("other.team", RM), lambda: check_destination(RM, "other.team")):
        with pytest.raises(InputError, match=r"another task, buttons\.team"):
            attempt()
    assert contents(RM) == report.files


def test_tasks_of_one_name_are_told_apart_while_both_exist():
    for place, text in (("a", TASK), ("b", TASK.replace("N = 2", "N = 3"))):
        Path(place).mkdir()
        Path(place, "task.team").write_text(text)
    try:
        os.setxattr("a", "user.test", b"")
    except (AttributeError, OSError):
        pytest.skip("this disk has no extended attributes")
    build("a/task.team", RM)
    with pytest.raises(InputError, match=r"another task, a/task\.team"):
        build("b/task.team", RM)
    shutil.rmtree("a")
    assert build("b/task.team", RM).files == contents(RM)


def test_a_package_without_checksums_is_replaced_by_its_own_task_alone(report):
    shutil.copytree(FORMAT_1 / "plate_rm", RM)
    with pytest.raises(InputError, match=r"another task, plate\.team"):
        report.write(RM)
    assert build(FORMAT_1 / "plate.team", RM).files == contents(RM)


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("notes.txt", lambda _: "mine"),
        (".teamc-notes", lambda _: "mine"),
        ("copy.py", str),
        ("a1.py", lambda _: "x = 1"),
        ("a1.py", lambda text: text + "x = 1\n"),
        ("a1.py", lambda text: text.replace("target=1", "target=2")),
    ],
)
def test_a_users_file_or_edit_is_never_lost(report, name, edit):
    report.write(RM)
    text = edit(report.files["a1.py"])
    (RM / name).write_text(text, encoding="utf-8")
    for attempt in (check_destination, report.write):
        with pytest.raises(InputError, match=f"holds {name}"):
            attempt(RM)
    assert contents(RM) == {**report.files, name: text}


def test_layout_is_no_edit(report):
    report.write(RM)
    for name, text in report.files.items():
        text = text.replace('"yellow"', "'yellow'").replace("),\n)", "))").replace("\n", "\r\n")
        (RM / name).write_bytes(text.encode("utf-8-sig"))
    report.write(RM)
    assert contents(RM) == report.files


def test_a_file_or_the_current_folder_is_refused():
    Path("file").write_text("mine")
    for place in (Path("file"), Path("file", "rm")):
        with pytest.raises(InputError, match="is a file"):
            check_destination(place)
    with pytest.raises(InputError, match="current folder"):
        check_destination(Path())
