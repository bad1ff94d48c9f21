"""The sweep's three charts, each of results from one card under one set of conditions."""

import math
from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rungs.plots.style import (
    BASELINE_LABEL,
    SHAPED_KERNELS,
    Charts,
    add_legend,
    baseline_tflops,
    headline_shape,
    kernel_series,
    new_axes,
    new_figure,
    timed_shapes,
    without_baseline,
)
from rungs.results.rows import Result, Shape, Speed

ROUTINE_NAMES = {"sgemm": "SGEMM", "batched": "Batched SGEMM", "sgemv": "SGEMV"}
CUBLAS_NAMES = {
    "sgemm": "cublasSgemm",
    "batched": "cublasSgemmStridedBatched",
    "sgemv": "cublasSgemv",
}
MAX_TICKS = 20
FAR_AHEAD = 2  # a line this many times above cuBLAS flattens the rest, so they get a second panel


def routine_of(results: list[Result]) -> str:
    return results[0].problem.options.routine


def label_sizes(axes: Axes, shapes: list[Shape]) -> None:
    ticks = range(0, len(shapes), math.ceil(len(shapes) / MAX_TICKS))
    labels = [str(shapes[i]) for i in ticks]
    crowded = len(labels) * max(map(len, labels)) > 60
    axes.set_xticks(
        ticks, labels, rotation=45 * crowded, ha="right" if crowded else "center", size=10
    )
    square = all(s.m == s.n == s.k for s in shapes)
    axes.set_xlabel(f"{'m = n = k' if square else 'm x n x k'} (in order of work, not to scale)")


def by_size(
    results: list[Result], title: str, unit: str, value: Callable[[Speed], float]
) -> Figure:
    shapes, baseline = timed_shapes(results), baseline_tflops(results, lambda r: r.shape)
    of_baseline = [value(Speed(baseline[shape], 1)) for shape in shapes]
    # If only cuBLAS was timed, draw its own rows.
    kernels = kernel_series(without_baseline(results) or results)
    peaks = [max(map(value, series.speeds().values())) for series in kernels if series.speeds()]
    near = [peak for peak in peaks if peak <= FAR_AHEAD * max(of_baseline)]
    panels = 2 if 0 < len(near) < len(peaks) else 1

    figure = new_figure(results, title, 2.2 + 3 * panels, 11)
    for place in range(panels):
        axes = new_axes(figure, panels, 1, place + 1)
        for series in kernels:
            speeds = series.speeds()
            values = [value(speeds[s]) if s in speeds else math.nan for s in shapes]
            series.draw(axes, range(len(shapes)), values).set_label(
                series.label + series.untimed_note()
            )
        axes.plot(of_baseline, "k.--", linewidth=1.2, label=BASELINE_LABEL)
        label_sizes(axes, shapes)
        axes.set_ylabel(unit)
        axes.set_ylim(bottom=0)
        axes.grid(color="#e8e8e8")
    if panels == 2:
        figure.axes[0].set_xlabel("")
        axes.set_ylim(top=1.08 * max(*near, *of_baseline))
        axes.set_title("The same, enlarged up to cuBLAS's neighbours", loc="left", size=11)
    *of_kernels, last = axes.lines
    add_legend(figure, [*reversed(of_kernels), last])  # the top rung first, as on the chart
    return figure


def throughput(results: list[Result]) -> Figure:
    title = f"{ROUTINE_NAMES[routine_of(results)]} throughput"
    return by_size(results, title, "TFLOP/s", lambda speed: speed.tflops)


def speedup(results: list[Result]) -> Figure:
    unit = "cuBLAS's time over the kernel's"
    title = f"Speedup over {CUBLAS_NAMES[routine_of(results)]}"
    return by_size(results, title, unit, lambda speed: speed.speedup)


def ladder(results: list[Result]) -> Figure:
    shape = headline_shape(results)
    ran = [r for r in without_baseline(results) if r.shape == shape]
    rungs = kernel_series([r for r in ran if r.kernel not in SHAPED_KERNELS] or ran)
    title = f"SGEMM at {shape.m} x {shape.n} x {shape.k}"
    figure = new_figure(results, title, min(1.9 + 0.36 * len(rungs), 30))
    axes = new_axes(figure)

    def add_bar(place: int, length: float, colour: str, note: str) -> None:
        bars = axes.barh(place, length, color=colour, height=0.7)
        axes.bar_label(bars, [note], padding=5, bbox={"color": "white", "pad": 1})

    baseline = baseline_tflops(results, lambda r: r.shape)[shape]
    for place, series in enumerate(rungs):
        if speed := series.speeds().get(shape):
            note = f"{speed.tflops:.3g}  ({speed.speedup:.2f}x cuBLAS)"
            add_bar(place, speed.tflops, series.colour, note)
        else:
            add_bar(place, 0, series.colour, series.by_shape()[shape].outcome)
    add_bar(len(rungs), baseline, "#222222", f"{baseline:.3g}")
    axes.axvline(baseline, color="#222222", linestyle="--", linewidth=1, zorder=0)
    axes.set_yticks(range(len(rungs) + 1), [series.label for series in rungs] + [BASELINE_LABEL])
    axes.set_xlim(0, 1.3 * axes.get_xlim()[1])
    axes.set_xlabel("TFLOP/s")
    return figure


CHARTS: Charts = {"throughput": throughput, "speedup": speedup, "ladder": ladder}


def charts_for(results: list[Result]) -> Charts:
    """Only SGEMM has a ladder."""
    is_sgemm = routine_of(results) == "sgemm"
    return {name: chart for name, chart in CHARTS.items() if is_sgemm or chart is not ladder}
