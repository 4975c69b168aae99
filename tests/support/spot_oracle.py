"""Spot's command-line tools as an oracle. A whole list of formulas takes a few calls."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from teamc.compiler.base.diagnostics import Source
from teamc.compiler.logic.ltl.hoa import formula_to_hoa
from teamc.compiler.syntax.ltl import parse_ltl

HAS_SPOT = all(map(shutil.which, ("genltl", "randltl", "ltl2tgba", "ltlfilt", "autcross")))


def tool(*words, lines=()):
    given = "".join(f"{line}\n" for line in lines)
    return subprocess.run(words, input=given, capture_output=True, encoding="utf-8", check=True).stdout


def literature():
    return tool("genltl", "--dac", "--eh", "--sb", "--p", "--hkrss").splitlines()


def random_formulas():
    return tool("randltl", "-n", "1000", "--seed=1", "--tree-size=10..25", "4").splitlines()


def our_automaton(text):
    return formula_to_hoa(parse_ltl(Source("formula", text)), text)


def count_states(automaton):
    return int(re.search(r"^States: (\d+)$", automaton, re.MULTILINE)[1])


def spot_states(formulas):
    """The sizes of Spot's deterministic parity automata, with sinks."""
    return list(map(int, tool("ltl2tgba", "-D", "-P", "-C", "--stats=%s", lines=formulas).split()))


def disagreements(formulas, automata):
    """Spot's complaints, if any automaton has another language than its formula."""
    # Not -G, with which Spot can mistranslate nested equivalences, such as `a <-> (b <-> F G a)`.
    theirs = tool("ltl2tgba", "-D", "-P", "--name=%L", lines=formulas)
    with tempfile.TemporaryDirectory() as folder:
        for line, automaton in enumerate(automata, 1):
            Path(folder, f"{line}.hoa").write_text(automaton, encoding="utf-8")
        result = subprocess.run(
            ["autcross", "--language-preserved", "--trust-hoa=false", "--low", "cat %M.hoa > %O"],
            input=theirs,
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
        )
    assert result.stderr.count("Running [A0]") == len(formulas), result.stderr[-2000:]
    if not result.returncode:
        return ""
    return "\n".join(run for run in result.stderr.split("\n\n") if "error" in run) or result.stderr
