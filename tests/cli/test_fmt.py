"""`teamc fmt` on files, folders and standard input."""

import codecs
import io
import os
import sys

import pytest
from teamc.compiler.cli.main import main

UGLY, NEAT = b"props  p;goal:F p # \xc3\xa9", b"props p\ngoal: F p  # \xc3\xa9\n"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_a_folder_is_searched_but_for_what_is_hidden_or_installed(here, capsys):
    changed = [put(here / name, UGLY) for name in ("a.team", "deep/er/B.TEAM")]
    left = [put(here / name, UGLY) for name in (".git/c.team", "env/site-packages/d.team", "e.txt")]
    neat = put(here / "neat.team", NEAT)
    os.utime(neat, (0, 0))
    assert main(["fmt", "--check"]) == 1
    assert capsys.readouterr().out == "would reformat a.team\nwould reformat deep/er/B.TEAM\n"
    assert {path.read_bytes() for path in changed} == {UGLY}

    assert main(["fmt", ".", "a.team"]) == main(["fmt", "--check", "."]) == 0
    assert capsys.readouterr().out.count("reformatted") == 2
    assert [path.read_bytes() for path in changed + left] == [NEAT] * 2 + [UGLY] * 3
    assert neat.stat().st_mtime == 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bad.team", b"props  p\ngoal: F (p", "bad.team:2:11"),
        ("bad.team", b"props  p # \xe9", "not UTF-8"),
        ("bad.ispl", UGLY, "not a .team file"),
    ],
)
def test_a_bad_file_is_left_alone_and_does_not_stop_the_others(here, capsys, name, content, message):
    bad, good = put(here / name, content), put(here / "good.team", UGLY)
    assert main(["fmt", name, "missing.team", "good.team"]) == 2
    errors = capsys.readouterr().err
    assert message in errors and "there is no file missing.team" in errors
    assert (bad.read_bytes(), good.read_bytes()) == (content, NEAT)


def test_the_mark_the_line_ends_the_mode_and_links_are_kept(here):
    file = put(here / "real" / "a.team", codecs.BOM_UTF8 + b"props  p\r\ngoal:F p")
    file.chmod(0o640)
    (here / "link.team").symlink_to(file)
    assert main(["fmt", "link.team"]) == 0
    assert file.read_bytes() == codecs.BOM_UTF8 + b"props p\r\ngoal: F p\r\n"
    assert (here / "link.team").is_symlink() and file.stat().st_mode & 0o777 == 0o640
    assert os.listdir(file.parent) == ["a.team"]


@pytest.mark.parametrize(
    ("words", "content", "status", "output"),
    [
        (["-"], UGLY, 0, NEAT),
        (["-"], b"goal: (", 2, b""),
        (["--check", "-"], UGLY, 1, b"would reformat <stdin>\n"),
        (["--check", "-"], NEAT, 0, b""),
        (["-", "a.team"], UGLY, 2, b""),
    ],
)
def test_standard_input(monkeypatch, capsysbinary, words, content, status, output):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert main(["fmt", *words]) == status
    assert capsysbinary.readouterr().out == output
