"""The documented examples learn. They run only with the `learn` extra, and take a few minutes."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from places import ROOT


@pytest.mark.parametrize(
    ("script", "library"), [("solo_dqn.py", "stable_baselines3"), ("team_rllib.py", "ray")]
)
def test_the_example_learns(tmp_path, script, library):
    if "TEAMC_LEARN" not in os.environ or not find_spec(library):
        pytest.skip("install the `learn` extra and set TEAMC_LEARN=1")
    from teamc.compiler.cli.main import main

    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    assert (
        main(["build", str(ROOT / "stdlib" / "tasks" / "buttons.team"), "-o", str(tmp_path / "buttons_rm")])
        == 0
    )
    # Keep Ray on this machine: without a cluster file at home, it asks cloud providers where it is.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("max_workers: 0")
    local = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    printed = subprocess.check_output(
        [sys.executable, script], cwd=tmp_path, env=os.environ | local, text=True
    )
    before, after = map(float, re.findall(r"^(?:before|after): (.*)$", printed, re.MULTILINE))
    assert before < 0.5 < 0.9 < after
