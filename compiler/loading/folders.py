"""Finds the `.team` files under a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from .frontends import TEAM

_INSTALLED = ("node_modules", "site-packages", "__pycache__")


def team_files(
    folder: Path, refuse: Callable[[OSError], None] | None = None, most_folders: int | None = None
) -> Iterator[Path]:
    """Not those that are hidden or installed, nor those behind a link to a folder."""
    for count, (parent, folders, names) in enumerate(os.walk(folder, onerror=refuse)):
        if count == most_folders:
            return
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _INSTALLED)
        for name in sorted(names):
            if (
                name.lower().endswith(TEAM.suffix)
                and not name.startswith(".")
                and Path(parent, name).is_file()
            ):
                yield Path(parent, name)
