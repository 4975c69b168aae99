"""The documented examples learn. They run only with the `learn` extra, and take a few minutes."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from support.places import ROOT
from teamc.compiler import build


@pytest.mark.parametrize(
    ("script", "library"), [("solo_dqn.py", "stable_baselines3"), ("team_rllib.py", "ray")]
)
def test_the_example_learns(tmp_path, script, library):
    if "TEAMC_LEARN" not in os.environ or not find_spec(library):
        pytest.skip("install the `learn` extra and set TEAMC_LEARN=1")
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    build(ROOT / "stdlib" / "tasks" / "buttons.team", tmp_path / "buttons_rm")
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    before, after = map(float, re.findall(r"^(?:before|after): (.*)$", printed, re.MULTILINE))
    assert before < 0.5 < 0.9 < after
