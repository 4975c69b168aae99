"""What `teamc ltl` and tasks both ask of the bounds in `X[3]`, `F[2:5]` and `G[2:5]`."""

MOST_STEPS = 10_000


def bounds_fault(letter: str, low: int, high: int | None, *, is_range: bool) -> tuple[str, str] | None:
    """A message and a hint, unless the bounds suit the operator."""
    if letter == "X" and is_range:
        return "`X` takes one number of steps", "write `F` for some step of a range, or `G` for each"
    if letter != "X" and not is_range:
        return f"`{letter}` takes a first and a last step", f"write `{letter}[0:{low}]`, or `X[{low}]`"
    if (least := min(low, high or 0)) < 0:
        return f"a bound cannot be negative, and this is {least}", "step 0 is the present one"
    if max(low, high or 0) > MOST_STEPS:
        return f"a bound may be at most {MOST_STEPS:,} steps", "count longer times in a variable"
    if high is not None and high < low:
        return f"the bounds are in the wrong order: {low} is after {high}", f"write `{letter}[{high}:{low}]`"
    return None
