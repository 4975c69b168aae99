"""`Box`: the values that each variable can have, taken one variable at a time."""

from ...runtime.guards import Guard, Term, Value, Values, allowed

MOST_VALUES = 256  # A variable that can have more is taken to have any.

# A variable without an entry can have all of its values.
Box = dict[str, frozenset[Value]]


def may_hold(box: Box, guard: Guard) -> bool:
    return any(all(_may_have(box, name, values) for name, values in term.items()) for term in guard)


def beyond(box: Box, term: Term) -> Term:
    """The entries of the term that no value in the box meets."""
    return {name: values for name, values in term.items() if not _may_have(box, name, values)}


def _may_have(box: Box, name: str, values: Values) -> bool:
    if name not in box:
        return True
    if isinstance(values, tuple | range):
        return any(value in values for value in box[name])
    return values in box[name]


def narrowed(box: Box, term: Term) -> Box | None:
    """The part of the box that meets the term, if any does."""
    if beyond(box, term):
        return None
    narrow = dict(box)
    for name, values in term.items():
        if name in box:
            narrow[name] = frozenset(value for value in box[name] if value in allowed(values))
        elif len(allowed(values)) <= MOST_VALUES and not name.startswith("#"):
            narrow[name] = frozenset(allowed(values))
    return narrow


def widen(box: Box, writes: Term) -> None:
    """Lets each written variable have its new values too."""
    for name, values in writes.items():
        if len(allowed(values)) > MOST_VALUES:
            box.pop(name, None)
        elif name in box:
            box[name] = box[name].union(allowed(values))


def hull(first: Box, second: Box) -> Box:
    """The least box around both."""
    return {name: first[name] | second[name] for name in first if name in second}
