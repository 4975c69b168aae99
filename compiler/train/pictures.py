"""Draws a world with its agents, and animates an episode."""

import io
from collections.abc import Iterator

from PIL import Image, ImageColor, ImageDraw, ImageFont

from ..base.budget import checkpoint
from ..model.ir import WAIT
from .grid_arrays import GridArrays
from .kernel.jit import Ints
from .kernel.rules import FAILED, FIRST_DOOR, LAPS, STATUS, SUCCEEDED
from .world import Cell

_COLOURS = ("#1f6fb4", "#e8710a", "#2c9a3c", "#8e5cc0", "#d6459b", "#129aa8", "#8c564b", "#9a9a12", "#4450c8")
_PAPER, _LINE, _INK, _WALL, _PIT, _HAZARD = "#ffffff", "#e4e4e4", "#222222", "#454a52", "#000000", "#d62728"
_SHUT, _OPEN = "#b8894a", "#f6ecdc"
_MAP_PIXELS, _LEGEND_PIXELS, _ROW_PIXELS = 560, 270, 22
_MOST_LISTED = 20
_MILLISECONDS, _FASTEST, _LAST_MILLISECONDS = 250, 60, 2000


class Painter:
    """A place is framed in its agent's colour, or in black if several agents share it."""

    def __init__(self, grid: GridArrays) -> None:
        self._grid, world = grid, grid.world
        self._side = side = min(max(_MAP_PIXELS // max(world.height, world.width), 4), 44)
        self._small, self._font = ImageFont.load_default(max(side // 2, 8)), ImageFont.load_default(14)
        rows = min(len(grid.walkers), _MOST_LISTED) + 2
        size = world.width * side + _LEGEND_PIXELS, max(world.height * side + 1, rows * _ROW_PIXELS)
        self._ground = Image.new("RGB", size, _PAPER)
        pen = ImageDraw.Draw(self._ground)
        for row in range(world.height):
            for column in range(world.width):
                cell = row, column
                fill = _WALL if cell in world.walls else _PIT if cell in world.pits else None
                pen.rectangle(self._box(cell), fill, fill or _LINE)
        self._frames: dict[Cell, str] = {}
        for place in world.places:
            if place.agent in grid.walkers and not place.is_wide:
                colour = _HAZARD if place.is_hazard else _colour(grid.walkers.index(place.agent))
                for cell in place.cells:
                    self._frames[cell] = colour if self._frames.get(cell, colour) == colour else _INK

    def frame(self, step: int, cells: Ints, registers: Ints) -> Image.Image:
        world, image = self._grid.world, self._ground.copy()
        pen = ImageDraw.Draw(image)
        for index, door in enumerate(world.doors):
            for cell in door.cells:
                pen.rectangle(self._box(cell), _OPEN if registers[FIRST_DOOR + index] else _SHUT, _LINE)
        for cell, colour in self._frames.items():
            self._draw_place(pen, cell, colour)
        for agent, number in enumerate(cells.tolist()):
            sharing = [other for other, there in enumerate(cells) if there == number]
            shift = (sharing.index(agent) / (len(sharing) - 1) - 0.5) / 4 if len(sharing) > 1 else 0
            row, column = divmod(number, world.width)
            centre = (column + 0.5 + shift) * self._side, (row + 0.5 + shift) * self._side
            self._draw_agent(pen, agent, centre, max(0.38 * self._side, 7), self._small)
        self._draw_legend(pen, step, registers)
        return image

    def _draw_place(self, pen: ImageDraw.ImageDraw, cell: Cell, colour: str) -> None:
        left, top, right, bottom = self._box(cell, self._side // (5 if colour == _HAZARD else 14))
        thickness, mark = max(self._side // 14, 2), self._grid.world.rows[cell[0]][cell[1]]
        if colour == _HAZARD:
            pen.line((left, top, right, bottom), colour, thickness)
            pen.line((left, bottom, right, top), colour, thickness)
            return
        pen.rectangle((left, top, right, bottom), outline=colour, width=thickness)
        if mark != "." and self._side > 12:
            pen.text(((left + right + 1) / 2, (top + bottom + 1) / 2), mark, colour, self._small, "mm")

    def _draw_agent(
        self,
        pen: ImageDraw.ImageDraw,
        agent: int,
        centre: tuple[float, float],
        radius: float,
        font: ImageFont.FreeTypeFont | ImageFont.ImageFont,
    ) -> None:
        pen.circle(centre, radius, _colour(agent), _PAPER)
        pen.text(centre, str(agent + 1), _PAPER, font, "mm")

    def _draw_legend(self, pen: ImageDraw.ImageDraw, step: int, registers: Ints) -> None:
        grid = self._grid
        left = grid.world.width * self._side + 14
        ending = {SUCCEEDED: ": done", FAILED: ": failed"}.get(int(registers[STATUS]))
        laps = f", laps: {registers[LAPS]}" if registers[LAPS] else ""
        pen.text((left, _ROW_PIXELS * 0.7), f"step {step}{ending or laps}", _INK, self._font, "lm")
        states = grid.machine_states(registers)
        for agent, name in enumerate(grid.walkers[:_MOST_LISTED]):
            middle, doing = _ROW_PIXELS * (agent + 1.9), ""
            if states:
                first, *others = grid.offers(registers, agent)
                doing = (
                    f": {'waits' if first == WAIT else first}{f' or {len(others)} more' if others else ''}"
                )
                doing = ": failed" if grid.machines[agent].states[states[agent]].failed else doing
            self._draw_agent(pen, agent, (left + 9, middle), 9, self._font)
            pen.text((left + 26, middle), name + doing, _INK, self._font, "lm")

    def _box(self, cell: Cell, inset: int = 0) -> tuple[int, int, int, int]:
        top, left = cell[0] * self._side, cell[1] * self._side
        return left + inset, top + inset, left + self._side - inset, top + self._side - inset


def animation(grid: GridArrays, film: Ints) -> bytes:
    """A GIF of what `runs.film` recorded."""
    painter, walkers = Painter(grid), len(grid.walkers)
    palette = _palette()

    def frames() -> Iterator[Image.Image]:
        for step, row in enumerate(film):
            checkpoint()
            image = painter.frame(step, row[:walkers], row[walkers:])
            yield image.quantize(palette=palette, dither=Image.Dither.NONE)

    pause = max(min(_MILLISECONDS, 10_000 // len(film)), _FASTEST)
    rest, picture = frames(), io.BytesIO()
    durations = [pause] * (len(film) - 1) + [_LAST_MILLISECONDS]
    next(rest).save(picture, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return picture.getvalue()


def _palette() -> Image.Image:
    """Every colour, with tints for the smooth edges of letters."""
    colours = (*_COLOURS, _INK, _WALL, _PIT, _HAZARD, _SHUT)
    tints = [
        value + (255 - value) * tint // 6
        for c in colours
        for tint in range(6)
        for value in ImageColor.getrgb(c)
    ]
    palette = Image.new("P", (1, 1))
    palette.putpalette([*(value for c in (_PAPER, _LINE, _OPEN) for value in ImageColor.getrgb(c)), *tints])
    return palette


def _colour(agent: int) -> str:
    return _COLOURS[agent % len(_COLOURS)]
