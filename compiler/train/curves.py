"""Draws learning curves: the median across seeds, with a band between the quartiles."""

import io
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, PercentFormatter, ScalarFormatter

from .results import Curve

_FEW_TESTS = 30  # So few get a dot each.


def curve_picture(title: str, curves: Mapping[str, Curve]) -> bytes:
    """A PNG with the scores beside the share of completed tests."""
    figure: Any = Figure(figsize=(9, 3.6), layout="constrained")
    scores, shares = figure.subplots(1, 2, width_ratios=(3, 2))
    figure.suptitle(title, parse_math=False)
    draw_curves(scores, curves)
    for curve in curves.values():
        shares.plot(curve.steps, curve.completed, marker="." if len(curve.steps) <= _FEW_TESTS else "")
    shares.set(ylabel="tests completed", ylim=(-0.03, 1.03))
    shares.yaxis.set_major_formatter(PercentFormatter(1))
    _dress(shares)
    return png_bytes(figure)


def draw_curves(axes: Any, curves: Mapping[str, Curve]) -> None:
    for label, (measure, steps, (low, median, high), _) in curves.items():
        (line,) = axes.plot(steps, median, label=label, marker="." if len(steps) <= _FEW_TESTS else "")
        axes.fill_between(steps, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
        axes.set_ylabel(f"{measure} (median and quartiles)")
    least = min(curve.quartiles.min() for curve in curves.values())
    if 0 < 20 * least < max(curve.quartiles.max() for curve in curves.values()):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(ScalarFormatter())
        axes.yaxis.set_minor_formatter(NullFormatter())
    elif least >= 0:
        axes.set_ylim(0, 1.15 * max(axes.get_ylim()[1], 1))
    axes.legend(frameon=False)
    _dress(axes)


def png_bytes(figure: Any) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110, metadata={"Software": None})
    return picture.getvalue()


def _dress(axes: Any) -> None:
    axes.set_xlabel("training steps")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
