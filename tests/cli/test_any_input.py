"""Every kind of input file, as people save it and at its worst, through the command."""

import json
import shutil
import sys

import pytest
from support.commands import teamc
from support.places import ROOT
from teamc.compiler.cli.main import main

KEPT = ROOT / "tests" / "format_1"
ISPL = """-- Café, кафе
Agent a
  Vars: x: boolean; n: 0..{most}; end Vars
  Actions = {{go}};
  Protocol: Other: {{go}}; end Protocol
  Evolution: x = true if x = false; end Evolution
end Agent
Evaluation p if {condition}; end Evaluation
InitStates a.x = false; end InitStates
Formulae AF p; AG p; end Formulae
"""
SRML = """-- Café, кафе
module a controls x
  init :: true ~> x' := true;
  update :: {guard} ~> x' := true;
  goal :: G x;
"""
FILES = {
    "task.team": "# Café\nagents Éva\nprops дверь\naction go by Éva { post дверь }\ngoal: F дверь\n",
    "task.ispl": ISPL.format(most=1, condition="a.x = true"),
    "task.rml": SRML.format(guard="x"),
    "machines.json": (KEPT / "plate.json").read_text(encoding="utf-8"),
    "icarte.txt": "0 # Café\n[1]\n(0, 1, 'a', ConstantRewardFunction(1))\n",
    "neary.txt": "0 # Café\n(0, 1, 'дверь', 1)\n",
    "plate_rm/holder.py": (KEPT / "plate_rm" / "holder.py").read_text(encoding="utf-8"),
}
SAVED = {
    "mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace("  ", "\t").replace(", ", ",\t"),
    "no final newline": str.rstrip,
}


def command(path):
    if path.suffix in (".json", ".txt", ".py"):
        return ["export", str(path.parent if path.suffix == ".py" else path)]
    return ["check", str(path)]


@pytest.fixture(params=FILES)
def file(request, tmp_path):
    folder = tmp_path / "mes tâches"
    shutil.copytree(KEPT / "plate_rm", folder / "plate_rm")
    return folder / request.param, FILES[request.param]


def test_a_file_as_people_save_it_gives_the_clean_result(file, capsys):
    path, text = file
    path.write_bytes(text.encode())
    clean = main(command(path)), capsys.readouterr().out
    assert clean[0] in (0, 1) and clean[1]
    for name, saved in SAVED.items():
        path.write_bytes(saved(text).encode())
        assert (main(command(path)), capsys.readouterr().out) == clean, name


def test_a_file_that_cannot_be_read_has_status_2_and_its_cause(file, capsys):
    path, text = file

    def refusal():
        assert main(command(path)) == 2
        return " ".join(capsys.readouterr().err.split())

    path.write_bytes(text.encode() + b"\xe9")
    assert "is not UTF-8" in refusal()
    path.write_bytes(b"")
    assert "is empty" in refusal()
    path.write_bytes(b"\n" * (17 << 20))
    assert "larger than 16 MB" in refusal()
    path.unlink()
    assert "there is no file" in refusal()
    path.mkdir()
    assert "folder" in refusal()


def bracketed(text):
    return "(" * 100_000 + text + ")" * 100_000


def doubling(first, step):
    return "\n".join([first, *(step.format(new=n + 1, old=n) for n in range(60))])


DIGITS = "9" * 100_000
PAST_A_LIMIT = {
    "family.team": ("props p[1..10000000000]", "the limit is"),
    "brackets.team": (f"check: {bracketed('true')}", "nest too deeply"),
    "number.team": (f"const N = {DIGITS}", "limit on numbers"),
    "def.team": (
        doubling("props p def d0(x) = x", "def d{new}(x) = d{old}(x) & d{old}(!x)") + " goal: d60(p)",
        "this statement has more than",
    ),
    "loop.team": ("props p for i in 1..100 { rule { when all(j in 1..99999: p) } }", "the task has more"),
    "count.team": ("props p check: count(i in 1..999, j in 1..999: p) > 1", "this statement has more than"),
    "brackets.ispl": (ISPL.format(most=1, condition=bracketed("a.x = true")), "50,000 deep"),
    "number.ispl": (ISPL.format(most=DIGITS, condition="a.x = true"), "must lie within"),
    "brackets.rml": (SRML.format(guard=bracketed("x")), "50,000 deep"),
    "brackets.json": ("[" * 100_000, "nested too deeply"),
    "number.json": (f'{{"format": {DIGITS}}}', "too long"),
    "brackets.txt": (f"0\n{bracketed('1')}", "too many nested"),
    "number.txt": (f"{DIGITS}\n", "limit"),
}
EACH_UNDER_A_CAP = """
import json, resource, sys
from teamc.compiler.cli.main import main
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
for words in json.loads(sys.argv[1]):
    print(main(words), "===", file=sys.stderr)
sys.exit()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce `ulimit -v`")
def test_what_is_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    for name, (text, _) in PAST_A_LIMIT.items():
        (tmp_path / name).write_text(text)
    done = teamc(json.dumps([command(tmp_path / name) for name in PAST_A_LIMIT]), before=EACH_UNDER_A_CAP)
    *refusals, _ = " ".join(done.stderr.split()).split("===")
    for (name, (_, cause)), refusal in zip(PAST_A_LIMIT.items(), refusals, strict=True):
        assert cause in refusal and refusal.endswith(" 2 "), name


def test_a_formula_of_too_many_brackets_is_refused(capsys):
    assert main(["ltl", bracketed("a")]) == 2
    assert "50,000 deep" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["task.ispl", "task.rml"])
def test_a_language_with_ascii_names_says_so(name, tmp_path, capsys):
    (tmp_path / name).write_text(FILES[name].replace(" x", " xé"), encoding="utf-8")
    assert main(command(tmp_path / name)) == 2
    assert "only ASCII letters" in capsys.readouterr().err
