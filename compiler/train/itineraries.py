"""The team's itineraries as values, and random edits of them.

The edits are those of local search for vehicle routing: moving a stretch of stops, exchanging two, reversing
one, and ruin and recreate. An edit need not be sound. An agent passes over a stop that is not offered, and
does what is left out when nothing else remains; a rehearsal then shows what came of it.

With `a: [dust, mop]` and `b: [cook]`, handing `mop` over gives `a: [dust]` and `b: [mop, cook]`.
"""

from collections.abc import Callable, Mapping, Sequence
from random import Random

from ..model.families import family_of
from .errands import Errand, Stop
from .kernel.grid import NOTHING
from .kernel.ways import BOLD, CAREFUL, HASTY, PATIENT

Itinerary = tuple[Stop, ...]
JointPlan = tuple[tuple[Itinerary, ...], ...]  # By agent, and the region in which it starts.


class Editor:
    """`has_choice` is false where no agent ever has two offers, so that only manners and cells matter."""

    def __init__(
        self, errands: Mapping[int, Errand], agents: int, most: int, random: Random, *, has_choice: bool
    ) -> None:
        self._errands, self._most, self._random = errands, most, random
        self._own = [[action for action, each in errands.items() if each.agent == a] for a in range(agents)]
        self._counterparts: dict[tuple[int, int], list[int]] = {}
        self._is_joint = any(each.partners for each in errands.values())
        weights: dict[Callable[[int], object], float] = {self._change_manner: 1.5}
        if any(len(each.cells) > 1 for each in errands.values()):
            weights[self._change_end] = 2
        if has_choice:
            weights |= {
                self._move: 3,
                self._reverse: 1,
                self._insert: 1.5,
                self._remove: 0.5,
                self._ruin: 1.5,
            }
            weights |= {self._hand_over: 4, self._exchange: 3} if agents > 1 else {}
        self._edits, self._weights = list(weights), list(weights.values())
        self._stops: list[list[Stop]] = []
        self._starts: Sequence[int] = ()
        self._loads: Sequence[int] = ()

    def edited(
        self, plan: JointPlan, regions: Sequence[int], starts: Sequence[int], loads: Sequence[int]
    ) -> JointPlan:
        """It edits the itineraries of these regions. `loads` has the step of each agent's last deed.

        Half the edits are to the agent that finishes last. Three times in ten, another edit follows.
        """
        random, self._starts, self._loads = self._random, starts, loads
        self._stops = [list(own[region]) for own, region in zip(plan, regions, strict=True)]
        while True:
            agent = loads.index(max(loads)) if random.random() < 0.5 else random.randrange(len(plan))
            if len(plan[agent]) > 1 and random.random() < 0.2:
                self._stops[agent] = list(random.choice(plan[agent]))
            else:
                random.choices(self._edits, self._weights)[0](agent)
            if self._is_joint:
                self._agree(agent)
            if random.random() < 0.7:
                return with_itineraries(plan, regions, [own[: self._most] for own in self._stops])

    def shuffled(self, plan: JointPlan) -> JointPlan:
        """Every errand in a random order, which is the same for partners."""
        order = {each.name: self._random.random() for each in self._errands.values()}
        rings = (sorted(own, key=lambda action: order[self._errands[action].name]) for own in self._own)
        return tuple((tuple(map(Stop, ring)),) * len(own) for ring, own in zip(rings, plan, strict=True))

    def _stretch(self, agent: int) -> slice:
        """Usually a short one, and sometimes all the rest."""
        count, random = len(self._stops[agent]), self._random
        start = random.randrange(count or 1)
        return slice(start, start + random.choice((1, 1, 1, 2, 2, 3, count)))

    def _taken(self, agent: int) -> list[Stop]:
        stretch = self._stretch(agent)
        taken, self._stops[agent][stretch] = self._stops[agent][stretch], []
        return taken

    def _put(self, agent: int, stops: Sequence[Stop]) -> None:
        at = self._random.randint(0, len(self._stops[agent]))
        self._stops[agent][at:at] = stops

    def _move(self, agent: int) -> None:
        self._put(agent, self._taken(agent))

    def _reverse(self, agent: int) -> None:
        stops = self._stops[agent]
        start, end = sorted(self._random.randint(0, len(stops)) for _ in range(2))
        stops[start:end] = stops[start:end][::-1]

    def _insert(self, agent: int) -> None:
        if self._own[agent]:
            manner = self._random.choice((0, 0, 0, 0, PATIENT, PATIENT, BOLD))
            self._put(agent, [Stop(self._random.choice(self._own[agent]), NOTHING, manner)])

    def _remove(self, agent: int) -> None:
        self._taken(agent)

    def _ruin(self, agent: int) -> None:
        """From some stop on it does anything, which is how another recipe is found."""
        count = self._random.randint(0, len(self._own[agent]))
        self._stops[agent][self._stretch(agent).start :] = map(
            Stop, self._random.sample(self._own[agent], count)
        )

    def _hand_over(self, agent: int) -> None:
        """Of a few spots in the others' itineraries, it takes the one that should end soonest."""
        taken, random = self._taken(agent), self._random
        spots: list[tuple[float, int, int, list[Stop]]] = []
        for _ in range(random.choice((1, 2, 2 * len(self._stops)))):
            other = self._other(agent)
            if stops := self._translated(taken, other):
                at = random.randint(0, len(self._stops[other]))
                spots.append((self._loads[other] + self._detour(other, at, stops), other, at, stops))
        if spots:
            _, other, at, stops = min(spots)
            self._stops[other][at:at] = stops

    def _exchange(self, agent: int) -> None:
        other, stops = self._other(agent), self._stops
        own, theirs = (
            (slice(0, None),) * 2 if self._random.random() < 0.1 else map(self._stretch, (agent, other))
        )
        stops[agent][own], stops[other][theirs] = (
            self._translated(stops[other][theirs], agent),
            self._translated(stops[agent][own], other),
        )

    def _change_manner(self, agent: int) -> None:
        stops, random = self._stops[agent], self._random
        if not stops:
            return self._insert(agent)
        at = random.randrange(len(stops))
        errand = self._errands[stops[at].action]
        bit = random.choice(errand.manners or [0])
        stops[at] = stops[at]._replace(
            manner=(stops[at].manner ^ bit) & ~{BOLD: CAREFUL, CAREFUL: BOLD}.get(bit, 0)
        )
        if bit == HASTY and random.random() < 0.5:  # It may take all partners to gain a step.
            for other, action in errand.partners.items():
                self._stops[other] = [
                    stop._replace(manner=stop.manner | HASTY) if stop.action == action else stop
                    for stop in self._stops[other]
                ]
        return None

    def _change_end(self, agent: int) -> None:
        stops = self._stops[agent]
        if spots := [at for at, stop in enumerate(stops) if len(self._errands[stop.action].cells) > 1]:
            at = self._random.choice(spots)
            stops[at] = stops[at]._replace(
                end=self._random.choice((NOTHING, *self._errands[stops[at].action].cells))
            )

    def _agree(self, agent: int) -> None:
        """Its partners take their joint stops in its order."""
        for other, stops in enumerate(self._stops):
            shared = (self._errands[stop.action].partners.get(other) for stop in self._stops[agent])
            wanted = [action for action in shared if action]
            spots = [at for at, stop in enumerate(stops) if agent in self._errands[stop.action].partners]
            if wanted != [stops[at].action for at in spots]:
                known = {stop.action: stop for stop in stops}
                ordered = [known.get(action, Stop(action)) for action in wanted]
                for number, at in reversed([*enumerate(spots)]):
                    stops[at : at + 1] = ordered[number : number + 1]
                for stop in ordered[len(spots) :]:
                    stops.insert(self._random.randint(spots[-1] + 1 if spots else 0, len(stops)), stop)

    def _other(self, agent: int) -> int:
        return (agent + self._random.randrange(1, len(self._stops))) % len(self._stops)

    def _translated(self, stops: Sequence[Stop], agent: int) -> list[Stop]:
        """The same for another agent, without those that it has no counterpart of."""
        found = (self._counterparts_of(stop.action, agent) for stop in stops)
        return [Stop(self._random.choice(actions)) for actions in found if actions]

    def _counterparts_of(self, action: int, agent: int) -> list[int]:
        """The agent's actions that are most like it: in name, or else in place, or else in family."""
        if (action, agent) not in self._counterparts:
            errand, likeness = self._errands[action], dict[int, tuple[bool, ...]]()
            for other in self._own[agent]:
                name, cells = self._errands[other][1:3]
                is_kin = family_of(name) == family_of(errand.name)
                likeness[other] = name == errand.name, cells == errand.cells, is_kin
            most = max(likeness.values(), default=())
            self._counterparts[action, agent] = [
                each for each in likeness if likeness[each] == most and any(most)
            ]
        return self._counterparts[action, agent]

    def _detour(self, agent: int, at: int, stops: Sequence[Stop]) -> float:
        """About how many steps it adds to put these stops there."""
        own = self._stops[agent]
        start = self._errands[own[at - 1].action].cells[0] if at else self._starts[agent]
        return self._length(start, [*stops, *own[at : at + 1]]) - self._length(start, own[at : at + 1])

    def _length(self, cell: int, stops: Sequence[Stop]) -> float:
        length = 0.0
        for stop in stops:
            errand = self._errands[stop.action]
            length, cell = length + errand.distances[cell], errand.cells[0]
        return length


def with_itineraries(
    plan: JointPlan, regions: Sequence[int], itineraries: Sequence[Sequence[Stop]]
) -> JointPlan:
    return tuple(
        (*own[:region], tuple(stops), *own[region + 1 :])
        for own, region, stops in zip(plan, regions, itineraries, strict=True)
    )


def unhurried(plan: JointPlan) -> JointPlan:
    def calm(stops: Itinerary) -> Itinerary:
        return tuple(stop._replace(manner=stop.manner & ~HASTY) for stop in stops)

    return tuple(tuple(map(calm, own)) for own in plan)
