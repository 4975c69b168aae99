"""How much memory the work may take. Every command imports this before it knows whether more would fit."""

import os
import sys

DEFAULT_MEMORY = 6 << 30


def usable_memory(wanted: int) -> int:
    """`wanted`, or what the system will grant: a failed allocation in a library ends the process."""
    if sys.platform == "win32":
        return wanted
    physical = min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *container_limits()])
    return min(wanted, physical * 9 // 10, *(limit // 2 for limit, _ in _mapping_limits()))


def room() -> int | None:
    """The bytes that may still be mapped under `ulimit -v` and `ulimit -d`, if either is set."""
    limits = _mapping_limits()
    pages = _words("/proc/self/statm") if limits else []
    if not pages:
        return None
    return min(limit - int(pages[column]) * os.sysconf("SC_PAGE_SIZE") for limit, column in limits)


def container_limits(membership: str = "/proc/self/cgroup", mount: str = "/sys/fs/cgroup") -> list[int]:
    """The limits of this process's control groups and of all above them, in version 1 or 2.

    A container may see its own group at the top of the mount, under a path that only the host has.
    """
    files: list[str] = []
    for line in _words(membership, "\n"):
        controllers, _, path = line.partition(":")[2].partition(":")
        if path and not controllers:
            top, name = mount, "memory.max"
        elif "memory" in controllers.split(","):
            top, name = f"{mount}/memory", "memory.limit_in_bytes"
        else:
            continue
        steps = path.removesuffix("/").split("/")
        files += (f"{top}{'/'.join(steps[: depth + 1])}/{name}" for depth in range(len(steps)))
    return [int(word) for file in files for word in _words(file) if word.isdecimal()]


def _mapping_limits() -> list[tuple[int, int]]:
    """Each limit that is set, with the column of `statm` that counts against it."""
    if sys.platform == "win32":
        return []
    import resource

    limits = (resource.getrlimit(resource.RLIMIT_AS)[0], 0), (resource.getrlimit(resource.RLIMIT_DATA)[0], 5)
    return [(limit, column) for limit, column in limits if limit != resource.RLIM_INFINITY]


def _words(path: str, separator: str | None = None) -> list[str]:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).split(separator)
    except OSError:
        return []
