"""Names that say nothing of what they name, or of its place in a family."""

import string
from collections.abc import Iterator
from random import Random


def fresh_names(random: Random) -> Iterator[str]:
    """No two are equal, and the underscore keeps them from being a word of any language."""
    used: set[str] = set()
    while True:
        name = "{}{}_{}{}{}".format(*random.choices(string.ascii_lowercase, k=5))
        if name not in used:
            used.add(name)
            yield name
