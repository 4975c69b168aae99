import importlib
import keyword
import subprocess
import sys

import pytest
from attrs import evolve
from hypothesis import given, settings
from support.commands import contents
from support.hand_machines import built, buttons, chain
from support.places import ROOT
from support.sample_machines import (
    chores_machine,
    offering_machines,
    random_machines,
    unfolded_chores_machine,
)
from teamc.compiler import verify
from teamc.compiler.base.diagnostics import Source
from teamc.compiler.emit.names import module_names
from teamc.compiler.emit.output import write_package
from teamc.compiler.emit.package import package_files
from teamc.compiler.loading import loads
from teamc.compiler.loading.machine_files import load_machines
from teamc.compiler.machines.annotate import describe
from teamc.runtime import Edge, FormatError, State
from teamc.runtime.formats.package import read_package

TASK, MACHINES = buttons()
FILES = package_files(TASK, built(MACHINES))


@pytest.fixture
def imported(tmp_path, monkeypatch):
    def load(files):
        write_package(files, tmp_path / "made_rm")
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module("made_rm")

    yield load
    for name in [name for name in sys.modules if name.startswith("made_rm")]:
        del sys.modules[name]


def test_the_package_holds_the_machines_and_says_them_in_words(imported):
    package = imported(FILES)
    assert package.machines == MACHINES
    assert package.machines["a1"] is package.a1.machine
    assert package.team.reset({"yellow"}).status == "running"
    assert "2: asks for press_red with a3\n    to 3 when red, reward 1" in package.a2.__doc__


def test_edges_keep_their_own_rewards(imported, tmp_path):
    edges = [Edge([{"red": True}], 0, reward=reward) for reward in (0, -1, -0.25, 1e-30)]
    machines = {"a1": evolve(MACHINES["a1"], states=[State(edges=edges)])}
    assert imported(package_files(TASK, built(machines))).machines == machines
    assert load_machines([tmp_path / "made_rm"]).machines == machines


def test_any_name_gives_a_module_and_text_stays_text(imported, tmp_path):
    names = ["class", "machines", "team", "Team", "robot[3]", "robot_3", "Robot_3", "robot[2,1]", "robot[-1]"]
    names += ["robot[1]", "ﬁsh", "fish", "机器人", "__init__", "_shared", "con", "None", "x" * 300, '"""\n\\']
    machines = {name: evolve(MACHINES["a3"], name=name) for name in names}
    task = evolve(TASK, source=Source('"""\nraise SystemExit\\N\r\0.team', ""))
    joint = {"all": MACHINES["a1"]}
    package = imported(package_files(task, built(machines, joint)))
    assert (package.machines, package.joint) == (machines, joint)
    assert load_machines([tmp_path / "made_rm"]).machines == machines | joint
    modules = (package.robot_3, package.robot_2_1, package.class_, package.fish)
    assert [module.machine.name for module in modules] == ["robot_3", "robot[2,1]", "class", "fish"]
    chosen = module_names(names, ()).values()
    assert len({name.casefold() for name in chosen}) == len(names)
    assert all(name.isidentifier() and not keyword.iskeyword(name) for name in chosen)


@settings(max_examples=20)
@given(random_machines() | offering_machines())
def test_a_package_is_read_back_without_running_it(machine):
    files = package_files(TASK, built({machine.name: machine}))
    assert read_package(files.__getitem__) == {machine.name: machine}


@pytest.mark.parametrize("make", [lambda: chores_machine(30), lambda: unfolded_chores_machine(6)])
def test_large_machines_have_small_modules(imported, make):
    machines = {"a1": evolve(make(), name="a1")}
    files = package_files(TASK, built(machines))
    assert len(files["a1.py"]) < 65_000
    assert imported(files).machines == machines == read_package(files.__getitem__)


def test_the_reader_can_leave_fields_out():
    bare = {name: evolve(machine, events=None) for name, machine in MACHINES.items()}
    assert read_package(FILES.__getitem__, without=["events"]) == bare != MACHINES


def test_code_in_a_package_is_refused_by_the_reader():
    with pytest.raises(FormatError, match=r"a1.py: line \d+: .*only data"):
        read_package((FILES | {"a1.py": FILES["a1.py"] + "print(1)"}).__getitem__)


def test_size_grows_linearly_with_the_team():
    text = """const N = 1  agents robot[1..N]  props met, broken, home[1..N]
        action meet by robot together { pre !met  post met }
        action bump by robot { post broken }
        for i in 1..N { action go[i] by robot[i] { pre met  post home[i] } }"""

    def size(count):
        task = loads(text, defines={"N": count})
        stages = {f"robot[{i}]": [("meet", "met"), (f"go[{i}]", f"home[{i}]")] for i in range(1, count + 1)}
        machines = describe(task, {name: chain(task, name, *each) for name, each in stages.items()})
        files = package_files(task, built(machines))
        assert read_package(files.__getitem__) == machines
        return sum(map(len, files.values()))

    assert size(80) < 4.2 * size(20)


def test_a_package_and_a_json_file_of_format_1_still_load(imported):
    """These files are never regenerated: every later release must read them as they are."""
    fixtures = ROOT / "tests" / "format_1"
    package = imported(contents(fixtures / "plate_rm"))
    every = package.machines | package.joint
    assert load_machines([fixtures / "plate_rm"]).machines == every
    assert load_machines([fixtures / "plate.json"]).machines == every
    assert verify(fixtures / "plate.team", every)

    team = package.team.copy(debug=True)
    team.reset({"held": False, "at": "outside"})
    assert team.step({"held": True, "at": "outside"}).status == "running"
    assert team.step({"held": True, "at": "doorway"}).status == "running"
    assert team.step({"held": True, "at": "inside"}) == ({"holder": 1, "runner": 1}, "succeeded")


def test_a_newer_format_says_so(imported):
    newer = {name: text.replace("require_format(2)", "require_format(3)") for name, text in FILES.items()}
    with pytest.raises(FormatError, match="format 3, from a newer teamc"):
        imported(newer)
    with pytest.raises(FormatError, match="format 3, from a newer teamc"):
        read_package(newer.__getitem__)


def test_importing_loads_neither_numpy_nor_the_compiler(tmp_path):
    write_package(FILES, tmp_path / "made_rm")
    code = "import sys, made_rm; made_rm.team.reset(set()); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert "made_rm.a1" in modules
    assert not {"numpy", "teamc.compiler", "gymnasium"}.intersection(modules)
