"""Changes some entries of a folder together.

The new entries are made in `.teamc-RANDOM/new`, inside the folder. A single one then takes its place in
one step. With several, the earlier ones move to `old`, `new` is renamed `ready`, and its entries move out.
So old and new never stand side by side. If the process is killed, the next writer in that folder undoes
the change or, once it was `ready`, completes it.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Collection, Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .signals import held_signals

_PREFIX = ".teamc-"
_LOCK = f"{_PREFIX}lock"
_NEW, _OLD, _READY = "new", "old", "ready"
_LONGEST_WRITE = 3600  # Seconds. Without a lock, only its age shows that a draft was abandoned.


@contextmanager
def draft(folder: Path) -> Generator[Path]:
    """An empty folder for the new entries. Other writers in `folder` wait until the block has ended."""
    with held_signals(), _made(folder), undisturbed(folder):
        scratch = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=folder))
        try:
            (scratch / _NEW).mkdir()
            yield scratch / _NEW
        finally:
            _settle(scratch)


def commit(new: Path, earlier: Collection[str]) -> None:
    """Puts the entries of a `draft` in the place of the `earlier` ones."""
    folder, names = new.parent.parent, sorted(os.listdir(new))
    if len(names) == 1 and set(earlier) <= set(names) and _replace(new / names[0], folder / names[0]):
        return
    old, ready = new.with_name(_OLD), new.with_name(_READY)
    old.mkdir()
    for name in earlier:
        (folder / name).rename(old / name)
    new.rename(ready)
    with ExitStack() as undo:
        undo.callback(ready.rename, new)
        for name in names:
            (ready / name).rename(folder / name)
            undo.callback((folder / name).rename, ready / name)
        undo.pop_all()
    shutil.rmtree(old, ignore_errors=True)  # While `ready` still says that these are not to come back.


def entries(folder: Path) -> list[Path]:
    """All that it holds, but for the drafts and the lock of writers."""
    return [path for path in sorted(folder.iterdir()) if path.name != _LOCK and not _is_draft(path)]


@contextmanager
def _made(folder: Path) -> Generator[None]:
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for each in missing:
            with suppress(OSError):
                each.rmdir()
        raise


@contextmanager
def undisturbed(folder: Path) -> Generator[None]:
    """Keeps other writers out of the folder, and first settles what a killed one has left."""
    with held_signals(), ExitStack() as held:
        is_alone = False
        with suppress(OSError):  # The folder may be missing or read-only, or its disk have no locks.
            is_alone = _lock(folder / _LOCK, held)
        for scratch in list(folder.glob(f"{_PREFIX}*")):
            with suppress(OSError):
                status = scratch.lstat()
                is_mine = sys.platform == "win32" or status.st_uid == os.geteuid()
                is_abandoned = is_alone or time.time() - status.st_mtime > _LONGEST_WRITE
                if is_mine and is_abandoned and _is_draft(scratch):
                    _settle(scratch)
        yield


def _lock(path: Path, held: ExitStack) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        held.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError:
            _unlink(path)
            raise
        with suppress(FileNotFoundError):  # Each holder removes the file, and those who waited start again.
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                held.callback(_unlink, path)
                return True
        fcntl.flock(descriptor, fcntl.LOCK_UN)


def _unlink(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _is_draft(path: Path) -> bool:
    if not path.name.startswith(_PREFIX) or path.is_symlink() or not path.is_dir():
        return False
    return {entry.name for entry in path.glob("*")} <= {_NEW, _OLD, _READY}


def _settle(scratch: Path) -> None:
    """Removes a draft. The entries that belong in the folder go there first, where their names are free."""
    for entry in list((scratch / (_READY if (scratch / _READY).exists() else _OLD)).glob("*")):
        if not os.path.lexists(place := scratch.parent / entry.name):
            entry.rename(place)
    shutil.rmtree(scratch / _OLD, ignore_errors=True)
    shutil.rmtree(scratch, ignore_errors=True)


def _replace(new: Path, place: Path) -> bool:
    """Whether it could be done in one step."""
    if place.is_dir():
        return _exchange(new, place)
    new.replace(place)
    return True


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two folders atomically, if the system and the file system can."""
    if sys.platform not in ("linux", "darwin"):
        return False
    import ctypes

    libc, paths = ctypes.CDLL(None), (os.fsencode(first), os.fsencode(second))
    current_folder, swap = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS.
    if hasattr(libc, "renameat2"):
        return libc.renameat2(current_folder, paths[0], current_folder, paths[1], swap) == 0
    return hasattr(libc, "renamex_np") and libc.renamex_np(*paths, swap) == 0
