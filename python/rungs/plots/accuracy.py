"""The two charts of `accuracy`."""

import math
import textwrap
from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from rungs.plots.figure import add_legend, label_log_scale, legend_entries, new_axes, new_figure
from rungs.plots.style import Styles
from rungs.plots.sweep import FAR_ABOVE, NOISE_NOTE, draw_noise, draw_roofs, named_roofs
from rungs.plots.view import View
from rungs.results.names import BASELINE, LADDER, shorten, times
from rungs.results.rows import Result, Shape
from rungs.results.series import Series, series_of
from rungs.results.table import MAX_MAGNITUDE

PANELS_ACROSS = 5
MAX_PANELS = 25
MAX_TICKS = 4
SAME_ERROR = 0.02  # closer than this, two lines cannot be told apart
ERROR_LABEL = "RMS error against FP64"
# matplotlib's own labels on a log scale need the math text that is switched off.
POWERS_OF_TEN = FuncFormatter(lambda value, _: f"{value:.0e}".replace("e-0", "e-"))


def drawable_error(result: Result | None) -> float:
    """A log scale has no place for an error that is 0 or infinite."""
    if result and result.error and math.isfinite(result.error):
        return min(max(result.error, 1 / MAX_MAGNITUDE), MAX_MAGNITUDE)
    return math.nan


def distributions_of(results: list[Result]) -> list[str]:
    return list(dict.fromkeys(r.distribution for r in results))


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


def circle_recomputed(axes: Axes, results: list[Result]) -> None:
    """Circles the points whose error is mostly that of the repair, and not of the split."""
    if repaired := [r for r in results if r.recomputed > 0.5]:
        k_values, errors = [r.shape.k for r in repaired], [drawable_error(r) for r in repaired]
        axes.scatter(k_values, errors, s=130, facecolors="none", edgecolors="#bb0000", zorder=3)


def have_same_errors(first: Series, other: Series) -> bool:
    errors, others = ({(r.shape, r.distribution): r for r in s.results} for s in (first, other))
    return errors.keys() == others.keys() and all(
        r.outcome == others[key].outcome
        and math.isclose(r.error or 0, others[key].error or 0, rel_tol=SAME_ERROR)
        for key, r in errors.items()
    )


def coinciding(kernels: list[Series]) -> dict[Series, list[Series]]:
    """Each line that would be seen, with all the rungs whose lines lie under it."""
    found: dict[Series, list[Series]] = {}
    for series in reversed(kernels):
        rungs = (s for s in found if s.kernel in LADDER and series.kernel in LADDER)
        peers = (s for s in rungs if (s.run, s.maths) == (series.run, series.maths))
        twin = next((s for s in peers if have_same_errors(s, series)), None)
        found.setdefault(twin or series, []).insert(0, series)
    return dict(reversed(found.items()))


def draw_distribution(
    axes: Axes, distribution: str, styles: Styles, kernels: list[Series], shapes: list[Shape]
) -> None:
    k_values, wrong = [shape.k for shape in shapes], []
    for series in kernels:
        found = series.by_shape(distribution)
        errors = [drawable_error(found.get(shape)) for shape in shapes]
        styles.draw(axes, series, k_values, errors, size=4)
        if any(found[shape].outcome == "wrong" for shape in shapes if shape in found):
            wrong.append(series.kernel)
        if series.kernel == "cublas-tf32" and not math.isnan(errors[0]):
            place, colour = (k_values[0], errors[0]), styles.colour(series)
            axes.annotate("TF32", place, (0, 5), textcoords="offset points", color=colour, size=9)
    axes.set_title(shorten(distribution), loc="left", size=11, weight="bold")
    if wrong:
        note = f"wrong: {shorten(wrong[0])}" if len(wrong) == 1 else f"{len(wrong)} kernels wrong"
        # Inside the panel, since a long title fills the line above it.
        axes.set_title(note, loc="right", y=0.88, size=8, color="#bb0000")


def error_against_k(results: list[Result], view: View) -> Figure:
    shared, shapes = growing_k(results)
    shown = [r for r in results if r.shape in shapes]
    distributions = distributions_of(shown)[:MAX_PANELS]
    styles = Styles(series_of(shown), view.shape(results))
    lines = coinciding(styles.shown) if len(styles.runs) == 1 else {s: [s] for s in styles.shown}
    columns = min(len(distributions), PANELS_ACROSS)
    rows = math.ceil(len(distributions) / columns)
    title = f"Error against k, at {shared},"
    height, width = max(0.6 + 2.5 * rows, 5), max(3.5 + 2.3 * columns, 10)
    figure = new_figure(results, title, height, width, styles.notes)
    ticks = [shape.k for shape in shapes[:: math.ceil(len(shapes) / MAX_TICKS)]]
    for place, distribution in enumerate(distributions):
        axes = new_axes(figure, rows, columns, place + 1)
        axes.set(xlim=(shapes[0].k / 1.5, shapes[-1].k * 1.5), ylim=span_errors(shown))
        axes.set(xscale="log", yscale="log")
        draw_distribution(axes, distribution, styles, list(lines), shapes)
        circle_recomputed(axes, [r for r in shown if r.distribution == distribution])
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.yaxis.set_major_formatter(POWERS_OF_TEN)
        axes.tick_params(labelsize=9)
        axes.grid(color="#e8e8e8")
        if place % columns == 0:
            axes.set_ylabel(ERROR_LABEL, size=10)
        if place + columns >= len(distributions):
            axes.set_xlabel("k")
    ringed = any(axes.collections for axes in figure.axes)
    key = "Red rings: mostly recomputed\nby the split's guard" if ringed else None
    drawn = dict(zip(lines, figure.axes[0].lines, strict=True))
    for series, alike in lines.items():
        if len(alike) > 1:
            names = textwrap.fill(", ".join(s.kernel for s in alike), 34, break_on_hyphens=False)
            drawn[series].set_label(f"{len(alike)} rungs alike ({shorten(series.maths)}):\n{names}")
    add_legend(figure, legend_entries(styles, drawn), key)
    return figure


def name_math_classes(axes: Axes, points: list[tuple[Result, float, float]]) -> None:
    """Labels one point of each math class: the baseline's, or else the fastest kernel's."""
    ranked = sorted(points, key=lambda point: (point[0].kernel == BASELINE, point[2]))
    for r, error, tflops in {point[0].math: point for point in ranked}.values():
        label = shorten(r.kernel)
        axes.annotate(label, (error, tflops), (0, 13), textcoords="offset points", ha="center")


def speed_against_error(results: list[Result], view: View) -> Figure:
    shape = view.shape(results)
    shown = [r for r in results if r.shape == shape]
    distributions = distributions_of(shown)
    styles = Styles(series_of(shown), shape)
    is_noisy = any(r.speed and r.speed.spread for r in shown if r.distribution == distributions[0])
    notes = [f"{NOISE_NOTE} A short one is hidden by its mark."] * is_noisy + styles.notes
    figure = new_figure(results, f"Speed against error at {shape}", 6, 12, notes)
    axes = new_axes(figure)
    axes.set(xlim=span_errors(shown))
    axes.set(xscale="log", xlabel=ERROR_LABEL, ylabel="TFLOP/s")
    marks, points = {}, []
    for series in styles.shown:
        found = [series.by_shape(distribution).get(shape) for distribution in distributions]
        errors = [drawable_error(r) for r in found]
        speeds = [r.speed.tflops if r and r.speed else math.nan for r in found]
        others = styles.draw(axes, series, errors[1:], speeds[1:], size=4)
        others.set(linestyle="none", alpha=0.45)
        mark = styles.draw(axes, series, errors[:1], speeds[:1], size=9)
        mark.set(
            linestyle="none", markeredgewidth=1.6, label=series.label + legend_figures(found[0])
        )
        if any(r.is_fault for r in series.results) and found[0] and found[0].speed:
            mark.set_label(f"{mark.get_label()}, but {', '.join(series.untimed)}")
        marks[series] = mark
        if found[0] and (speed := found[0].speed) and speed.spread:
            draw_noise(axes, errors[:1], [(speed.tflops, speed.spread)], styles.colour(series))
        if found[0] and not series.is_chooser and not math.isnan(errors[0] + speeds[0]):
            points.append((found[0], errors[0], speeds[0]))
    name_math_classes(axes, points)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(POWERS_OF_TEN)
    rates = [r.speed.tflops for r in shown if r.speed]
    roofs = [roof for roof in named_roofs(shown) if roof.tflops <= FAR_ABOVE * max(rates)]
    draw_roofs(axes, roofs, (0.44, 0.78))  # the labels avoid the marks, which gather at the left
    top = max(rates + [roof.tflops for roof in roofs])
    if view.log:
        axes.set(ylim=(min(rates) / 1.5, 1.8 * top), yscale="log")
        label_log_scale(axes.yaxis, *axes.get_ylim())
    else:
        axes.set_ylim(0, 1.1 * top)
    axes.grid(color="#e8e8e8")
    key = f"Large marks, speedup and error: {shorten(distributions[0])} input"
    key += "\nSmall marks: the other distributions" * (len(distributions) > 1)
    add_legend(figure, list(marks.values()), key)
    return figure


def legend_figures(result: Result | None) -> str:
    if result is None:
        return ""
    if result.speed is None:
        return f": {result.outcome}"
    return f": {times(result.speed.speedup)}" + (f", {result.error:.1e}" if result.error else "")
