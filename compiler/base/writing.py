"""Writes all of teamc's output: whole or not at all, and over a user's file only if the user named it.

What is replaced keeps its mode and its owner, and a symbolic link to it stays a link.
"""

import errno
import os
import shutil
import stat
import sys
from collections.abc import Callable, Collection, Generator, Iterable, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from attrs import frozen

from .diagnostics import Diagnostic, InputError
from .signals import held_signals
from .staging import commit, draft, undisturbed

# A mount point, an entry of a read-only folder, or another user's: it can be changed, but not replaced.
_IMMOVABLE = (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS)
_DESCRIPTORS = (Path("/dev/fd"), Path("/proc/self/fd"))


class OccupiedError(Exception):
    """Says what is in the way of some output."""


def not_ours(names: Iterable[str]) -> OccupiedError:
    names = sorted(names)
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
    return OccupiedError(f"it holds {listed}, which teamc did not write or which changed since")


def is_plain_file(path: Path) -> bool:
    """Only such an entry can be teamc's: it makes no links, pipes or devices."""
    return path.is_file() and not path.is_symlink()


def holds(path: Path, content: bytes) -> bool:
    """Whether the file is there already, just as it would be written."""
    with suppress(OSError):
        return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    return False


@frozen
class OutputFile:
    """A file that the user named."""

    path: Path

    @property
    def is_standard_output(self) -> bool:
        with suppress(OSError, ValueError):
            return os.path.samestat(self.path.stat(), os.fstat(1))
        return False

    @property
    def is_stream(self) -> bool:
        """A pipe, a device or a file that the shell has opened, which is written to and never replaced."""
        if not os.path.exists(self.path) or os.path.isdir(self.path):
            return False
        links = (self.path, Path(os.readlink(self.path))) if self.path.is_symlink() else ()
        is_open = self.is_standard_output or any(link.parent in _DESCRIPTORS for link in links)
        return is_open or not self.path.is_file()

    def check(self) -> None:
        """Raises `InputError` for what can be foreseen, so that no long work is lost."""
        with _reported(str(self.path)):
            if os.path.isdir(self.path):
                raise OSError("it is a folder")
            with suppress(FileNotFoundError, NotADirectoryError):
                self.path.stat()
                if self.is_standard_output or os.access(self.path, os.W_OK):
                    return
                raise OSError("it is not writable")
            _check_writable(_resolved(self.path).parent)

    def write(self, content: bytes) -> None:
        self.check()
        if self.is_standard_output:
            with open(1, "wb", closefd=False) as output:
                output.write(content)
            return
        with _reported(str(self.path)):
            if self.is_stream:
                with self.path.open("ab") as stream:
                    stream.write(content)
                return
            place = _resolved(self.path)
            try:
                with draft(place.parent) as new:
                    _create(new / place.name, content, like=place)
                    _check_owner(new / place.name, place)
                    commit(new, ())
            except OSError as error:
                if error.errno not in _IMMOVABLE or not place.exists():
                    raise
                _overwrite(place, content)


@frozen
class OutputFolder:
    """A folder in which teamc chooses the files' names."""

    path: Path
    what: str  # For messages, as in "the package".
    # Given the folder, the names of teamc's own entries that this output outdates. Or `OccupiedError`.
    outdated: Callable[[Path], Collection[str]] = lambda _: ()
    is_exclusive: bool = False  # It holds nothing else of worth, so a new folder can take its place.

    def check(self, names: Iterable[str] = ()) -> None:
        """Raises `InputError` for what can be foreseen, so that no long work is lost."""
        with _reported(f"{self.what} to {self.path}"):
            place = self._place()
            around = undisturbed(place.parent) if self.is_exclusive and place.name else nullcontext()
            with around, undisturbed(place):
                self._earlier(place, names)

    def write(self, files: Mapping[str, bytes]) -> None:
        with _reported(f"{self.what} to {self.path}"):
            place = self._place()
            if self.is_exclusive and not os.path.ismount(place):
                try:
                    return self._replace(place, files)
                except OSError as error:
                    if error.errno not in _IMMOVABLE:
                        raise
            with draft(place) as new:
                _fill(new, files, like=place)
                return commit(new, self._earlier(place, files))

    def _place(self) -> Path:
        place = _resolved(self.path)
        _check_writable(place)
        if self.is_exclusive and place == Path.cwd():
            raise OSError("it is the current folder, and would be replaced as a whole")
        return place

    def _replace(self, place: Path, files: Mapping[str, bytes]) -> None:
        with draft(place.parent) as new:
            folder = new / place.name
            folder.mkdir()
            _take_over(folder, place)
            _check_owner(folder, place)
            _fill(folder, files, like=place)
            self._earlier(place, files)
            commit(new, [place.name] if place.exists() else [])

    def _earlier(self, place: Path, names: Iterable[str]) -> Collection[str]:
        earlier = self.outdated(place) if place.exists() else ()
        taken = {name for name in names if os.path.lexists(place / name)}.difference(earlier)
        if taken:  # A disk that ignores case finds an earlier `A.py` under the name `a.py` too.
            listed, folded = os.listdir(place), {name.casefold() for name in earlier}
            if taken := [name for name in taken if name in listed or name.casefold() not in folded]:
                raise not_ours(taken)
        return earlier


@contextmanager
def _reported(what: str) -> Generator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (OccupiedError, OSError, ValueError) as error:  # The last is for a name that no file can have.
        cause = getattr(error, "strerror", None) or error
        other = "move that away, or " * isinstance(error, OccupiedError)
        hint = f"nothing there was changed; {other}choose another place"
        raise InputError(Diagnostic("output", f"cannot write {what}: {cause}", hint=hint)) from None


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _check_writable(folder: Path) -> None:
    """The folder or, if that is yet to be made, the nearest one around it."""
    for each in (folder, *folder.parents):
        with suppress(FileNotFoundError, NotADirectoryError):
            if not stat.S_ISDIR(each.stat().st_mode):
                raise OSError(f"{each} is a file, not a writable folder")
            # Another writer may move the folder aside for a moment, so a refusal needs a second look.
            if not os.access(each, os.W_OK) and each.exists() and not os.access(each, os.W_OK):
                raise OSError(f"{each} is not a writable folder")
            return


def _fill(folder: Path, files: Mapping[str, bytes], like: Path) -> None:
    for name, content in files.items():
        _create(folder / name, content, like / name)


def _create(path: Path, content: bytes, like: Path) -> None:
    with path.open("xb") as file:  # Two names that the disk takes for one are an error.
        _take_over(path, like)
        file.write(content)
    os.utime(path)


def _take_over(new: Path, earlier: Path) -> None:
    """Copies the owner, the mode and any access lists, as far as this user may."""
    with suppress(OSError):
        status = earlier.stat()
        if sys.platform != "win32":
            for owner in (-1, status.st_uid):  # The group can often be kept where the owner cannot.
                with suppress(OSError):
                    os.chown(new, owner, status.st_gid)
        shutil.copystat(earlier, new)


def _check_owner(new: Path, earlier: Path) -> None:
    with suppress(FileNotFoundError):
        if len({(status.st_uid, status.st_gid) for status in (new.stat(), earlier.stat())}) > 1:
            raise PermissionError(errno.EPERM, "it belongs to another user")


def _overwrite(path: Path, content: bytes) -> None:
    """The file is not cut short first, so a full disk still has room to put the earlier bytes back."""

    def put(data: bytes) -> None:
        with path.open("r+b") as file:
            file.write(data)
            file.truncate()

    with held_signals():
        earlier = path.read_bytes()
        try:
            put(content)
        except OSError:
            put(earlier)
            raise
