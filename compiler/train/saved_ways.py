"""What explorers have learnt of a world, in an archive of policies and back.

That is all that their ways depend on. It holds nothing of the machines, so it serves any goal.
"""

import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ..base.diagnostics import Diagnostic, InputError
from .grid_arrays import GridArrays
from .kernel.grid import PIT
from .kernel.jit import Ints
from .kernel.knowledge import AIMED, FOUND, SLIPPED, STARTS, Knowledge
from .kernel.rules import FIRST_DOOR, WALL

_GATES, _SITES, _BEGUN = range(3)  # The layers of a saved map.


@frozen(eq=False)
class SavedWays:
    """By seed and walker: its map, and its counts of moves and slips."""

    grid: GridArrays
    seeds: Mapping[int, Sequence[tuple[Ints, Ints]]]

    def fill(self, knowledge: Knowledge, seed: int) -> None:
        """From the same seed's, if the file has it."""
        saved = self.seeds.get(seed) or list(self.seeds.values())[seed % len(self.seeds)]
        for agent, (layers, slips) in enumerate(saved):
            gates, sites, starts = layers.reshape(len(layers), -1)
            knowledge.terrain.gates[agent], knowledge.starts[agent] = gates, starts
            knowledge.terrain.sites[agent] = sites = np.array(self.grid.sites_of(agent))[sites]
            knowledge.tallies[agent, [FOUND, STARTS, AIMED, SLIPPED]] = (
                (gates != WALL).sum(),
                (starts > 0).sum(),
                *slips,
            )
            actions = self.grid.controls.actions[sites]
            knowledge.placed[actions[actions >= 0]] = 1


def ways_as_arrays(grid: GridArrays, knowledge: Knowledge) -> Iterator[tuple[str, NDArray[Any]]]:
    for agent, name in enumerate(grid.walkers):
        sites = grid.renumbered(agent, knowledge.terrain.sites[agent])
        layers = np.stack([knowledge.terrain.gates[agent], sites, knowledge.starts[agent]])
        yield f"{name}/map", layers.reshape(len(layers), grid.world.height, -1)
        yield f"{name}/slips", knowledge.tallies[agent, [AIMED, SLIPPED]]
        yield f"{name}/world", np.array(_fingerprint(grid, agent))


def read_ways(path: Path, grid: GridArrays) -> SavedWays:
    def refusal(cause: str, hint: str | None = None) -> InputError:
        return InputError(Diagnostic("file", f"{path} {cause}", hint=hint))

    unfit = refusal("has no learnt ways", "give the explorer.npz that `teamc train` wrote for this world")
    try:
        with zipfile.ZipFile(path) as archive:
            names = (name.removesuffix(".npy") for name in archive.namelist())
            wanted = [name for name in names if name.endswith(("/map", "/slips", "/world"))]
            arrays = {name: np.lib.format.read_array(archive.open(f"{name}.npy")) for name in wanted}
        seeds = sorted({int(name.partition("/")[0]) for name in arrays})
    except OSError as error:
        raise refusal(f"cannot be read: {(error.strerror or 'it is damaged').lower()}") from None
    except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, RuntimeError):
        raise unfit from None
    if not seeds:
        raise unfit
    found: dict[int, list[tuple[Ints, Ints]]] = {seed: [] for seed in seeds}
    for seed in seeds:
        for agent, name in enumerate(grid.walkers):
            layers, slips, world = (arrays.get(f"{seed}/{name}/{part}") for part in ("map", "slips", "world"))
            if layers is None or slips is None or world is None:
                raise refusal(f"has no ways for `{name}`", "train without --ways")
            if world.tolist() != _fingerprint(grid, agent):
                raise refusal(
                    f"was learnt in another world, or with other actions for `{name}`", "train without --ways"
                )
            if not _is_sound(grid, agent, layers, slips):
                raise refusal("is damaged")
            found[seed].append((layers, slips))
    return SavedWays(grid, found)


def _is_sound(grid: GridArrays, agent: int, layers: Ints, slips: Ints) -> bool:
    """The kernel checks no index."""
    shapes = (_BEGUN + 1, grid.world.height, grid.world.width), (2,)
    if (layers.shape, slips.shape) != shapes or not layers.dtype == slips.dtype == np.int64:
        return False
    return bool(
        layers.min() >= 0 <= slips[1] <= slips[0]
        and layers[_GATES].max() < FIRST_DOOR + len(grid.world.doors)
        and layers[_SITES].max() < len(grid.sites_of(agent))
        and layers[_BEGUN].any()
    )


def _fingerprint(grid: GridArrays, agent: int) -> int:
    """Of the world as one agent meets it. It only guards against the wrong file, and no learner sees it."""
    terrain, sites = grid.terrain, grid.sites_of(agent)
    legend = [
        [grid.names[n] for n in grid.controls.actions[site].tolist() if n >= 0] for site in sites[PIT + 1 :]
    ]
    layers = terrain.gates[agent].tolist(), grid.renumbered(agent, terrain.sites[agent]).tolist()
    return zlib.crc32(
        repr(
            (grid.world.width, layers, legend, terrain.slip, grid.world.starts[grid.walkers[agent]])
        ).encode()
    )
