"""`Effort`: how much work each search may do before it gives up."""

import math

from attrs import asdict, frozen


@frozen
class Effort:
    """Each field is a count, and more is never worse but for the time. Work is counted as `Spending` does."""

    fruitless_searches: int = 4  # For one `<<team>>` in a check. Each may take seconds.

    explanation_work: int = 10_000_000  # For one explanation, besides its share of the verdict's work.
    explanation_work_per_verdict_work: int = 4
    lint_work: int = 5_000_000
    # For what the count of work misses. Both are besides the time that the verdicts took.
    advice_seconds: int = 20  # For all of a file's lints and explanations.
    advice_step_seconds: int = 1  # For one operation of theirs on diagrams.
    bits_explained_unasked: int = 24  # Of the state, in a language whose formulas often fail on purpose.
    fixes_tried: int = 8  # Of one kind.
    smaller_sets_tried: int = 40  # After a set from which nothing can be left out has been found.
    racing_pairs_tried: int = 200  # For one variable.
    hulls_compared: int = 3  # For the shortest run.
    parts_pursued: int = 4  # Of a formula that no run satisfies.

    def scaled(self, factor: float) -> "Effort":
        """No bound falls below 1, so a tiny factor puts them all at their minimum."""
        if not 0 < factor < math.inf:
            raise ValueError(f"the effort must be a number above 0, not {factor!r}")
        bounds: dict[str, int] = asdict(self)
        return Effort(**{name: math.ceil(min(bound * factor, 2**62)) for name, bound in bounds.items()})
