"""A sweep's lines, size by size."""

import math
from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rungs.plots.figure import add_legend, label_log_scale, legend_entries, new_axes, new_figure
from rungs.plots.style import BASELINE_LABEL, GREY, INK, Styles, half_height
from rungs.plots.view import View
from rungs.results.names import ROUTINE_NAMES, shorten
from rungs.results.roofs import Roof, roofs_of
from rungs.results.rows import Result, Shape, Speed
from rungs.results.series import (
    Series,
    baseline_tflops,
    series_of,
    timed_shapes,
    without_baseline,
)

CUBLAS_NAMES = {
    "sgemm": "cublasSgemm",
    "batched": "cublasSgemmStridedBatched",
    "sgemv": "cublasSgemv",
}
MAX_TICKS = 20
FAR_AHEAD = 2  # a line this many times above cuBLAS flattens the rest, so they get a second panel
FAR_ABOVE = 2.5  # and so would a roof this many times above every line, so it is left out
NOISE_NOTE = "A pale bar is as tall as the noise: the samples' interquartile range."

Measure = Callable[[Speed], tuple[float, float]]  # a value, and its noise


def label_sizes(axes: Axes, shapes: list[Shape]) -> None:
    ticks = range(0, len(shapes), math.ceil(len(shapes) / MAX_TICKS))
    labels = [str(shapes[i]) for i in ticks]
    crowded = len(labels) * max(map(len, labels)) > 60
    axes.set_xticks(
        ticks, labels, rotation=45 * crowded, ha="right" if crowded else "center", size=10
    )
    square = all(s.m == s.n == s.k for s in shapes)
    axes.set_xlabel(f"{'m = n = k' if square else 'm x n x k'} (in order of work, not to scale)")


def draw_noise(
    axes: Axes, x: Sequence[float], found: list[tuple[float, float]], colour: str
) -> None:
    lows = [value - half_height(value, noise) for value, noise in found]
    highs = [value + half_height(value, noise) for value, noise in found]
    axes.vlines(x, lows, highs, colour, linewidth=8, alpha=0.3, zorder=1.8)


def draw_series(
    axes: Axes, styles: Styles, series: Series, shapes: list[Shape], measure: Measure
) -> Line2D:
    found = [measure(series.speeds[s]) if s in series.speeds else (math.nan, 0) for s in shapes]
    values = [value for value, _ in found]
    line = styles.draw(axes, series, range(len(shapes)), values)
    line.set_label(", ".join([series.label, *series.untimed]))
    if any(noise for _, noise in found):
        draw_noise(axes, range(len(shapes)), found, styles.colour(series))
    return line


def named_roofs(results: list[Result]) -> list[Roof]:
    gpus = list(dict.fromkeys(r.gpu for r in results))
    found = []
    for gpu in gpus if len(gpus) <= 2 else []:  # with more, the roofs would hide the lines
        owner = f"{shorten(gpu.removeprefix('NVIDIA '))}: " * (len(gpus) > 1)
        roofs = roofs_of([r for r in results if r.gpu == gpu])
        found += [Roof(owner + roof.name, roof.tflops) for roof in roofs]
    return found


def draw_roofs(axes: Axes, roofs: list[Roof], starts: tuple[float, float] = (0.005, 0.5)) -> None:
    across, left, below = axes.get_yaxis_transform(), True, 0.0
    for roof in sorted(roofs, key=lambda roof: roof.tflops):
        left, below = not left or roof.tflops > 1.5 * below, roof.tflops  # or two labels collide
        axes.hlines(roof.tflops, 0, 1, GREY, transform=across, linewidth=0.9, zorder=1)
        x = starts[0] if left else starts[1]
        axes.text(x, roof.tflops, str(roof), transform=across, va="bottom", size=9, color=GREY)


def by_size(
    results: list[Result], view: View, title: str, unit: str, measure: Measure, roofs: list[Roof]
) -> Figure:
    shapes = timed_shapes(results)
    styles = Styles(series_of(without_baseline(results)), view.shape(results))
    baselines = styles.baselines(results)
    of_cublas = [measure(Speed(r.speed.tflops / r.speed.speedup, 1))[0] for r in results if r.speed]
    values = [[measure(speed)[0] for speed in series.speeds.values()] for series in styles.shown]
    peaks = [max(each) for each in values if each]
    near = [peak for peak in peaks if peak <= FAR_AHEAD * max(of_cublas)]
    highest = [max(peaks + of_cublas)]
    if 0 < len(near) < len(peaks) and not view.log:
        highest.append(max(near + of_cublas))

    is_noisy = any(measure(point.speed)[1] for s in styles.shown for point in s.points)
    notes = [NOISE_NOTE] * is_noisy
    figure = new_figure(results, title, 2 + 3.1 * len(highest), 11, notes + styles.notes)
    for place, top in enumerate(highest):
        axes = new_axes(figure, len(highest), 1, place + 1)
        drawn = {s: draw_series(axes, styles, s, shapes, measure) for s in styles.shown}
        for run, colour, rows in baselines:
            rates = baseline_tflops(rows, lambda r: r.shape)
            line = [measure(Speed(rates[s], 1))[0] if s in rates else math.nan for s in shapes]
            ink = INK if len(set(of_cublas)) == 1 else colour  # as speedups, they coincide
            [cublas] = axes.plot(line, ".--", color=ink, linewidth=1.2, label=BASELINE_LABEL)
            styles.mark_run(cublas, run)
        # Each panel has the roofs of its own lines. The lower one's would be lost among them above.
        floor = FAR_AHEAD * max(of_cublas) if place + 1 < len(highest) else 0
        shown = [roof for roof in roofs if floor < roof.tflops <= FAR_ABOVE * top]
        draw_roofs(axes, shown)
        top = max([top] + [roof.tflops for roof in shown])
        if view.log:
            bottom = min(of_cublas + [value for each in values for value in each]) / 1.4
            axes.set(ylim=(bottom, 1.5 * top), yscale="log")
            label_log_scale(axes.yaxis, bottom, 1.5 * top)
        else:
            axes.set_ylim(0, 1.08 * top)
        label_sizes(axes, shapes)
        axes.set_ylabel(unit)
        axes.grid(color="#e8e8e8")
    if len(highest) == 2:
        figure.axes[0].set_xlabel("")
        axes.set_title("The same, enlarged up to cuBLAS's neighbours", loc="left", size=11)
    first = Line2D([], [], color=INK, marker=".", label=BASELINE_LABEL)
    first.set_linestyle("-" if styles.dashes_runs else "--")
    if styles.by_series and len(baselines) > 1:
        first.set_label(f"{BASELINE_LABEL}, dashed, for each run")
    # The top rung comes first, as on the chart.
    add_legend(figure, [first, *legend_entries(styles, dict(reversed(drawn.items())))])
    return figure


def throughput(results: list[Result], view: View) -> Figure:
    title = f"{ROUTINE_NAMES[results[0].problem.options.routine]} throughput"
    roofs = named_roofs(results)
    return by_size(results, view, title, "TFLOP/s", lambda s: (s.tflops, s.spread), roofs)


def speedup(results: list[Result], view: View) -> Figure:
    unit = "cuBLAS's time over the kernel's"
    options = dict.fromkeys(r.problem.options for r in results)
    names = (CUBLAS_NAMES[o.routine] if o.epilogue == "none" else "cublasLtMatmul" for o in options)
    title = f"Speedup over {' and '.join(dict.fromkeys(names))}"
    return by_size(results, view, title, unit, lambda s: (s.speedup, s.noise), [])
