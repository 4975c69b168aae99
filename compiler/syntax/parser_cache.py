"""LALR parsers, which are built once and then kept in memory and on disk."""

import hashlib
import os
import pickle
import re
import sys
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import lark
from lark import Lark
from lark.parsers.lalr_analysis import Reduce, Shift
from platformdirs import user_cache_path

from ... import grammar

_DIGEST_SIZE = hashlib.sha256().digest_size
_SINGLETONS: dict[str, object] = {"re": re, "shift": Shift, "reduce": Reduce}


@cache
def parser(grammar_name: str, *other_starts: str, **options: Any) -> Lark:
    """That of `grammar/NAME.lark`."""
    text = Path(grammar.__file__).with_name(f"{grammar_name}.lark").read_text(encoding="utf-8")
    options = {"parser": "lalr", "start": ["start", *other_starts], **options}
    try:
        folder = _cache_folder()
    except (OSError, RuntimeError):  # The latter says that there is no home.
        return Lark(text, **options)

    # A transformer is stored as the names of its class and methods, so it must have no state.
    builder = options.get("transformer").__class__
    named = {**options, "transformer": (builder.__module__, builder.__qualname__, dir(builder))}
    key = hashlib.sha256(repr((text, named, lark.__version__, sys.version_info[:2])).encode()).hexdigest()
    stored = folder / f"{grammar_name}-{key[:16]}.parser"
    # Lark's own cache is written in place, has no checksum, and takes three times as long to load.
    if tables := _read(stored):
        return _ParserUnpickler(BytesIO(tables)).load()
    built, saved = Lark(text, **options), BytesIO()
    vars(built).pop("grammar")  # Its tree is large, and parsing does not read it.
    _ParserPickler(saved).dump(built)
    _write(stored, saved.getvalue())
    return built


class _ParserPickler(pickle.Pickler):
    def persistent_id(self, obj: object) -> str | None:
        return next((name for name, each in _SINGLETONS.items() if obj is each), None)


class _ParserUnpickler(pickle.Unpickler):
    def persistent_load(self, pid: str) -> object:
        return _SINGLETONS[pid]


def _cache_folder() -> Path:
    """The cache is a pickle, so whoever can write it can run code as this user."""
    folder = user_cache_path("teamc", appauthor=False)
    if not folder.is_absolute():
        raise NotADirectoryError(f"{folder} would depend on the current folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"others can write to {folder}")
    return folder


def _read(stored: Path) -> bytes | None:
    try:
        content = stored.read_bytes()
    except OSError:
        return None
    digest, tables = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
    return tables if hashlib.sha256(tables).digest() == digest else None


def _write(stored: Path, tables: bytes) -> None:
    """Other builds see the whole file or none. Failing to write it costs only time."""
    draft = stored.with_suffix(f".{os.urandom(8).hex()}")
    with suppress(OSError):
        try:
            draft.write_bytes(hashlib.sha256(tables).digest() + tables)
            draft.replace(stored)
        finally:
            draft.unlink(missing_ok=True)
