"""Files, `use`, constants from outside, and the parser's cache."""

import os
import subprocess
import sys

import pytest
from support.places import ROOT, SHARED, needs_shared
from teamc.compiler.base.diagnostics import InputError, Source
from teamc.compiler.loading import MOST_BYTES, load, loads
from teamc.compiler.logic.printing import show
from teamc.compiler.syntax import parser_cache, parsing

TASK = "# Café\nconst N = 2\nagents a[1..N]\nprops p\naction go by a {\n  post p\n}\ngoal: F p\n"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / "my tasks" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + TASK, TASK.replace("\n", "\r\n"), TASK.replace("\n", "\r"), TASK.replace(" ", "\t")[:-1]],
)
def test_a_file_as_people_save_it(write, text):
    assert load(write("task.team", text)) == loads(text) == loads(TASK)


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"# later", "has no statements"),
        (b"props p\n# caf\xe9", "not UTF-8 text: line 2 has the byte 0xE9"),
        (TASK.encode("utf-16"), "not UTF-8"),
        (b"#" * (MOST_BYTES + 1), "larger than 16 MB"),
    ],
    ids=range(6),
)
def test_unreadable_content(write, content, cause):
    with pytest.raises(InputError, match=cause):
        load(write("task.team", content))


def test_a_missing_file_and_a_folder(write):
    path = write("task.team", TASK)
    with pytest.raises(InputError, match=r"there is no file .*did you mean `task\.team`"):
        load(path.with_name("tsk.team"))
    with pytest.raises(InputError, match="is a folder"):
        load(path.parent)


def test_the_format_comes_from_the_suffix_unless_given(write):
    path = write("task.txt", TASK)
    with pytest.raises(InputError, match="--format"):
        load(path)
    with pytest.raises(InputError, match="no format `pddl`"):
        load(path, format="pddl")
    assert load(path, format="team") == load(write("TASK.TEAM", TASK))


def test_defines_override_constants():
    assert len(loads(TASK + "const M = N + 1 agents b[1..M]", defines={"N": 5}).agents) == 11
    with pytest.raises(InputError, match="did you mean `N`"):
        loads(TASK, defines={"n": 5})
    with pytest.raises(InputError, match="whole number"):
        loads(TASK, defines={"N": "5"})
    with pytest.raises(InputError, match="have constants"):
        loads(TASK, defines={"N": 5}, format="ispl")


def test_use_reads_each_file_once_and_beside_its_user(write):
    write("parts/base.team", "const N = 2 props p[1..N]")
    write("parts/crew.team", 'use "base.team" agents a[1..N]')
    text = 'use "parts/crew.team" use "parts/../parts/base.team" goal: F p[N]'
    path = write("task.team", text)
    assert show(load(path, defines={"N": 3}).queries[0].formula) == "F p[3]"
    assert loads(text, folder=path.parent) == load(path)


def test_errors_in_used_files_name_those_files(write):
    write("one.team", "props ,")
    write("two.team", 'use "task.team"')
    with pytest.raises(InputError) as caught:
        load(write("task.team", 'use "one.team" use "two.team"'))
    found = [
        (error.code, os.path.basename(error.labels[0].span.source.name)) for error in caught.value.diagnostics
    ]
    assert found == [("syntax", "one.team"), ("use-cycle", "two.team")]


@needs_shared
def test_the_reference_tasks_load():
    for path in (SHARED / "cases").glob("*.team"):
        assert load(path).queries
    for suffix, language in ((".ispl", "ispl"), (".rml", "srml")):
        assert load(min((SHARED / "peers" / language).glob(f"*{suffix}"))).language == language


def test_the_task_is_the_same_under_any_hash_seed_and_a_shared_cache(tmp_path):
    script = (
        "from teamc.compiler.loading import STDLIB, load;"
        "from teamc.compiler.model.printing import show_task;"
        "print(show_task(load(STDLIB / 'tasks/coop.team')))"
    )
    environments = [{**os.environ, "PYTHONHASHSEED": seed, "XDG_CACHE_HOME": str(tmp_path)} for seed in "12"]
    runs = [
        subprocess.Popen([sys.executable, "-c", script], env=e, stdout=subprocess.PIPE) for e in environments
    ]
    first, second = (run.communicate()[0] for run in runs)
    assert first == second != b""
    assert len(list((tmp_path / "teamc").iterdir())) == 1


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "teamc"


def parses():
    fresh = parser_cache.parser.__wrapped__("team")
    return parsing.parse(Source("text", "props p"), fresh).children[0].data == "props"


def test_a_damaged_cache_is_replaced(cache):
    assert parses()
    (stored,) = cache.iterdir()
    stored.write_bytes(stored.read_bytes().replace(b"props", b"prips"))
    assert parses()
    assert b"prips" not in stored.read_bytes()
    written = stored.stat().st_mtime_ns
    assert parses()
    assert stored.stat().st_mtime_ns == written


def test_no_cache_is_needed(cache):
    cache.write_text("a file is in the way")
    assert parses()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_cache_that_others_can_write_is_not_used(cache):
    cache.mkdir()
    cache.chmod(0o777)
    assert parses()
    assert not list(cache.iterdir())


def test_only_ispl_has_dead_ends_and_ignores_views():
    tasks = [loads("agents a goal: true"), load(ROOT / "tests/snapshots/srml/warnings.rml")]
    tasks.append(load(ROOT / "tests/snapshots/ispl/warnings.ispl"))
    traits = [(task.may_have_dead_ends, task.uniform_by_default) for task in tasks]
    assert traits == [(False, True), (False, True), (True, False)]


@pytest.mark.parametrize("name", ["ispl/warnings.ispl", "srml/warnings.rml"])
def test_only_the_comments_of_ispl_and_srml_may_have_any_bytes(write, name):
    path = ROOT / "tests/snapshots" / name
    assert load(write(path.name, b"-- ferm\xe9\n" + path.read_bytes())) == load(path)
    with pytest.raises(InputError, match=r":1:1: .* not UTF-8"):
        load(write(path.name, b"\xe9\n" + path.read_bytes()))
