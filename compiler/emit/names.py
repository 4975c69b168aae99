"""Chooses a Python module's name for each agent."""

import keyword
import unicodedata
from collections.abc import Iterable

_LONGEST = 60  # Characters, so that four bytes for each still fit in a file's name.
_WINDOWS_DEVICES = ("con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10)))


def module_names(agents: Iterable[str], reserved: Iterable[str]) -> dict[str, str]:
    """`robot[2,1]` is `robot_2_1`, and `class` is `class_`.

    A name that needs no change has the first claim to it. No two differ only by case, since many
    file systems would take them for one.
    """
    wanted = {agent: _identifier(agent) for agent in agents}
    taken = {name.casefold() for name in (*reserved, *_WINDOWS_DEVICES)}
    chosen: dict[str, str] = {}
    for agent in sorted(wanted, key=lambda agent: wanted[agent] != agent):
        name, tries = wanted[agent], 0
        while name.casefold() in taken or keyword.iskeyword(name):
            tries += 1
            name = wanted[agent] + ("_" if tries == 1 else f"_{tries}_")
        taken.add(name.casefold())
        chosen[agent] = name
    return {agent: chosen[agent] for agent in wanted}


def package_name(stem: str) -> str:
    """`buttons_rm`; and for `2-rooms`, `task_2_rooms_rm`, which can be imported."""
    return f"{_identifier(stem, 'task')}_rm"


def _identifier(name: str, prefix: str = "agent") -> str:
    # Python normalises the names in an import statement, and looks for a file with the result.
    letters = unicodedata.normalize("NFKC", name).replace("[-", "[minus").replace(",-", ",minus")
    word = "".join(c if f"_{c}".isidentifier() else "_" for c in letters.removesuffix("]"))[:_LONGEST]
    return word if word.isidentifier() and not word.startswith("__") else f"{prefix}_{word}"
