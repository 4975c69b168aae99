"""An order for the bits of a game and of a goal's circuit.

Bits that the game ties together keep their order. Such *islands* are laid out by what the goal reads
together, so in `G (request[i] -> F grant[i])` each request comes to lie beside its grant. A latch goes among
the bits that it reads, and one that reads very many goes first.
"""

from collections.abc import Sequence

from ...runtime.digraphs import components
from ..logic.expr import Expr, Var, children
from ..logic.traversal import bottom_up
from .circuit import GoalCircuit
from .game import Game
from .order import linearise
from .system import System

_LOCAL_BITS = 12


def goal_order(game: Game, formula: Expr, circuit: GoalCircuit) -> list[int]:
    islands = _islands(game.system)
    home = {bit: number for number, island in enumerate(islands) for bit in island}
    reads: dict[Expr, frozenset[int]] = {}
    for node in bottom_up(formula, children):
        own = game.blocks[node.name].now if isinstance(node, Var) else ()
        reads[node] = frozenset(home[bit] for bit in own).union(*(reads[each] for each in children(node)))
    edges = [tuple(sorted(edge)) for edge in dict.fromkeys(reads.values()) if len(edge) > 1]
    bits = (bit for number in linearise(len(islands), edges, set()) for bit in islands[number])
    places = {bit: (place, 0) for place, bit in enumerate(bits)}
    for group in circuit.groups:
        read = sorted(places[bit] for bit in circuit.reads(group) if bit in places)
        after = read[len(read) // 2][0] if 0 < len(read) <= _LOCAL_BITS else -1
        places |= {latch: (after, latch) for latch in group}
    return sorted(places, key=places.__getitem__)


def _islands(system: System) -> Sequence[Sequence[int]]:
    neighbours: dict[int, list[int]] = {bit: [] for bit in sorted(system.step_bits | system.next)}
    blocks = ((*block.now, *block.next) for block in (*system.state, *system.inputs))
    for tie in filter(None, (*blocks, *(tuple(part.reads) for part in system.conjuncts))):
        for bit, other in zip(tie, (*tie[1:], tie[0]), strict=True):
            neighbours[bit].append(other)
    island_of = components(neighbours)
    islands: dict[int, list[int]] = {}
    for bit in neighbours:
        islands.setdefault(island_of[bit], []).append(bit)
    return list(islands.values())
