"""Conjunction and negation of guards, which stay lists of terms and so can grow."""

from collections.abc import Iterable, Mapping, Sequence

from .guards import ALWAYS, AtLeast, Condition, Guard, Term, Value, Values, allowed, names_read, pack

MOST_TERMS = 4096

Domains = Mapping[str, Sequence[Value]]


class TooManyTermsError(ValueError):
    pass


def common(first: Values, second: Values) -> Sequence[Value]:
    """The values in both. A range is never walked."""
    if isinstance(first, range) and isinstance(second, range):
        return range(max(first.start, second.start), min(first.stop, second.stop))
    listed, other = (second, first) if isinstance(first, range) else (first, second)
    return tuple(filter(allowed(other).__contains__, allowed(listed)))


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


def _at_least(count: int, guards: Sequence[Guard]) -> Guard:
    needing: dict[int, Guard] = {0: ALWAYS}
    for seen, guard in enumerate(guards, 1):
        counts = range(max(1, count - len(guards) + seen), min(count, seen) + 1)
        needing |= {n: conjoin([[*needing.get(n, ()), *conjoin([needing[n - 1], guard])]]) for n in counts}
    return needing.get(max(count, 0), ())


def expanded(guard: Guard, conditions: Mapping[str, Condition], domains: Domains) -> Guard:
    """The guard over variables alone."""
    opened: dict[str, Guard] = {}
    counted: dict[str, tuple[int, list[Guard]]] = {}

    def meaning(name: str, truth: Value) -> Guard:
        if name in opened:
            return opened[name] if truth else negated(opened[name], domains)
        count, parts = counted[name]
        if truth:
            return _at_least(count, parts)
        return _at_least(len(parts) - count + 1, [negated(part, domains) for part in parts])

    def entry(name: str, values: Values) -> Guard:
        if name not in conditions:
            return [{name: values}]
        return [term for value in allowed(values) for term in meaning(name, value)]

    def expand(terms: Guard) -> Guard:
        found = [new for term in terms for new in conjoin(entry(*item) for item in term.items())]
        return conjoin([found])

    wanted = set(names_read(conditions, guard))
    for name, condition in conditions.items():
        if name in wanted and isinstance(condition, AtLeast):
            counted[name] = condition.count, [expand([term]) for term in condition.terms]
        elif name in wanted and not isinstance(condition, AtLeast):
            opened[name] = expand(condition)
    return expand(guard)
