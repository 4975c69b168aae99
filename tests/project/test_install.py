"""The last commit installs as the README says, from a wheel and from a git URL. It takes a minute or two."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.manual import blocks
from support.places import ROOT

pytestmark = pytest.mark.skipif("TEAMC_INSTALL" not in os.environ, reason="set TEAMC_INSTALL=1")


def shell(line, folder):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")} | {
        "PATH": f"{Path(sys.executable).resolve().parent}{os.pathsep}{os.environ['PATH']}",
        "PIP_COMPILE": "0",
        "PYTEST_ADDOPTS": "tests/project/test_packaging.py",  # In place of the whole suite.
    }
    done = subprocess.run(line, shell=True, cwd=folder, env=variables, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"


def test_each_way_of_installing_works(tmp_path):
    clone = tmp_path / "clone"
    shell(f"git clone -q '{ROOT}' clone", tmp_path)
    for block in blocks("README", "sh"):
        shell(block, clone)
    shell(".venv/bin/pip wheel -q --no-deps -w .. .", clone)

    (wheel,) = tmp_path.glob("*.whl")
    for name, source in (("wheel", wheel.as_uri()), ("git", f"git+{clone.as_uri()}")):
        shell(f"python3 -m venv {name} && {name}/bin/pip install -q '{source}'", tmp_path)
        shell("bin/teamc example office && bin/teamc build office.team", tmp_path / name)
        shell("bin/python -c 'from office_rm import team; team.reset(set())'", tmp_path / name)
