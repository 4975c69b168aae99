"""How much memory the work may take."""

import os
import sys

DEFAULT_MEMORY = 6 << 30


def usable_memory(wanted: int) -> int:
    """`wanted`, or what the system will grant: a failed allocation in a library ends the process."""
    if sys.platform == "win32":
        return wanted
    import resource

    usable = min(wanted, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 9 // 10)
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    return usable if address_space == resource.RLIM_INFINITY else min(usable, address_space // 2)
