"""Puts exported machines in place."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePath
from typing import cast

from ..base.writing import OutputFolder, is_plain_file

# The other libraries read every line of a file as code, so the checksums have a file of their own.
_RECORD = ".teamc.json"


def write_exports(files: Mapping[str, bytes], folder: Path, sources: Iterable[str]) -> None:
    """Replaces the unedited files of an earlier export from the same sources, and leaves all others."""
    origin = ascii(sorted(PurePath(os.path.abspath(source)).name for source in sources)).encode()

    def checksum(content: bytes) -> str:
        return hashlib.sha256(origin + content.replace(b"\r\n", b"\n")).hexdigest()[:16]

    def outdated(place: Path) -> list[str]:
        record = _record(place)
        found = {
            path.name: checksum(path.read_bytes())
            for path in place.iterdir()
            if (path.name in record or path.name in new) and is_plain_file(path)
        }
        own = [name for name, value in found.items() if value in (record.get(name), new.get(name))]
        return own + [_RECORD] * bool(record)

    new = {name: checksum(content) for name, content in files.items()}
    record = json.dumps(_record(folder) | new, indent=2, sort_keys=True) + "\n"
    OutputFolder(folder, "the machines", outdated).write({**files, _RECORD: record.encode()})


def _record(folder: Path) -> dict[str, object]:
    with suppress(OSError, ValueError, RecursionError):
        if is_plain_file(folder / _RECORD):
            record = json.loads((folder / _RECORD).read_bytes())
            if isinstance(record, dict):
                return cast("dict[str, object]", record)
    return {}
