"""The README, the tutorial and the modelling advice do what they say."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support.commands import teamc
from support.manual import blocks, fenced
from support.places import ROOT
from teamc.compiler import build, check


def test_the_tutorial_runs_from_top_to_bottom(tmp_path):
    for language, text in fenced("tutorial"):
        first, _, rest = text.partition("\n")
        if language == "console":
            printed = teamc(*shlex.split(first)[2:], cwd=tmp_path).stdout
            assert re.match(".*".join(map(re.escape, rest.split("  ...\n"))), printed, re.DOTALL), printed
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=tmp_path, check=True)
        else:
            with (tmp_path / first.split()[1].rstrip(",")).open("a", encoding="utf-8") as file:
                file.write(text)
    assert list(tmp_path.glob("bridge_training/*.gif"))


@pytest.mark.parametrize("task", blocks("modelling", "team"), ids=lambda _: "task")
def test_only_the_goals_marked_as_lost_fail(task):
    for result in check(task, explain=False).results:
        assert result.verdict == ("fails" if result.name.startswith("lost") else "holds")


def test_the_readme_builds_its_task_and_wraps_an_environment(tmp_path):
    code = dict(fenced("README"))
    build(code["team"], tmp_path / "buttons_rm")
    shutil.copy(ROOT / "docs" / "examples" / "corridors.py", tmp_path)
    subprocess.run([sys.executable, "-c", code["python"]], cwd=tmp_path, check=True)
