"""The reference pages' Python, commands and transcripts run, beside a built buttons task."""

import re
import shlex
import shutil
import subprocess
import sys
from io import StringIO
from pathlib import Path

import pytest
from support.commands import BUTTONS, TASKS, program
from support.compiling import CASES
from support.manual import blocks
from teamc.compiler import build
from teamc.compiler.cli.main import main


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for task in (BUTTONS, TASKS / "office.team", CASES / "bridge_blind.team"):
        shutil.copy(task, tmp_path)
    Path("deterrent.team").write_text(blocks("equilibria", "team")[0], encoding="utf-8")
    Path("first.txt").write_text(blocks("machine-files", "text")[0], encoding="utf-8")
    build("buttons.team", "buttons_rm")
    yield
    for name in [name for name in sys.modules if name.startswith("buttons_rm")]:
        del sys.modules[name]


@pytest.mark.parametrize("page", ["cli", "environments", "machine-files", "pictures", "runtime", "testing"])
def test_each_snippet_runs(page):
    for snippet in blocks(page, "python"):
        exec(snippet, {"__name__": "snippet"})


@pytest.mark.parametrize("page", ["ltl", "machine-files", "pictures"])
def test_each_command_succeeds(page, capsys):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("teamc ")]
    assert lines
    for line in lines:
        command, _, redirect = line.partition(" > ")
        assert main(shlex.split(command)[1:]) == 0, line
        printed = capsys.readouterr().out
        if redirect:
            Path(redirect).write_text(printed, encoding="utf-8")


@pytest.mark.skipif(not shutil.which("ltlcross"), reason="Spot is not on PATH")
def test_the_comparison_with_spot_finds_no_difference():
    (line,) = (line for line in blocks("ltl", "sh")[0].splitlines() if line.startswith("ltlcross"))
    words = [word.replace("teamc", shlex.join(program())) for word in shlex.split(line, comments=True)]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 0 and "No problem detected" in done.stderr


@pytest.mark.parametrize("page", ["equilibria", "explanations", "pictures"])
def test_each_transcript_is_what_is_printed(page, capsys, monkeypatch):
    """A last line of `...` stands for the rest."""
    for block in blocks(page, "console"):
        command, _, shown = block.partition("\n")
        answers = re.findall(r"\] > (.*\n)", shown)
        monkeypatch.setattr("sys.stdin", StringIO("".join(answers)))
        main(shlex.split(command)[2:])
        printed = "".join(f"{line.rstrip()}\n" for line in capsys.readouterr().out.rstrip().splitlines())
        start, is_cut, _ = shown.partition("  ...\n")
        assert (printed[: len(start)] if is_cut else printed) == start
