"""The names of a family's members, such as `robot[2]`, and the family's bare name, which stands for all."""

from collections.abc import Iterable


def family_of(name: str) -> str:
    """`robot` for `robot[2]`. A name without indices is its own family."""
    return name.partition("[")[0]


def members_of(name: str, names: Iterable[str]) -> list[str]:
    """Those of the names that this one stands for: itself, or all of its family."""
    return [each for each in names if name in (each, family_of(each))]
