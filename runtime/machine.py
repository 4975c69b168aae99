"""`Machine`: one agent's reward machine."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeVar, cast

from attrs import field, fields, frozen

from .data import Cause as Cause
from .data import Edge as Edge
from .data import Event as Event
from .data import Kind as Kind
from .data import MachineData
from .data import Offer as Offer
from .data import Share as Share
from .data import State as State
from .guards import Guard as Guard
from .guards import Term as Term
from .guards import Value as Value
from .guards import View, is_boolean
from .observation import Observation, check_names, read_view, settle
from .rewards import fixed_progress

FORMAT = 2  # Of generated packages and of JSON.
MEMO_ENTRIES = 8192  # For each machine. A full memo starts afresh.
SMALL_OBSERVATION = 16  # Larger sets are cut down to the machine's view before they are remembered.

_Result = TypeVar("_Result")
_Memo = dict[int, dict[Any, _Result]]  # From a state to a key to the result.


class FormatError(ValueError):
    """Machines cannot be read from, or written in, some format."""

    def __init__(self, problem: str, line: int | None = None, file: str | None = None) -> None:
        super().__init__(problem, line, file)
        self.problem, self.line, self.file = problem, line, file

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.file, f"line {self.line}" if self.line else "", self.problem]))


def require_format(version: int, origin: str = "this package") -> int:
    """Gives `version`, or raises `FormatError` if it is newer than `FORMAT`. Generated packages call it."""
    if version > FORMAT:
        raise FormatError(
            f"{origin} has format {version}, from a newer teamc; this one reads formats up to {FORMAT}. "
            "Upgrade teamc, or build the task again."
        )
    return version


@frozen
class Machine(MachineData):
    """One agent's reward machine. It never changes, and it pickles; the caller keeps the current state.

    - `kind` is that of its goal: "safety", "finishing" or "ongoing".
    - `variables` has the values of each variable that it reads, and `ignored` names the task's others.
    - `states` are numbered from 0, and an episode starts by reading its first observation in `initial`.
    - `clocked` says that reading the same observation again can move it.
    - `conditions` names guards, or `AtLeast` counts of terms, for other guards to read.
    - `members` is the coalition of a joint machine.

    `print(machine)` gives its states and edges in words, and a notebook draws it.
    """

    _by_set: _Memo[tuple[int, float]] = field(init=False, eq=False, repr=False)
    _by_values: _Memo[tuple[int, float]] = field(init=False, eq=False, repr=False)
    _reader: "_Reader" = field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "_by_set", {})
        object.__setattr__(self, "_by_values", {})
        object.__setattr__(self, "_reader", _Reader(self))

    def __hash__(self) -> int:
        return hash((self.name, len(self.states)))

    def __reduce__(self) -> tuple[type["Machine"], tuple[Any, ...]]:
        return Machine, tuple(getattr(self, each.name) for each in fields(Machine) if each.init)

    def __str__(self) -> str:
        from .display.text import machine_text

        return machine_text(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from .display.pictures import notebook_bundle

        return notebook_bundle(self)

    @property
    def names(self) -> frozenset[str]:
        """The names of all the task's variables."""
        return self._reader.names

    @property
    def fixed_offers(self) -> Sequence[tuple[str, ...] | None]:
        """By state. None where they depend on the view."""
        reader = self._reader
        reader.fixed_offers = reader.fixed_offers or [state.fixed_offers for state in self.states]
        return reader.fixed_offers

    def step(self, state: int, observation: Observation) -> tuple[int, float]:
        """The next state and the reward.

        The observation is the set of true propositions, or a mapping from names to values. Raises
        `ObservationError` for a name that the task lacks, a missing value, or one outside its domain.
        """
        kind: type = type(observation)
        seen: Any = observation
        try:
            if kind is dict:
                reader = self._reader
                values = reader.values  # Called through `reader`, it would be looked up as a method first.
                # With no more names than it reads, any unknown one takes the place of one that it needs.
                if len(seen) == reader.size or reader.names.issuperset(seen):
                    return self._by_values[state][values(seen)]
            elif kind is set:
                return self._by_set[state][frozenset(seen)]
            elif kind is frozenset:
                return self._by_set[state][seen]
        except (KeyError, TypeError):
            pass
        return self._remember(self._move, self._by_set, self._by_values, state, observation)

    def offers(self, state: int, observation: Observation) -> tuple[str, ...]:
        """The actions to choose among, best first, or ("wait",). `state` has read the observation."""
        return self._recall(self.offered, self._reader.offers, state, observation)

    def progress(self, state: int, observation: Observation) -> float:
        """How much of the way to the next acceptance is done, from 0 to 1."""
        return self._recall(self._progress, self._reader.progress, state, observation)

    def view(self, observation: Observation) -> dict[str, Value]:
        """The checked value of each variable that it reads."""
        settled = settle(observation)
        check_names(settled, self.names)
        return read_view(self.name, self.variables, settled)

    def explain(self, state: int, observation: Observation | None = None) -> str:
        """Says in words what the agent should be doing, and what it is waiting for."""
        from .display.hints import explain

        return explain(self, state, None if observation is None else self.view(observation))

    def _move(self, state: int, view: View) -> tuple[int, float]:
        edge = self.edge_taken(state, view)
        return (edge.target, self.edge_reward(state, edge)) if edge else (state, 0)

    def _progress(self, state: int, view: View) -> float:
        if self.states[state].shares:
            return self.shares_held(state, view)
        reader = self._reader
        reader.fixed_progress = reader.fixed_progress or fixed_progress(self)
        return reader.fixed_progress[state]

    def _recall(
        self, find: Callable[[int, View], _Result], memo: _Memo[_Result], state: int, seen: Any
    ) -> _Result:
        """As `step`, which cannot afford the call. Sets and tuples of values share the memo."""
        kind, reader = type(cast("object", seen)), self._reader
        try:
            if kind is set or kind is frozenset:
                return memo[state][frozenset(seen)]
            if kind is dict and (len(seen) == reader.size or reader.names.issuperset(seen)):
                return memo[state][reader.values(seen)]
        except (KeyError, TypeError):
            pass
        return self._remember(find, memo, memo, state, seen)

    def _remember(
        self,
        find: Callable[[int, View], _Result],
        by_set: _Memo[_Result],
        by_values: _Memo[_Result],
        state: Any,
        observation: Observation,
    ) -> _Result:
        if not (hasattr(state, "__index__") and 0 <= state < len(self.states)):
            raise ValueError(f"{self.name} has the states 0 to {len(self.states) - 1}, not {state!r}")
        state, reader, settled = int(state), self._reader, settle(observation)
        check_names(settled, reader.names)
        if isinstance(settled, frozenset):
            memo, seen = by_set, settled & reader.propositions
            keys = [seen, settled] if len(settled) <= SMALL_OBSERVATION else [seen]
        else:
            memo, seen = by_values, read_view(self.name, self.variables, settled)
            keys = [reader.values(seen)]
        result = memo.get(state, {}).get(keys[0])
        if result is None:
            view = read_view(self.name, self.variables, seen) if isinstance(seen, frozenset) else seen
            result = find(state, view)
        if reader.remembered >= MEMO_ENTRIES:
            reader.remembered = 0
            for each in (self._by_set, self._by_values, reader.offers, reader.progress):
                each.clear()
        row = memo.setdefault(state, {})
        reader.remembered += sum(key not in row for key in keys)
        row.update(dict.fromkeys(keys, result))
        return result


@lru_cache(maxsize=8)
def _as_set(names: tuple[str, ...]) -> frozenset[str]:
    """One set for all the machines of a task."""
    return frozenset(names)


class _Reader:
    """What `Machine.step` works out once, and how much it has remembered since."""

    __slots__ = (
        "fixed_offers",
        "fixed_progress",
        "names",
        "offers",
        "progress",
        "propositions",
        "remembered",
        "size",
        "values",
    )

    def __init__(self, machine: Machine) -> None:
        variables, others = machine.variables, _as_set(tuple(machine.ignored))
        self.names = others if others.issuperset(variables) else others.union(variables)
        self.propositions = frozenset(name for name, domain in variables.items() if is_boolean(domain))
        self.values: Callable[[Any], object] = itemgetter(*variables) if variables else lambda _: ()
        self.size = len(variables)
        self.offers: _Memo[tuple[str, ...]] = {}
        self.progress: _Memo[float] = {}
        self.fixed_offers: list[tuple[str, ...] | None] = []
        self.fixed_progress: list[float] = []
        self.remembered = 0
