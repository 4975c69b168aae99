"""From the text of a world file, and the task that it is for, to a `World`."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from unicodedata import normalize

from attrs import evolve

from ..base.diagnostics import Diagnostic, InputError, Label, Source
from ..base.suggest import suggestion
from ..game.satisfy import find_step
from ..loading import reread
from ..loading.frontends import TEAM, frontend_of
from ..logic.expr import Expr, all_of, has_state_formula
from ..model.families import family_of, members_of
from ..model.ir import Task
from .document import Item, read_document
from .grid_map import GridMap, is_one_place
from .world import Cell, Door, Place, World

MOST_STEPS = 1_000_000  # Of an episode.
MOST_DOORS = 256
MOST_CHOSEN = 58  # Actions of one agent that are moves of their own. Each move takes one bit of 63.
MOST_PLACED_CELLS = 2**22  # Over all places.

_SETTINGS = ("map", "slip", "pace", "episode", "pits", "starts", "places", "hazards", "doors")
_PLACE_FORMS = ("at", "each", "except")
_ANYWHERE = "anywhere"
_LEAST_EPISODE = 1000


def read_world(source: Source, task: Task) -> World:
    """As `load_world`, for the text that `teamc.compiler.loading.read_source` gives."""
    if frontend_of(task) is not TEAM:
        message = f"worlds are for .team tasks, and {task.source.name} is {frontend_of(task).format.upper()}"
        raise InputError(Diagnostic("world", message))
    document = read_document(source)
    settings = document.fields(_SETTINGS)
    for needed, example in (("map", 'map = """ with one row on each line'), ("starts", "a table [starts]")):
        if needed not in settings:
            raise InputError(Diagnostic("world", f"{source.name} has no `{needed}`", hint=f"add {example}"))

    def entries(name: str) -> list[Item]:
        items = list(settings[name].items()) if name in settings else []
        return [item._replace(key=normalize("NFC", "".join(item.key.split()))) for item in items]

    reader = _WorldReader(task, GridMap(settings["map"]))
    grid_map = reader.grid_map
    pits = frozenset(grid_map.cells(settings["pits"]) if "pits" in settings else ())
    starts = reader.starts(entries("starts"), pits)
    if not starts:
        raise settings["starts"].error("no agent has a start", 'add a line such as `robot = "R"`')
    return World(
        task,
        source,
        grid_map.rows,
        grid_map.walls,
        pits,
        starts,
        reader.places(entries("places"), entries("hazards")),
        reader.doors(entries("doors")),
        settings["slip"].chance() if "slip" in settings else 0.0,
        settings["pace"].chance() if "pace" in settings else 0.3,
        settings["episode"].count(MOST_STEPS)
        if "episode" in settings
        else max(_LEAST_EPISODE, len(grid_map.free)),
        tuple(grid_map.warnings()),
    )


class _WorldReader:
    def __init__(self, task: Task, grid_map: GridMap) -> None:
        self.grid_map = grid_map
        self._task = task
        self._agents = [agent.name for agent in task.agents]
        self._doers: dict[str, list[str]] = {}
        for agent in task.agents:
            for action in agent.actions[1:]:
                self._doers.setdefault(action.name, []).append(agent.name)

    def starts(self, entries: Sequence[Item], pits: Collection[Cell]) -> dict[str, tuple[Cell, ...]]:
        starts: dict[str, tuple[Cell, ...]] = {}
        for agent, item in self._assigned(entries, self._agents, "agent").items():
            starts[agent] = self.grid_map.cells(item)
            if any(cell in pits for cell in starts[agent]):
                raise item.error(f"`{agent}` would start in a pit")
        return {agent: starts[agent] for agent in self._agents if agent in starts}

    def places(self, places: Sequence[Item], hazards: Sequence[Item]) -> tuple[Place, ...]:
        found: list[Place] = []
        size = 0
        for entries in (places, hazards):
            for action, item in self._assigned(entries, self._doers, "action").items():
                for place in self._places(action, item, is_hazard=entries is hazards):
                    found.append(place)
                    size += len(place.cells)
                    if size > MOST_PLACED_CELLS:
                        raise item.error(f"all places together may have at most {MOST_PLACED_CELLS:,} cells")
        by_agent: dict[str, dict[str, Place]] = {}
        for place in found:
            first = by_agent.setdefault(place.agent, {}).setdefault(place.action, place)
            if first is not place:
                labels = tuple(Label(each.span) for each in (place, first) if each.span)
                raise InputError(Diagnostic("world", f"`{place.action}` is a place and a hazard", labels))
        return tuple(place for own in by_agent.values() for place in self._told_apart(list(own.values())))

    def doors(self, entries: Sequence[Item]) -> tuple[Door, ...]:
        doors: list[tuple[frozenset[Cell], Item, frozenset[str]]] = []
        taken: set[Cell] = set()
        for item in entries:
            if len(doors) == MOST_DOORS:
                raise item.error(f"a world may have at most {MOST_DOORS} doors")
            fields = item.fields(("open", "blocks")) if item.is_table else {"open": item}
            if "open" not in fields:
                raise item.error(
                    f"the door `{item.key}` does not say when it opens", 'add `open = "CONDITION"`'
                )
            cells = frozenset(self.grid_map.cells(item._replace(value=item.key)))
            if cells & taken:
                raise item.error(f"`{item.key}` is already a door")
            taken |= cells
            blocks = self._named_agents(fields["blocks"]) if "blocks" in fields else self._agents
            doors.append((cells, fields["open"], frozenset(blocks)))
        conditions = _conditions(self._task, [condition for _, condition, _ in doors])
        return tuple(
            Door(cells, condition, blocks, item.span)
            for (cells, item, blocks), condition in zip(doors, conditions, strict=True)
        )

    def _named_agents(self, item: Item) -> list[str]:
        names = [each._replace(key=each.text()) for each in item.elements() or [item]]
        return [agent for name in names for agent in self._members(name, self._agents, "agent")]

    def _members(self, item: Item, names: Collection[str], kind: str) -> list[str]:
        """What a name stands for: itself or a family. With other constants, the task may have more."""
        if members := members_of(item.key, names):
            return members
        family = family_of(item.key)
        lines = (line.partition("#")[0] for line in self._task.source.text.split("\n"))
        declared = re.compile(rf"\b(?:agents\b.*|action\s+)\b{re.escape(family)}\s*\[")
        if family == item.key and any(map(declared.search, lines)):
            return []
        hint = suggestion(item.key, {*names, *map(family_of, names)})
        if item.key in _SETTINGS:
            hint = "move this line above the first [table]"
        raise item.error(f"the task has no {kind} `{item.key}`", hint)

    def _assigned(self, entries: Sequence[Item], names: Collection[str], kind: str) -> dict[str, Item]:
        """The value for each name. A family's list goes to its members in order; a member's own line wins."""
        assigned: dict[str, Item] = {}
        for item in sorted(entries, key=lambda entry: entry.key in names):
            members = self._members(item, names, kind)
            if item.key in names or is_one_place(item) or not item.is_list:
                assigned |= dict.fromkeys(members, item)
            else:
                assigned |= self._shared_out(item, members)
            if not members:
                self.grid_map.excuse(item)
        return assigned

    def _shared_out(self, item: Item, members: Sequence[str]) -> dict[str, Item]:
        parts = item.elements()
        if len(parts) < len(members):
            raise item.error(
                f"`{item.key}` needs a list of {len(members)}, and has {len(parts)}",
                f"add a place for `{members[len(parts)]}`",
            )
        for spare in parts[len(members) :]:
            self.grid_map.excuse(spare)
        return dict(zip(members, parts, strict=False))

    def _places(self, action: str, item: Item, *, is_hazard: bool) -> Iterator[Place]:
        known = _PLACE_FORMS if is_hazard else (*_PLACE_FORMS, "chosen")
        fields = item.fields(known) if item.is_table else {"at": item}
        forms = [form for form in _PLACE_FORMS if form in fields]
        if len(forms) != 1:
            raise item.error(f"`{item.key}` needs exactly one of `at`, `each` and `except`")
        if "chosen" in fields and not isinstance(fields["chosen"].value, bool):
            raise fields["chosen"].wrong("true or false")
        form, doers = forms[0], self._doers[action]
        own = self._shared_out(fields[form], doers) if form == "each" else dict.fromkeys(doers, fields[form])
        for agent, where in own.items():
            is_anywhere = where.value == _ANYWHERE
            cells = self.grid_map.free if is_anywhere else frozenset(self.grid_map.cells(where))
            yield Place(
                agent,
                action,
                self.grid_map.free - cells if form == "except" else cells,
                is_hazard,
                fields["chosen"].value if "chosen" in fields else is_anywhere and not is_hazard,
                is_anywhere or form == "except",
                item.span,
            )

    def _told_apart(self, places: Sequence[Place]) -> list[Place]:
        """One agent's places. Where a cell could mean two actions at once, each becomes a move of its own."""
        enabled = {action.name: action.enabled for action in self._task.agent[places[0].agent].actions}
        plain = [place for place in places if not (place.is_hazard or place.is_wide)]
        chosen = {place.action for place in places if place.is_chosen}
        for first, second in combinations(plain, 2):
            pair = {first.action, second.action}
            if pair <= chosen or first.cells.isdisjoint(second.cells) or len(chosen) > MOST_CHOSEN:
                continue
            if find_step(self._task, all_of(enabled[action] for action in sorted(pair))):
                chosen |= pair
        if len(chosen) > MOST_CHOSEN:
            message = f"`{places[0].agent}` has more than {MOST_CHOSEN} actions that are moves of their own"
            labels = tuple(Label(place.span) for place in places[:1] if place.span)
            raise InputError(Diagnostic("limit", message, labels, hint="give them cells of their own"))
        return [evolve(place, is_chosen=place.action in chosen) for place in places]


def _conditions(task: Task, items: Sequence[Item]) -> list[Expr]:
    """Reads each as a check at the end of the task, so that it may use the task's constants and `def`s."""
    if not items:
        return []
    text, starts = task.source.text, list[int]()
    for number, item in enumerate(items):
        if ":" in re.sub(r"\([^()]*\bin\b[^:]*:", "", item.text()) or not item.text().strip():
            raise item.wrong("a condition on the task's variables")
        text += f"\ncheck door_of_the_world_{number}: ("
        starts.append(len(text))
        text += f"{item.text()}\n)"
    try:
        extended = reread(task, text)
    except InputError as error:
        raise InputError(_moved(error.diagnostics[0], items, starts)) from None
    conditions = [query.formula for query in extended.queries[-len(items) :]]
    for item, condition in zip(items, conditions, strict=True):
        if has_state_formula(condition):
            raise item.wrong("a condition on the task's variables")
    return conditions


def _moved(found: Diagnostic, items: Sequence[Item], starts: Sequence[int]) -> Diagnostic:
    """The same error, marked in the world file."""
    span = found.labels[0].span if found.labels else None
    number = max(sum(start <= span.start for start in starts) - 1, 0) if span else 0
    item = items[number]
    whole = item.find(item.text())
    offset = span.start - starts[number] if span else -1
    if span and whole != item.span and 0 <= offset < len(item.text()):
        start = whole.start + offset
        whole = evolve(whole, start=start, end=min(start + span.end - span.start, whole.end))
    return evolve(found, labels=(Label(whole),))
