"""Guards: conditions on the current values of variables, held as plain data."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import field, frozen

Value = bool | int | str
Values = Value | tuple[Value, ...] | range
View = Mapping[str, Value]

# Each name must have the given value, or one of the given values: {"red": True, "x": range(2, 5)}.
Term = Mapping[str, Values]
# True when any of its terms is.
Guard = Sequence[Term]


@frozen
class AtLeast:
    """A condition that holds when at least `count` of the terms do."""

    count: int
    terms: Guard = field(converter=tuple[Term, ...])


Condition = Guard | AtLeast

BOOLEAN = (False, True)
ALWAYS: Guard = ({},)


def allowed(values: Values) -> Sequence[Value]:
    """One entry of a term, as a sequence even if it is a single value."""
    return values if isinstance(values, (tuple, range)) else (values,)


def is_boolean(domain: Sequence[Value]) -> bool:
    return isinstance(domain[0], bool)


def meets(term: Term, view: View) -> bool:
    for name, values in term.items():
        value = view[name]
        if value != values and not (isinstance(values, (tuple, range)) and value in values):
            return False
    return True


def holds(guard: Guard, view: View) -> bool:
    return any(meets(term, view) for term in guard)


def terms_of(condition: Condition) -> Guard:
    return condition.terms if isinstance(condition, AtLeast) else condition


def with_conditions(conditions: Mapping[str, Condition], view: View) -> View:
    """The view, and the truth of each named condition in it."""
    if not conditions:
        return view
    extended = dict(view)
    for name, each in conditions.items():
        if isinstance(each, AtLeast):
            extended[name] = sum(meets(term, extended) for term in each.terms) >= each.count
        else:
            extended[name] = holds(each, extended)
    return extended


def entries(guard: Guard) -> Iterator[tuple[str, Values]]:
    return (entry for term in guard for entry in term.items())


def names_read(conditions: Mapping[str, Condition], *guards: Guard) -> list[str]:
    """The variables and conditions on which the guards depend, in the order of first mention."""
    names = list(dict.fromkeys(name for guard in guards for name, _ in entries(guard)))
    seen = set(names)
    for name in names:  # The list grows as conditions are opened.
        for inner, _ in entries(terms_of(conditions.get(name, ()))):
            if inner not in seen:
                seen.add(inner)
                names.append(inner)
    return names


def pack(values: Sequence[Value]) -> Values:
    """The shortest way to write some values, given in ascending order, in a term."""
    first, last = values[0], values[-1]
    if len(values) == 1:
        return first
    if isinstance(values, range):
        return values
    if isinstance(first, int) and isinstance(last, int) and last - first + 1 == len(values) > 2:
        return range(first, last + 1)
    return tuple(values)
