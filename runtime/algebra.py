"""Conjunction and negation of guards, which stay lists of terms and so can grow."""

from collections.abc import Iterable, Mapping, Sequence

from .guards import ALWAYS, Guard, Term, Value, Values, allowed, names_read, pack

MOST_TERMS = 4096

Domains = Mapping[str, Sequence[Value]]


class TooManyTermsError(ValueError):
    pass


def common(first: Values, second: Values) -> Sequence[Value]:
    """The values in both. A range is never walked."""
    if isinstance(first, range) and isinstance(second, range):
        return range(max(first.start, second.start), min(first.stop, second.stop))
    listed, other = (second, first) if isinstance(first, range) else (first, second)
    return tuple(value for value in allowed(listed) if value in allowed(other))


def meet(first: Term, second: Term) -> Term | None:
    """The term that says both, or None if they clash."""
    term = dict(first)
    for name, values in second.items():
        if name in term:
            if not (shared := common(term[name], values)):
                return None
            values = pack(shared)
        term[name] = values
    return term


def conjoin(guards: Iterable[Guard], most: int = MOST_TERMS) -> Guard:
    terms: Guard = ALWAYS
    for guard in guards:
        found: list[Term] = []
        for first in terms:
            found += [term for second in guard if (term := meet(first, second)) is not None]
            if len(found) > most:
                raise TooManyTermsError(f"a guard needs more than {most} terms")
        terms = list({frozenset(term.items()): term for term in found}.values())
    return terms


def complement(values: Values, domain: Sequence[Value]) -> list[Values]:
    """The rest of the domain, in as few pieces as can be written without walking a range."""
    if not isinstance(domain, range):
        rest = [value for value in domain if value not in allowed(values)]
        return [pack(rest)] if rest else []
    holes = [values] if isinstance(values, range) else [range(int(v), int(v) + 1) for v in allowed(values)]
    holes.sort(key=lambda hole: hole.start)
    starts = [domain.start, *(hole.stop for hole in holes)]
    stops = [*(hole.start for hole in holes), domain.stop]
    return [pack(range(start, stop)) for start, stop in zip(starts, stops, strict=True) if start < stop]


def negated(guard: Guard, domains: Domains) -> Guard:
    return conjoin(
        [{name: piece} for name, values in term.items() for piece in complement(values, domains[name])]
        for term in guard
    )


def expanded(guard: Guard, conditions: Mapping[str, Guard], domains: Domains) -> Guard:
    """The guard over variables alone."""
    opened: dict[str, Guard] = {}

    def entry(name: str, values: Values) -> Guard:
        if name not in conditions:
            return [{name: values}]
        return [
            term
            for value in allowed(values)
            for term in (opened[name] if value else negated(opened[name], domains))
        ]

    def expand(terms: Guard) -> Guard:
        found = [new for term in terms for new in conjoin(entry(*item) for item in term.items())]
        return conjoin([found])

    wanted = set(names_read(conditions, guard))
    for name, condition in conditions.items():
        if name in wanted:
            opened[name] = expand(condition)
    return expand(guard)
