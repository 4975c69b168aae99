"""Puts a generated package in place, whole or not at all.

The files are written beside the destination, and the two folders then change places in one step. So a
reader, or a second build, only ever meets a complete package.
"""

import errno
import os
import stat
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..base.diagnostics import Diagnostic, InputError
from .package import header

# What Python, its tools and file browsers leave in any folder that they visit.
_LITTER = ("__pycache__", ".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache", ".DS_Store")
_ATTEMPTS = 100  # Each one that fails means that another build has just finished.


def check_destination(folder: Path) -> None:
    """Raises `InputError` unless the place is free, an empty folder, or an earlier build and no more."""
    try:
        place = Path(os.path.realpath(folder))
        existing, mode = _nearest_existing(place)
        if not stat.S_ISDIR(mode):
            what = "it" if existing == place else str(existing)
            raise _refusal(folder, f"{what} is a file, not a folder")
        if place == Path.cwd():
            raise _refusal(folder, "it is the current folder, and a build replaces its whole folder")
        if existing == place:
            _check_contents(folder, place)
        if not os.access(place.parent if existing == place else existing, os.W_OK):
            raise _refusal(folder, "the folder around it is not writable")
    except OSError as error:
        raise _refusal(folder, error.strerror or str(error)) from error


def write_package(files: Mapping[str, str], folder: Path) -> None:
    """Replaces an earlier build. On any error, what was there is left as it was."""
    check_destination(folder)
    place = Path(os.path.realpath(folder))
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=".teamc-", dir=place.parent, ignore_cleanup_errors=True
        ) as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            for name, text in files.items():
                (new / name).write_text(text, encoding="utf-8", newline="\n")
            check_destination(folder)
            _install(new, place)
    except OSError as error:
        raise _refusal(folder, error.strerror or str(error)) from error


def _refusal(folder: Path, cause: str) -> InputError:
    hint = "nothing there was changed; choose another folder with -o"
    return InputError(Diagnostic("output", f"cannot write the package to {folder}: {cause}", hint=hint))


def _nearest_existing(path: Path) -> tuple[Path, int]:
    """The path or its closest parent that exists, with its mode: one look, as another build may move it."""
    try:
        return path, path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        if path == path.parent:
            raise
        return _nearest_existing(path.parent)


def _check_contents(folder: Path, place: Path) -> None:
    try:
        paths = sorted(place.iterdir())
    except FileNotFoundError:  # Another build is replacing it.
        return
    if foreign := [path.name for path in paths if path.name not in _LITTER and not _is_generated(path)]:
        listed = ", ".join(foreign[:3]) + (f" and {len(foreign) - 3} more" if len(foreign) > 3 else "")
        raise _refusal(folder, f"it holds {listed}, which teamc did not generate")


def _is_generated(path: Path) -> bool:
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return False
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.readline(1000).rstrip() == header(path.name)
    except FileNotFoundError:  # Another build has replaced the folder since it was listed.
        return True


def _install(new: Path, place: Path) -> None:
    for attempt in range(_ATTEMPTS):
        try:
            if not place.exists():
                new.rename(place)
            elif not _exchange(new, place):
                _replace_in_two_steps(new, place, new.with_name(f"old{attempt}"))
            return
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.EEXIST, errno.ENOTEMPTY) or attempt == _ATTEMPTS - 1:
                raise


def _replace_in_two_steps(new: Path, place: Path, aside: Path) -> None:
    try:
        place.rename(aside)
        new.rename(place)
    except BaseException:
        if new.exists() and aside.exists() and not place.exists():
            aside.rename(place)
        raise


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
