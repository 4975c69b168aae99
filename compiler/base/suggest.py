"""The "did you mean" of error messages."""

from collections.abc import Iterable
from itertools import islice

# Matching is quadratic in the length of a name, and an error must come at once.
_LONGEST_NAME = 80
_MOST_CANDIDATES = 2000


def suggestion(name: str, candidates: Iterable[str], *, likeness: float = 0.6) -> str | None:
    """A hint that names the candidate most like `name`, if any is close."""
    from difflib import get_close_matches

    by_folded = {
        candidate.casefold(): candidate
        for candidate in sorted(islice(candidates, _MOST_CANDIDATES))
        if candidate != name and len(candidate) <= _LONGEST_NAME
    }
    matches = get_close_matches(name[:_LONGEST_NAME].casefold(), by_folded, n=1, cutoff=likeness)
    return f"did you mean `{by_folded[matches[0]]}`?" if matches else None
