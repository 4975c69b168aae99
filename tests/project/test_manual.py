"""Goes through each page as a reader would. CONTRIBUTING.md says how each kind of block is tested."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest
from support.commands import TASKS, teamc
from support.manual import PAGES, blocks, parse
from support.places import ROOT
from teamc.compiler import build, check

EXAMPLES = ROOT / "docs" / "examples"
TESTS = "".join(test.read_text(encoding="utf-8") for test in (ROOT / "tests").rglob("test_*.py"))
SCRIPTS = [  # Those that some test names.
    script
    for script in (*EXAMPLES.glob("*.py"), *(ROOT / "stdlib").glob("*/*.py"))
    if re.search(rf'"{script.stem.removeprefix("train_")}(\.py)?"', TESTS)
]


@pytest.fixture(autouse=True)
def readers_folder(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    for example in TASKS.glob("buttons.*"):
        shutil.copy(example, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    build("buttons.team", "buttons_rm")
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if (tmp_path / name.partition(".")[0]).exists() or (tmp_path / f"{name}.py").exists():
            del sys.modules[name]


class Reader:
    def __init__(self, page):
        self.page, self.names, self.saved = page, {"__name__": "snippet"}, set()

    def follow(self, text):
        found = list(parse(text))
        for place, block in enumerate(found, 1):
            if block.file:
                uses = (later.text for later in found[place:] if later.file != block.file)
                assert any(Path(block.file).stem in use for use in uses), f"nothing uses {block.file}"
                self.save(block)
            elif block.language in ("team", "python", "sh", "console"):
                getattr(self, f"run_{block.language}")(block.text)
            else:
                self.leave_to_another_test(block.language, block.text)

    def leave_to_another_test(self, language, text):
        assert f'blocks("{self.page}", "{language}")' in TESTS, f"no test covers this block:\n{text}"

    def save(self, block):
        with open(block.file, "a" if block.file in self.saved else "w", encoding="utf-8") as file:
            file.write(block.text)
        self.saved.add(block.file)

    def run_team(self, text):
        results = check(text, explain=False).results
        assert results
        for result in results:
            assert result.verdict == ("fails" if result.name.startswith("lost") else "holds"), text

    def run_python(self, text):
        if any(is_part_of(script, text) for script in SCRIPTS):
            return
        exec(text, self.names)
        for name in re.findall(r"^def (test_\w+)", text, re.MULTILINE):
            self.names[name]()

    def run_sh(self, text):
        for line in text.replace("\\\n", "").splitlines():
            if line in (f"python {script.name}" for script in SCRIPTS):
                continue
            if "pip install" in line:  # Only its teamc commands are run here, for the blocks that follow.
                self.leave_to_another_test("sh", line)
                line = " && ".join(re.findall(r"(?<=/bin/)teamc [^&]*", line))
            if line.startswith("ltlcross") and not shutil.which("ltlcross"):
                pytest.skip("Spot is not on PATH")
            done = shell(line)
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"

    def run_console(self, text):
        before, *exchanges = re.split(r"^\$ ", text, flags=re.MULTILINE)
        assert not before, f"no command prints this:\n{before}"
        for exchange in exchanges:
            command, _, shown = exchange.partition("\n")
            done = shell(command)
            pattern = ".*".join(map(re.escape, re.split(r"\n?\.\.\.\n?", shown.rstrip())))
            printed = re.sub(r" +$", "", done.stdout.rstrip(), flags=re.MULTILINE)
            assert re.fullmatch(pattern, printed, re.DOTALL), f"{command}\n{printed}{done.stderr}"
            assert done.returncode == 0 or re.search(r": (fails|unknown)$", shown, re.MULTILINE), done.stderr


def shell(line):
    return subprocess.run(line, shell=True, capture_output=True, encoding="utf-8", timeout=600)


def is_part_of(script, text):
    lines, size = script.read_text(encoding="utf-8").splitlines(keepends=True), text.count("\n")
    return any(dedent("".join(lines[start : start + size])) == text for start in range(len(lines)))


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_covered(page):
    Reader(page).follow(PAGES[page].read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page",
    [
        "```lua\nprint(1)\n```",
        "```\nteamc --version\n```",
        "Text.\n\n    an indented block",
        "1. In a list:\n   ```yaml\n   a: 1\n   ```",
        "```sh\npip install teamc\n```",
        "Save this as `unused.txt`:\n```text\n0\n```",
        "```sh\nfalse\n```",
        "```console\n$ echo one\ntwo\n```",
        "```console\n$ false\n...\n```",
        "```console\nonly output\n```",
        "```python\ndef test_it():\n    assert False\n```",
        "```team\nagents a\nprops p\ngoal: F p\n```",
    ],
)
def test_a_block_that_is_wrong_or_uncovered_is_found(page):
    with pytest.raises(AssertionError):
        Reader("elsewhere").follow(page)


def test_the_readme_and_the_tutorial_have_the_task_whose_results_they_show():
    example = ROOT / "stdlib" / "environments" / "foraging.team"
    assert is_part_of(example, *blocks("README", "team"))
    ours, theirs = (build(task).machines for task in ("".join(blocks("tutorial", "team")), example))
    assert {name: each.states for name, each in ours.items()} == {
        name: each.states for name, each in theirs.items()
    }


def test_the_guard_has_the_machine_that_is_shown():
    (task,), (shown,) = blocks("equilibria", "team"), blocks("equilibria", "text")
    assert str(build(task, goal="quiet").machines["guard"]) in shown


def test_the_world_is_learnt_with_the_keys_that_are_shown():
    Path("buttons.toml").write_text(*blocks("training", "toml"), encoding="utf-8")
    (shown,) = map(json.loads, blocks("training", "json"))
    words = ("train", "buttons.team", "--steps", 2000, "--seeds", 1, "--no-pictures", "--json")
    printed = json.loads(teamc(*words).stdout)
    assert list(printed) == list(shown)
    assert list(printed["runs"][0]["tests"][0]) == list(shown["runs"][0]["tests"][0])
    assert printed["runs"][0]["tests"][-1]["completed"]
