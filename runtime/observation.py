"""Checks what a labelling function returns, and reduces it to what one machine reads."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, cast

from attrs import frozen

from .guards import Value, is_boolean

# The true propositions, or the value of each variable.
Observation = Mapping[str, Any] | Iterable[str]


@frozen
class Tick:
    """A label that also says whether a step of the task ends with this tick of the environment.

    If none does, the machines do not read the observation. They always read the one at a reset.
    """

    observation: Observation
    advance: bool = True


# What a wrapper's labelling function returns.
Labelled = Observation | Tick


class ObservationError(ValueError):
    """An observation does not fit the task."""


def suggestion(word: object, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    by_spelling = {choice.casefold(): choice for choice in sorted(choices)}
    close = get_close_matches(str(word)[:100].casefold(), by_spelling, n=1)
    return f"; did you mean `{by_spelling[close[0]]}`?" if close else ""


def domain_text(domain: Sequence[Value]) -> str:
    if isinstance(domain, range):
        return f"{domain[0]}..{domain[-1]}"
    return "{" + ", ".join(map(str, domain)) + "}"


def settle(observation: Observation) -> Mapping[str, Any] | frozenset[str]:
    """The observation in a form that can be read more than once."""
    if isinstance(observation, Mapping):
        return cast("Mapping[str, Any]", observation)
    if not isinstance(observation, (str, bytes)):
        try:
            return frozenset(observation)
        except TypeError:
            pass
    raise ObservationError(
        "an observation is a set of true propositions, such as {'red'}, or a mapping from names to values, "
        f"not {observation!r}"
    )


def check_names(names: Collection[str], known: frozenset[str]) -> None:
    if not known.issuperset(names):
        name = min((name for name in names if name not in known), key=str)
        raise ObservationError(f"the task has no variable `{name}`{suggestion(name, known)}")


def check_value(name: str, value: Any, domain: Sequence[Value]) -> Value:
    """The member of the domain that equals `value`, which may be a scalar of an array library."""
    plain = value
    try:
        plain = value.item() if hasattr(value, "item") else value
        if isinstance(plain, float) and plain.is_integer():
            plain = int(plain)
        # A range would be searched from end to end for anything but an integer.
        if isinstance(plain, int) or not isinstance(domain, range):
            return domain[domain.index(plain)]
    except (ValueError, RuntimeError):
        pass
    hint = suggestion(plain, (v for v in domain if isinstance(v, str))) if isinstance(domain[0], str) else ""
    raise ObservationError(f"`{name}` is {value!r}, which is not in {domain_text(domain)}{hint}")


def read_view(
    reader: str, variables: Mapping[str, Sequence[Value]], observation: Mapping[str, Any] | frozenset[str]
) -> dict[str, Value]:
    """The value of each of `variables`."""
    view: dict[str, Value] = {}
    for name, domain in variables.items():
        if isinstance(observation, frozenset):
            if not is_boolean(domain):
                raise ObservationError(
                    f"{reader} reads `{name}`, which is in {domain_text(domain)} and so is no proposition; "
                    "pass a mapping from names to values instead of a set"
                )
            view[name] = name in observation
        elif name in observation:
            view[name] = check_value(name, observation[name], domain)
        else:
            raise ObservationError(f"the observation lacks `{name}`, which {reader} reads")
    return view
