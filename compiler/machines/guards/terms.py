"""Widens one view into a term that holds many needed views, and no forbidden one.

First it drops variables and adds values, as in Espresso (Brayton et al., 1984). Then the term may take
in conditions of the task, and counts. If `a & b` is a term, and stays one when `b` changes places with `c`
or `d`, then "at least 2 of a, b, c, d" is tried in its place.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

from ...game.block import Block
from ...logic.bdd import Bdd, and_exists, meets, within
from .sources import Sources
from .vocabulary import SMALL_DOMAIN, Phrase, Positions, Vocabulary, alike, intervals, literal, pieces

_MOST_SOURCES = 24  # Tried for one term.
_FAILED_SWAPS = 3  # For each variable of a group, before the search for symmetry in it ends.
_FEWEST_LACKING, _FEWEST_FALSE = 3, 8  # Variables in a term, for it to say "none of them".

Box = Mapping[Block, Positions]


class TermFinder:
    def __init__(self, words: Vocabulary, sources: Sources, needed: Bdd, forbidden: Bdd) -> None:
        self._words, self._sources, self._needed, self._forbidden = words, sources, needed, forbidden
        self._boxes: dict[frozenset[int], Box] = {}

    def plain(self, true: frozenset[int]) -> Phrase:
        """From the view with these true bits."""
        return self._phrase(self._box(true), [])

    def rich(self, true: frozenset[int]) -> Phrase:
        """The same, with conditions wherever they take in more of the needed views."""
        words, sources, box = self._words, self._sources, self._generous(self._box(true))
        named: list[Phrase] = []
        views = self._views(box)
        point = words.manager.assignment({bit: bit in true for bit in words.bits})
        related = ((each, blocks) for each, blocks in sources.reads.items() if len(blocks & box.keys()) > 1)
        for condition, blocks in islice(related, _MOST_SOURCES):
            rest = {block: positions for block, positions in box.items() if block not in blocks}
            holds = meets(point, where := sources.views(condition))
            wider = self._views(rest, named) & (where if holds else ~where)
            if self._is_better(wider, views):
                phrase = sources.phrase(condition)
                named.append(phrase if holds else words.negated(phrase))
                box, views = rest, wider
        for group in alike(words.view):
            for members in self._interchangeable(group, box, named):
                rest = {block: positions for block, positions in box.items() if block not in members}
                counts = self._counts(members, box)
                if self._is_better(wider := self._views(rest, [*named, *counts]), views):
                    named += counts
                    box, views = rest, wider
        return self._phrase(box, named)

    def _generous(self, box: Box) -> Box:
        """With all the values that may be added, if only together they take in more of the needed views."""
        words, wide = self._words, dict(box)
        views = narrow = self._views(box)
        for block in (block for block in box if len(block.values) > 2):
            rest = views.exists(words.cubes[block])
            free = block.valid & ~and_exists(rest, self._forbidden, words.others(block))
            wide[block] = next(piece for piece in pieces(block, free) if box[block][0] in piece)
            views = rest & literal(block, wide[block]).views
        return wide if views != narrow and self._is_better(views, narrow) else box

    def _is_better(self, new: Bdd, old: Bdd) -> bool:
        self._words.manager.checkpoint()
        if meets(new, self._forbidden):
            return False
        new, old = new & self._needed, old & self._needed
        return new != old and within(old, new)

    def _views(self, box: Box, named: Sequence[Phrase] = ()) -> Bdd:
        phrases = (*(literal(*each) for each in box.items()), *named)
        return self._words.manager.all_of(each.views for each in phrases)

    def _phrase(self, box: Box, named: Sequence[Phrase]) -> Phrase:
        """Several variables that all lack one value are written as "none has it"."""
        plain, lacking = dict(box), list[Phrase]()
        for group in alike(block for block in box if len(box[block]) == len(block.values) - 1):
            for positions, count in Counter(tuple(box[block]) for block in group).items():
                if positions[0] == 0 and count >= (_FEWEST_LACKING if positions[1:] else _FEWEST_FALSE):
                    members = [block for block in group if tuple(box[block]) == positions]
                    lacking.append(self._at_least(count, members, positions))
                    plain = {block: each for block, each in plain.items() if block not in members}
        literals = [literal(block, plain[block]) for block in self._words.view if block in plain]
        return self._words.all_of([*literals, *lacking, *named])

    def _box(self, true: frozenset[int]) -> Box:
        if true not in self._boxes:
            self._boxes[true] = self._new_box({block: block.position(true) for block in self._words.view})
        return self._boxes[true]

    def _new_box(self, point: Mapping[Block, int]) -> Box:
        words = self._words
        views = words.manager.all_of(block.at(position) for block, position in point.items())
        box: dict[Block, Positions] = {}
        # "Is true" reads better than "is still false", so those go first.
        for block in sorted(point, key=lambda block: point[block] > 0):
            wider = views.exists(words.cubes[block])
            if meets(wider, self._forbidden):
                box[block] = [point[block]]
            else:
                views = wider
        for block in (block for block in box if len(block.values) > 2):
            rest, others = views.exists(words.cubes[block]), words.others(block)
            free = block.valid & ~and_exists(rest, self._forbidden, others)
            if free != block.at(point[block]):
                needed = and_exists(rest, self._needed, others) & free
                box[block] = _positions(block, point[block], needed, free)
                views = rest & literal(block, box[block]).views
        return {block: box[block] for block in point if block in box}

    def _interchangeable(
        self, group: Sequence[Block], box: Box, named: Sequence[Phrase]
    ) -> list[list[Block]]:
        """The classes of variables that can change places in the term."""
        views, cubes = self._views(box), self._words.cubes
        extra = self._views({}, named)
        forbidden, needed = self._forbidden & extra, self._needed & extra
        asked = {block: tuple(box.get(block, ())) for block in group}
        class_of = {block: block for block in group}
        failures = _FAILED_SWAPS * len(group)
        # The values that fewest variables have are the best to move about.
        rarity = Counter(asked.values())
        for one in sorted((block for block in group if block in box), key=lambda b: rarity[asked[b]]):
            for other in group:
                if failures and asked[one] != asked[other] and class_of[one] is not class_of[other]:
                    swapped = views.exists(cubes[one] & cubes[other]) & literal(other, box[one]).views
                    if other in box:
                        swapped &= literal(one, box[other]).views
                    if meets(swapped, forbidden) or not meets(swapped, needed):
                        failures -= 1
                    else:
                        old, new = class_of[other], class_of[one]
                        class_of = {block: new if each is old else each for block, each in class_of.items()}
        classes: dict[Block, list[Block]] = {}
        for block in group:
            classes.setdefault(class_of[block], []).append(block)
        return [members for members in classes.values() if len(members) > 1]

    def _counts(self, members: Sequence[Block], box: Box) -> list[Phrase]:
        """What the term asks of these variables, in any order."""
        asked = [frozenset(box[block]) for block in members if block in box]
        return [
            self._at_least(sum(other <= each for other in asked), members, sorted(each))
            for each in sorted(set(asked), key=sorted)
        ]

    def _at_least(self, count: int, members: Sequence[Block], positions: Positions) -> Phrase:
        """It counts what is true, rather than what is still false."""
        words, size = self._words, len(members[0].values)
        if positions[0] == 0 and (len(positions) == 1 or 2 * len(positions) > size):
            opposite = [position for position in range(size) if position not in positions]
            return words.negated(self._at_least(len(members) - count + 1, members, opposite))
        return words.at_least(count, [literal(block, positions) for block in members])


def _positions(block: Block, position: int, needed: Bdd, free: Bdd) -> Positions:
    """Some of the `free` values, with `position` and many that are `needed`: an interval if that serves."""
    interval = next(interval for interval in intervals(block, free) if position in interval)
    if isinstance(block.values, range):
        inside = needed & literal(block, interval).views
        if inside == needed or len(block.values) > SMALL_DOMAIN:
            return [position] if inside == block.at(position) else interval
    return next(piece for piece in pieces(block, needed) if position in piece)
