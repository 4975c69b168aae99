"""Tells the files of an earlier training from those of the user.

The archive of policies has the checksums of the other files in its comment. Where it has none, or is gone,
they are known by their form.
"""

import re
import struct
import zipfile
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ..base.writing import OutputFolder, is_plain_file

DATA, PICTURES = ("csv", "npz"), ("png", "gif")

_TABLE = re.compile(rb"seed,step,length,completed,reward\r?\n(?:\d+,\d+,\d+,[01],-?\d+\r?\n)++")
_CURVE_SIZE = struct.pack(">4sII", b"IHDR", 990, 396)
_GRID_COLOURS = (b"\xe4\xe4\xe4", b"\x22\x22\x22")  # In the palette of every animation.


def results_folder(path: Path, learner: str) -> OutputFolder:
    """All the files of the learner's earlier run give way, so none is left beside results that are newer."""
    return OutputFolder(path, "the results", partial(_earlier_run, learner))


def checksums(files: Mapping[str, bytes]) -> bytes:
    """For the comment of the archive of policies: those of the other files, by suffix."""
    return b" ".join(_checksum(suffix, content) for suffix, content in files.items())


def _checksum(suffix: str, content: bytes) -> bytes:
    return b"%s=%08x" % (suffix.encode(), zlib.crc32(content.replace(b"\r\n", b"\n")))


def _earlier_run(learner: str, folder: Path) -> list[str]:
    paths = {suffix: folder / f"{learner}.{suffix}" for suffix in (*DATA, *PICTURES)}
    paths = {suffix: path for suffix, path in paths.items() if is_plain_file(path)}
    record = _record(paths.pop("npz")) if "npz" in paths else None
    contents = {suffix: path.read_bytes() for suffix, path in paths.items()}
    if record:
        own = [suffix for suffix in contents if _checksum(suffix, contents[suffix]) in record]
    else:
        own = [suffix for suffix, content in contents.items() if _has_our_form(suffix, content)]
        if record is None and len(own) < 2:  # One file alone may well be another program's.
            own = []
    return [f"{learner}.{suffix}" for suffix in own + ["npz"] * (record is not None)]


def _record(path: Path) -> bytes | None:
    """The checksums in an archive of policies, which may have none. None for any other file."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            is_ours = names[:1] == ["agents.npy"] and any(name.startswith("moves/") for name in names)
            return archive.comment if is_ours else None
    except (zipfile.BadZipFile, NotImplementedError):
        return None


def _has_our_form(suffix: str, content: bytes) -> bool:
    if suffix == "csv":
        return bool(_TABLE.fullmatch(content))
    if suffix == "png":
        return content[12:24] == _CURVE_SIZE
    return content.startswith(b"GIF89a") and all(colour in content[:800] for colour in _GRID_COLOURS)
