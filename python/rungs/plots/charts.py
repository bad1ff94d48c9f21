"""Which charts a group of rows gets, and their images."""

import io
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from rungs.plots import accuracy, bars, counts, shapes, sweep
from rungs.plots.view import View
from rungs.results.groups import Group
from rungs.results.rows import CountsRow, Result
from rungs.results.series import series_of

# By the last word of their files' names, each with words for a reader who cannot see it.
CHARTS: dict[str, tuple[Callable[[list[Result], View], Figure], str]] = {
    "ladder": (bars.ladder, "Bars of each kernel's TFLOP/s at one size"),
    "bars": (bars.at_one_shape, "Bars of each kernel's TFLOP/s at one shape of the list"),
    "leaderboard": (bars.leaderboard, "Bars of your own kernels' speeds, the fastest first"),
    "throughput": (sweep.throughput, "Lines of each kernel's TFLOP/s, size by size"),
    "speedup": (sweep.speedup, "Lines of each kernel's speedup over cuBLAS, size by size"),
    "shapes": (shapes.every_speedup, "Each shape's speedup over cuBLAS, from worst to best"),
    "roofline": (shapes.roofline, "Each shape's TFLOP/s against its flops per byte"),
    "error": (accuracy.error_against_k, "Each kernel's error against k, for each distribution"),
    "tradeoff": (accuracy.speed_against_error, "Each kernel's TFLOP/s against its error"),
}


class Chart(NamedTuple):
    ending: str  # of its file's name
    description: str
    draw: Callable[[], Figure]

    def render(self, image_format: str) -> bytes:
        image = io.BytesIO()
        undated = {"Date": None} if image_format == "svg" else {}  # the same rows, the same bytes
        self.draw().savefig(image, format=image_format, metadata=undated)
        return image.getvalue()


def names_for(group: Group) -> list[str]:
    if group.kind == "shape":
        return ["bars"]
    if group.kind != "sweep":
        return ["shapes", "roofline"] if group.kind == "list" else ["error", "tradeoff"]
    has_ladder = group.results[0].problem.options.routine == "sgemm"
    has_rivals = sum(series.is_users for series in series_of(group.results)) > 1
    return ["throughput", "speedup"] + ["ladder"] * has_ladder + ["leaderboard"] * has_rivals


def charts_of(group: Group, view: View) -> list[Chart]:
    found = []
    for name in names_for(group):
        draw, description = CHARTS[name]
        found.append(
            Chart(f"{group.suffix}-{name}", description, partial(draw, group.results, view))
        )
    return found


def charts_of_counts(suffix: str, rows: list[CountsRow], view: View) -> list[Chart]:
    description = "Bars of each kernel's memory accesses and instructions"
    return [Chart(f"{suffix}-counts", description, partial(counts.by_kernel, rows, view))]
