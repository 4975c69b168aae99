import errno
import importlib
import keyword
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from attrs import evolve
from hypothesis import given, settings
from support.commands import contents
from support.hand_machines import built, buttons, chain, plate
from support.places import ROOT
from support.sample_machines import random_machines
from teamc.compiler import verify
from teamc.compiler.base.diagnostics import InputError, Source
from teamc.compiler.emit import output
from teamc.compiler.emit.names import module_names
from teamc.compiler.emit.output import check_destination, write_package
from teamc.compiler.emit.package import package_files
from teamc.compiler.loading import loads
from teamc.compiler.loading.machine_files import load_machines
from teamc.compiler.machines.annotate import describe
from teamc.runtime import FormatError
from teamc.runtime.formats.package import read_package

TASK, MACHINES = buttons()
FILES = package_files(TASK, built(MACHINES))
OTHER_FILES = package_files(plate()[0], built(plate()[1]))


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


def test_any_name_gives_a_module_and_text_stays_text(imported, tmp_path):
    names = ["class", "machines", "team", "Team", "robot[3]", "robot_3", "Robot_3", "robot[2,1]", "robot[-1]"]
    names += ["robot[1]", "ﬁsh", "fish", "机器人", "__init__", "_shared", "con", "None", "x" * 300, '"""\n\\']
    machines = {name: evolve(MACHINES["a3"], name=name) for name in names}
    task = evolve(TASK, source=Source('"""\nraise SystemExit\\N\r\0.team', ""))
    joint = {"all": MACHINES["a1"]}
    package = imported(package_files(task, evolve(built(machines), joint=joint)))
    assert (package.machines, package.joint) == (machines, joint)
    assert load_machines([tmp_path / "made_rm"]).machines == machines | joint
    modules = (package.robot_3, package.robot_2_1, package.class_, package.fish)
    assert [module.machine.name for module in modules] == ["robot_3", "robot[2,1]", "class", "fish"]
    chosen = module_names(names, ()).values()
    assert len({name.casefold() for name in chosen}) == len(names)
    assert all(name.isidentifier() and not keyword.iskeyword(name) for name in chosen)


@settings(max_examples=20)
@given(random_machines())
def test_a_package_is_read_back_without_running_it(machine):
    files = package_files(TASK, built({machine.name: machine}))
    assert read_package(files.__getitem__) == {machine.name: machine}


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


@pytest.fixture(params=["one step", "two steps"])
def earlier(request, tmp_path, monkeypatch):
    if request.param == "two steps":
        monkeypatch.setattr(output, "_exchange", lambda *_: False)
    write_package(FILES, tmp_path / "my out" / "rm")
    return tmp_path / "my out" / "rm"


def test_an_earlier_build_is_replaced_whole(earlier):
    (earlier / "__pycache__").mkdir()
    write_package(OTHER_FILES, earlier)
    assert contents(earlier) == OTHER_FILES
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize(
    ("name", "text"), [("notes.txt", "mine"), ("copy.py", FILES["a1.py"]), ("a1.py", "x = 1")]
)
def test_a_users_file_is_never_lost(earlier, name, text):
    (earlier / name).write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"holds {name}"):
        write_package(OTHER_FILES, earlier)
    assert contents(earlier) == FILES | {name: text}


def test_a_file_or_the_current_folder_is_refused(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("mine")
    for place in (tmp_path / "file", tmp_path / "file" / "rm"):
        with pytest.raises(InputError, match="is a file"):
            check_destination(place)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="current folder"):
        check_destination(Path())


def test_a_full_disk_leaves_the_earlier_build(earlier, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    with pytest.raises(InputError, match="No space left"):
        write_package(OTHER_FILES, earlier)
    assert contents(earlier) == FILES
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_killed_build_leaves_the_earlier_build(tmp_path):
    write_package(FILES, tmp_path / "rm")
    code = """if True:
        import os, pathlib
        from teamc.compiler.emit.output import write_package
        class Dying(dict):
            def items(self):
                yield "__init__.py", ""
                os._exit(9)
        write_package(Dying(), pathlib.Path("rm"))"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    assert contents(tmp_path / "rm") == FILES


def test_builds_at_once_leave_one_of_them_whole(earlier):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda files: write_package(files, earlier), [FILES, OTHER_FILES] * 20))
    assert contents(earlier) in (FILES, OTHER_FILES)
    assert list(earlier.parent.iterdir()) == [earlier]
