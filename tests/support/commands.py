"""Runs `teamc` as a process of its own."""

import os
import subprocess
import sys

from support.places import ROOT

TASKS = ROOT / "stdlib" / "tasks"
BUTTONS = str(TASKS / "buttons.team")


def program(before=""):
    """The command line that starts it, after some Python of the test's."""
    return [sys.executable, "-c", f"{before}\nfrom teamc.compiler.cli.main import run; run()"]


def teamc(*words, before="", cwd=None, **variables):
    command = [*program(before), *map(str, words)]
    return subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, encoding="utf-8", timeout=120
    )


def contents(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir() if path.is_file()}
