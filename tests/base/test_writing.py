"""Output is whole or absent, whatever goes wrong, and what it replaces keeps its mode, owner and links."""

import errno
import itertools
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.disks import small_disk
from teamc.compiler.base import staging
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.base.writing import OutputFile, OutputFolder

pytest.importorskip("fcntl")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

OLD, NEW = {"a": b"old a" * 500, "b": b"old b", "c": b"old c"}, {"a": b"new a" * 900, "b": b"", "d": b"d"}
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tree(folder="."):
    """Hidden entries too."""
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in Path(folder).rglob("*")}


def lettered(folder):
    return [path.name for path in folder.glob("?")]


@pytest.fixture(params=["file", "shared folder", "own folder", "own folder, two steps"])
def write(request, monkeypatch):
    """Each way of writing, to `out`."""
    if request.param == "file":
        return lambda files: OutputFile(Path("out/a")).write(files["a"])
    if "two steps" in request.param:
        monkeypatch.setattr(staging, "_exchange", lambda *_: False)
    return OutputFolder(Path("out"), "letters", lettered, is_exclusive="own" in request.param).write


def outcomes(write):
    write(NEW)
    new = tree()
    write(OLD)
    return tree(), new


def in_a_child(work):
    """Its exit code, which is negative after a signal."""
    if not (child := os.fork()):
        try:
            work()
            os._exit(0)
        except InputError:
            os._exit(2)
        finally:
            os._exit(70)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def upset(write, step, event):
    """Writes in a child, in which `event` comes before that step on the disk. 9 if there are fewer steps."""
    steps = itertools.count()

    def hook(name, _):
        if name in ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir") and next(steps) == step:
            event(name)

    def work():
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.addaudithook(hook)
        write(NEW)
        if next(steps) <= step:
            os._exit(9)

    return in_a_child(work)


def test_a_full_disk_changes_nothing(write):
    for _ in ("in a free place", "over earlier output"):
        before = tree()
        with pytest.raises(InputError, match=r"cannot write .*out.*too large"), small_disk():
            write(NEW)
        assert tree() == before
        write(OLD)


def test_a_failure_at_any_step_changes_all_or_nothing(write):
    def fail(name):
        if name in ("open", "os.mkdir", "os.rename"):
            raise OSError(errno.ENOSPC, "No space left on device")

    old, new = outcomes(write)
    for step in itertools.count():
        if (status := upset(write, step, fail)) == 9:
            break
        visible = {name: content for name, content in tree().items() if ".teamc-" not in name}
        assert (status, visible) in ((2, old), (0, new)), step
        write(OLD)


def test_a_request_to_end_waits_for_the_write(write):
    old, new = outcomes(write)
    for step in itertools.count(0, 5):
        if (status := upset(write, step, lambda _: signal.raise_signal(signal.SIGTERM))) == 9:
            break
        assert status == -signal.SIGTERM and tree() in (old, new), step
        write(OLD)


def test_a_kill_at_any_step_mixes_nothing_and_the_next_writer_settles_it(write):
    old, new = outcomes(write)
    for step in itertools.count():
        if upset(write, step, lambda _: signal.raise_signal(signal.SIGKILL)) == 9:
            break
        visible = {item for item in tree().items() if ".teamc-" not in item[0]}
        assert visible <= old.items() or visible <= new.items(), step
        OutputFolder(Path("out"), "letters", is_exclusive=True).check()
        assert tree() in (old, new), step
        write(OLD)


def test_writers_at_once_leave_one_of_them_whole(write):
    either = outcomes(write)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [OLD, NEW] * 20))
    assert tree() in either


def test_only_drafts_are_swept_and_without_locks_only_old_ones(monkeypatch):
    monkeypatch.setattr(staging, "_lock", lambda *_: False)
    for name in (".teamc-young/new", ".teamc-aged/new", ".teamc-mine/notes"):
        Path(name).mkdir(parents=True)
    for name in (".teamc-aged", ".teamc-mine"):
        os.utime(name, (0, 0))
    OutputFile(Path("a")).write(b"")
    assert sorted(os.listdir()) == [".teamc-mine", ".teamc-young", "a"]


def test_modes_are_kept_and_new_ones_follow_the_umask(write):
    Path("usual").mkdir()
    Path("usual/a").touch()
    write(OLD)
    assert [os.stat(name).st_mode for name in ("out", "out/a")] == [
        os.stat(name).st_mode for name in ("usual", "usual/a")
    ]
    os.chmod("out", 0o2750)
    os.chmod("out/a", 0o600)
    os.utime("out/a", (0, 0))
    write(NEW)
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in ("out", "out/a")] == [0o2750, 0o600]
    assert os.stat("out/a").st_mtime > 0


@as_root
def test_owners_are_kept(write):
    write(OLD)
    for name in ("out", "out/a"):
        os.chown(name, 12, 34)
    write(NEW)
    assert {(os.stat(name).st_uid, os.stat(name).st_gid) for name in ("out", "out/a")} == {(12, 34)}


@as_root
@pytest.mark.parametrize("around", [0o755, 0o777, 0o1777])
def test_another_users_place_is_written_only_if_it_allows_that(write, around):
    def as_nobody():
        os.chroot(".")  # The folders around a test's own are closed to others.
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        write(NEW)

    old, new = outcomes(write)
    os.chmod(".", around)
    assert (in_a_child(as_nobody), tree()) == (2, old)
    os.chmod("out", 0o777)
    os.chmod("out/a", 0o666)
    assert (in_a_child(as_nobody), tree(), os.stat("out").st_uid) == (0, new, 0)


def test_a_link_stays_a_link(write):
    Path("out").symlink_to("real")
    write(OLD)
    write(NEW)
    assert Path("out").is_symlink() and Path("real/a").read_bytes() == NEW["a"]


def test_a_named_link_is_followed_and_one_in_a_folder_is_not():
    Path("a").symlink_to("real")
    OutputFile(Path("a")).write(b"first")
    with pytest.raises(InputError, match="holds a, which teamc did not write"):
        OutputFolder(Path(), "letters").write(NEW)
    assert Path("a").is_symlink() and tree() == {"a": b"first", "real": b"first"}


def test_a_file_that_cannot_be_replaced_is_overwritten_or_restored(monkeypatch):
    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    Path("a").write_bytes(OLD["a"])
    monkeypatch.setattr("teamc.compiler.base.writing.draft", busy)
    with pytest.raises(InputError, match="too large"), small_disk():
        OutputFile(Path("a")).write(NEW["a"])
    assert tree() == {"a": OLD["a"]}
    OutputFile(Path("a")).write(b"short")
    assert tree() == {"a": b"short"}


@pytest.mark.parametrize("mount", ["-t tmpfs none out", "--bind real out", "--bind real/a out/a"])
def test_mount_points(mount):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this user cannot mount")
    for folder in ("out", "real"):
        OutputFile(Path(folder, "a")).write(b"first")
    code = """if True:
        import os, pathlib, sys
        from teamc.compiler.base.writing import OutputFile, OutputFolder
        out = pathlib.Path("out")
        if not sys.argv[1].endswith("/a"):
            for name in "ba":
                OutputFolder(out, "", lambda p: [e.name for e in p.glob("?")], True).write({name: b""})
        OutputFile(out / "a").write(b"last")
        print(sorted(os.listdir()), os.listdir(out), (out / "a").read_text())"""
    script = f'mount {mount} && "$0" -c "$1" "{mount}"'
    printed = subprocess.check_output([*unshare, "sh", "-c", script, sys.executable, code], text=True)
    assert printed == "['out', 'real'] ['a'] last\n"


def test_pipes_and_open_files_are_written_to():
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as pool:
        read = pool.submit(Path("pipe").read_bytes)
        OutputFile(Path("pipe")).write(b"through")
    assert read.result() == b"through" and Path("pipe").is_fifo()
    with open("log", "ab", buffering=0) as log:
        log.write(b"1")
        OutputFile(Path(f"/dev/fd/{log.fileno()}")).write(b"2")
        log.write(b"3")
    assert Path("log").read_bytes() == b"123"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("file/a", "is a file"), ("x" * 300, "too long"), ("loop", "symbolic links"), ("a\0", "null")],
)
def test_an_impossible_place_is_foreseen(name, cause):
    Path("file").touch()
    Path("loop").symlink_to("loop")
    for place in (OutputFile(Path(name)), OutputFolder(Path(name), "letters")):
        with pytest.raises(InputError, match=cause):
            place.check()
