"""The two charts of `accuracy`, each of results from one card under one set of conditions."""

import math
from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from rungs.plots.style import (
    Charts,
    Series,
    add_legend,
    headline_shape,
    kernel_series,
    new_axes,
    new_figure,
    shorten,
)
from rungs.results.rows import Result, Shape
from rungs.results.table import MAX_MAGNITUDE

PANELS_ACROSS = 5
MOST_PANELS = 25
MOST_TICKS = 4
LANDMARKS = ("fp64-mma", "split-fp16", "cublas", "cublas-tf32")  # one of each arithmetic
ERROR_LABEL = "RMS error against FP64"
# matplotlib's own labels on a log scale need the math text that is switched off.
POWERS_OF_TEN = FuncFormatter(lambda value, _: f"{value:.0e}".replace("e-0", "e-"))


def drawable_error(result: Result | None) -> float:
    """A log scale has no place for an error that is 0 or infinite."""
    if result and result.error and math.isfinite(result.error):
        return min(max(result.error, 1 / MAX_MAGNITUDE), MAX_MAGNITUDE)
    return math.nan


def families_of(results: list[Result]) -> list[str]:
    return list(dict.fromkeys(r.family for r in results))


def growing_k(results: list[Result]) -> tuple[str, list[Shape]]:
    """The longest run of shapes that differ only in k, or of squares, and what they share."""
    runs = defaultdict(list)
    for shape in sorted({r.shape for r in results}, key=lambda s: s.k):
        runs[f"m = {shape.m}, n = {shape.n}"].append(shape)
        if shape.m == shape.n == shape.k:
            runs["m = n = k"].append(shape)
    return max(runs.items(), key=lambda run: len(run[1]))


def span_errors(results: list[Result]) -> tuple[float, float]:
    """Whole decades around the errors of the right results. A wrong one may be anywhere."""
    errors = [drawable_error(r) for r in results if r.speed]
    decades = [math.log10(error) for error in errors if not math.isnan(error)] or [-7.5]
    return 10.0 ** math.floor(min(decades) - 0.05), 10.0 ** math.ceil(max(decades) + 0.05)


def ring_recomputed(axes: Axes, results: list[Result]) -> None:
    """There the error is that of the split's FP64 repair, and not of the split."""
    if repaired := [r for r in results if r.recomputed > 0.5]:
        depths, errors = [r.shape.k for r in repaired], [drawable_error(r) for r in repaired]
        axes.scatter(depths, errors, s=130, facecolors="none", edgecolors="#bb0000", zorder=3)


def draw_family(axes: Axes, family: str, kernels: list[Series], shapes: list[Shape]) -> None:
    depths, wrong = [shape.k for shape in shapes], []
    for series in kernels:
        found = series.by_shape(family)
        series.draw(axes, depths, [drawable_error(found.get(shape)) for shape in shapes], size=4)
        if any(found[shape].outcome == "wrong" for shape in shapes if shape in found):
            wrong.append(series.kernel)
    axes.set_title(shorten(family), loc="left", size=11, weight="bold")
    if wrong:
        note = f"wrong: {shorten(wrong[0])}" if len(wrong) == 1 else f"{len(wrong)} kernels wrong"
        axes.set_title(note, loc="right", size=8, color="#bb0000")


def error_against_k(results: list[Result]) -> Figure:
    shared, shapes = growing_k(results)
    shown = [r for r in results if r.shape in shapes]
    families, kernels = families_of(shown)[:MOST_PANELS], kernel_series(shown)
    columns = min(len(families), PANELS_ACROSS)
    rows = math.ceil(len(families) / columns)
    title = f"Error against k, at {shared},"
    figure = new_figure(results, title, max(0.8 + 2.5 * rows, 5), max(3.5 + 2.3 * columns, 10))
    ticks = [shape.k for shape in shapes[:: math.ceil(len(shapes) / MOST_TICKS)]]
    for place, family in enumerate(families):
        axes = new_axes(figure, rows, columns, place + 1)
        axes.set(xlim=(shapes[0].k / 1.5, shapes[-1].k * 1.5), ylim=span_errors(shown))
        axes.set(xscale="log", yscale="log")
        draw_family(axes, family, kernels, shapes)
        ring_recomputed(axes, [r for r in shown if r.family == family])
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(POWERS_OF_TEN)
        axes.tick_params(labelsize=9)
        axes.grid(color="#e8e8e8")
        if place % columns == 0:
            axes.set_ylabel(ERROR_LABEL, size=10)
        if place + columns >= len(families):
            axes.set_xlabel("k")
    ringed = any(axes.collections for axes in figure.axes)
    key = "Red rings: mostly recomputed\nin FP64 by the split's guard" if ringed else None
    add_legend(figure, list(figure.axes[0].lines), key)
    return figure


def speed_against_error(results: list[Result]) -> Figure:
    shape = headline_shape(results)
    shown = [r for r in results if r.shape == shape]
    families = families_of(shown)
    figure = new_figure(results, f"Speed against error at {shape}", 6, 12)
    axes = new_axes(figure)
    axes.set(xlim=span_errors(shown))
    axes.set(xscale="log", xlabel=ERROR_LABEL, ylabel="TFLOP/s")
    marks = []
    for series in kernel_series(shown):
        found = [series.by_shape(family).get(shape) for family in families]
        errors = [drawable_error(r) for r in found]
        speeds = [r.speed.tflops if r and r.speed else math.nan for r in found]
        others = series.draw(axes, errors[1:], speeds[1:], size=4)
        others.set(linestyle="none", alpha=0.45)
        mark = series.draw(axes, errors[:1], speeds[:1], size=9)
        mark.set(linestyle="none", markeredgewidth=1.6, label=series.label + figures(found[0]))
        marks.append(mark)
        if series.kernel in LANDMARKS and not math.isnan(errors[0] + speeds[0]):
            place = errors[0], speeds[0]
            axes.annotate(series.kernel, place, (0, 13), textcoords="offset points", ha="center")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(POWERS_OF_TEN)
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.grid(color="#e8e8e8")
    key = f"Large marks, speedup and error: {shorten(families[0])} input"
    add_legend(figure, marks, key + "\nSmall marks: the other families" * (len(families) > 1))
    return figure


def figures(result: Result | None) -> str:
    if result is None:
        return ""
    if result.speed is None:
        return f": {result.outcome}"
    return f": {result.speed.speedup:.2f}x" + (f", {result.error:.1e}" if result.error else "")


CHARTS: Charts = {"error": error_against_k, "tradeoff": speed_against_error}
