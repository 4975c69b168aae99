"""The stored learning curves, and the table and pictures that are made from them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from teamc.compiler.train.curves import png_bytes

from .learning_arms import ALONE, ARMS, BENCHMARKS, BY_HAND, MACHINES, OWN, POTENTIALS, SCRIPTED, SHOWN
from .tables import Row, markdown, replace_section

ROOT = Path(__file__).resolve().parents[2]
CURVES = ROOT / "benchmarks" / "curves"
COLOURS = {OWN: "#555555", SHOWN: "#0072b2", BY_HAND: "#009e73", POTENTIALS: "#cc79a7", MACHINES: "#d55e00"}
HEADLINE = ("foraging", "coord_ring")
_NEVER_LEARNS = 0.05  # Of the scripted score.
_GOOD = 0.8


def _stored(name: str) -> dict[str, Any]:
    file = CURVES / f"{name}.json"
    return json.loads(file.read_text("utf-8")) if file.exists() else {}


def store(name: str, arm: str, seed: int, scores: dict[int, float]) -> None:
    """After each run, so that an interruption loses only one."""
    stored = _stored(name)
    if stored.get(f"{arm}/steps") != list(scores):
        stored = {key: row for key, row in stored.items() if not key.startswith(f"{arm}/")}
    stored |= {f"{arm}/steps": list(scores), f"{arm}/{seed}": [round(each, 3) for each in scores.values()]}
    lines = (f"  {json.dumps(key)}: {json.dumps(stored[key])}" for key in sorted(stored))
    (CURVES / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


class Curves:
    """Of one arm."""

    def __init__(self, stored: dict[str, Any], arm: str) -> None:
        self.steps = stored[f"{arm}/steps"]
        self.runs = np.array([row for key, row in stored.items() if key.rstrip("0123456789") == f"{arm}/"])
        self.quartiles = np.percentile(self.runs, (25, 50, 75), axis=0)
        self.low, self.final, self.high = np.percentile(self.runs[:, -2:].mean(1), (25, 50, 75))

    def reaches(self, score: float) -> int | None:
        """The first step at which the median does. The final score counts for the last."""
        medians = [*zip(self.steps, self.quartiles[1], strict=True), (self.steps[-1], self.final)]
        return next((steps for steps, median in medians if median >= score), None)

    def cell(self, digits: int) -> str:
        return f"{self.final:.{digits}f} ({self.low:.{digits}f} to {self.high:.{digits}f})".replace("-", "−")


def curves_of(name: str) -> dict[str, Curves]:
    stored = _stored(name)
    return {arm: Curves(stored, arm) for arm in ARMS if f"{arm}/steps" in stored}


def mark_of(curves: dict[str, Curves]) -> float:
    """The score to reach."""
    own, scripted = curves[OWN].final, curves[SCRIPTED].final
    return _GOOD * scripted if 0 <= own < _NEVER_LEARNS * scripted else own


def rows_of(name: str, curves: dict[str, Curves]) -> list[Row]:
    mark, scripted = mark_of(curves), curves[SCRIPTED].final
    digits = 2 if abs(scripted) < 2 else 1 if abs(scripted) < 100 else 0
    title = f"{BENCHMARKS[name].title}; mark {mark:.{digits}f}".replace(" -", " −")
    return [
        {
            "Environment": "" if number else title,
            "Paid by": f"**{arm}**" if arm == MACHINES else arm,
            "Final score": curves[arm].cell(digits),
            "Steps to the mark": f"{steps / 1000:.0f}k" if (steps := curves[arm].reaches(mark)) else "never",
        }
        for number, arm in enumerate(each for each in curves if each in COLOURS)
    ]


def draw(axes: Any, name: str, curves: dict[str, Curves]) -> None:
    for arm, each in curves.items():
        if arm == SCRIPTED:
            axes.axhline(each.final, color="black", linestyle=":", linewidth=1, label=arm)
        elif arm in COLOURS:
            low, median, high = each.quartiles
            axes.plot(
                each.steps, median, color=COLOURS[arm], label=arm, linewidth=2.2 if arm == MACHINES else 1.4
            )
            axes.fill_between(each.steps, low, high, color=COLOURS[arm], alpha=0.15, linewidth=0)
    benchmark = BENCHMARKS[name]
    axes.set(title=benchmark.title, xlabel="steps", ylabel=benchmark.measure, xlim=(0, benchmark.steps))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)


def picture(found: dict[str, dict[str, Curves]], columns: int) -> bytes:
    """The legend takes the place after the last plot."""
    rows = -(-(len(found) + 1) // columns)
    figure: Any = Figure(figsize=(3.5 * columns, 2.9 * rows), layout="constrained")
    widths = [1] * (columns - 1) + [0.5 if rows == 1 else 1]  # A legend alone needs less.
    places, lines = figure.subplots(rows, columns, width_ratios=widths).flatten(), {}
    for axes, (name, curves) in zip(places, found.items(), strict=False):
        draw(axes, name, curves)
        lines |= {line.get_label(): line for line in axes.lines}
    for axes in places[len(found) :]:
        axes.axis("off")
    places[len(found)].legend(
        handles=[lines[name] for name in sorted(lines, key=ARMS.index)], loc="center left", frameon=False
    )
    return png_bytes(figure)


def headline_text(field: dict[str, Curves], kitchen: dict[str, Curves]) -> str:
    return (
        f"After {field[OWN].steps[-1]:,} steps of Level-Based Foraging, PPO eats {field[MACHINES].final:.0%} "
        f"of the food on the machines, and {field[OWN].final:.0%} on the environment's reward.\n"
        f"In Overcooked it scores {kitchen[MACHINES].final:.0f} on the machines, "
        f"{kitchen[BY_HAND].final:.0f} on hand-made shaping, "
        f"and {kitchen[OWN].final:.0f} on the environment's reward."
    )


def publish() -> None:
    found = {name: curves for name in BENCHMARKS if {OWN, SCRIPTED} <= (curves := curves_of(name)).keys()}
    page, images = ROOT / "docs" / "learning.md", ROOT / "docs" / "images"
    replace_section(page, "scores", markdown([row for name in found for row in rows_of(name, found[name])]))
    if alone := curves_of("foraging").get(ALONE):
        seeds = f"The seeds range from {alone.runs.min():.0%} to {alone.runs.max():.0%}."
        share = f"they eat all the food in {alone.final:.0%} of 200 episodes"
        replace_section(page, "alone", f"After {alone.steps[0]:,} steps each, {share}. {seeds}")
    if found.keys() >= set(HEADLINE):
        replace_section(ROOT / "README.md", "learning", headline_text(*(found[name] for name in HEADLINE)))
    (images / "learning.png").write_bytes(picture(found, 3))
    plain = (OWN, BY_HAND, MACHINES)
    headline = {n: {arm: found[n][arm] for arm in plain if arm in found[n]} for n in HEADLINE if n in found}
    (images / "headline.png").write_bytes(picture(headline, 3))
