"""The two charts of a list of shapes, each with a panel for every kernel."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from statistics import geometric_mean
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from rungs.plots.style import (
    BASELINE_LABEL,
    Charts,
    Series,
    Style,
    baseline_tflops,
    fill_legend,
    kernel_series,
    kernel_styles,
    new_axes,
    new_figure,
    shorten,
    without_baseline,
)
from rungs.results.rows import Peaks, Result, Speed

MAX_PANELS = 24
WORST_NAMED = 6
CROWDED = 500  # with more points than this, they cover each other
ROOFLINES_ACROSS = 3
UNDER_FP32_ROOF = {"fp32", "fp64-sum"}  # the other math classes multiply narrower numbers
INK, FAINT, SLOWER_SHADE = "#222222", "#b4b4b4", "#fbe9e7"


class Timed(NamedTuple):
    result: Result
    speed: Speed


class Panel(NamedTuple):
    series: Series
    points: list[Timed]  # from the least speedup to the greatest

    @property
    def mean(self) -> float:
        return geometric_mean(point.speed.speedup for point in self.points) if self.points else 0

    @property
    def total_speedup(self) -> float:
        """cuBLAS's time for all the calls that the list holds, over the kernel's."""
        times = [r.calls * r.problem.flops / speed.tflops for r, speed in self.points]
        of_cublas = (t * point.speed.speedup for t, point in zip(times, self.points, strict=True))
        return sum(of_cublas) / sum(times)

    @property
    def title(self) -> str:
        return self.series.label + self.series.untimed_note()


def panels_of(results: list[Result]) -> list[Panel]:
    """The best kernel first."""
    panels = []
    for series in kernel_series(without_baseline(results) or results):
        points = [Timed(r, r.speed) for r in series.by_problem().values() if r.speed]
        panels.append(Panel(series, sorted(points, key=lambda point: point.speed.speedup)))
    return sorted(panels, key=lambda panel: -panel.mean)


def title_for(subject: str, panels: list[Panel]) -> str:
    cut = f", for the best {MAX_PANELS} of {len(panels)} kernels,"
    return subject + cut * (len(panels) > MAX_PANELS)


def mark_size(count: int) -> float:
    return min(max(55 / math.sqrt(count + 1), 1.8), 7)


def draw_by_choice(
    axes: Axes, panel: Panel, styles: dict[str, Style], x: Sequence[float], y: Sequence[float]
) -> None:
    """Each point looks like the kernel that ran, which shows where `auto` took which."""
    choices = defaultdict(list)
    for (r, _), *place in zip(panel.points, x, y, strict=True):
        choices[r.chosen, r.math].append(place)
    for (chosen, math_class), places in sorted(choices.items(), key=lambda c: -len(c[1])):
        colour, marker = styles[chosen]
        axes.plot(
            *zip(*places, strict=True),
            color=colour,
            marker=marker,
            markersize=mark_size(len(panel.points)),
            markeredgewidth=0.4,
            linestyle="none",
            label=f"{shorten(chosen)} ({shorten(math_class)}): {len(places)}",
        )
    if len(x) > CROWDED:  # redrawn in order, so that the last kernel does not hide the others
        colours = [styles[point.result.chosen][0] for point in panel.points]
        axes.scatter(x, y, (1.3 * mark_size(len(x))) ** 2, colours, linewidths=0, zorder=3)


def add_panel_legend(
    axes: Axes, place: Literal["upper left", "lower right"], columns: int = 1
) -> None:
    """It has a frame, so that its markers are not mistaken for results."""
    lines = [line for line in axes.lines if line.get_linestyle() == "None"]
    legend = axes.legend(lines, ["."] * len(lines), loc=place, ncols=columns, fontsize=8.5)
    fill_legend(legend, lines)
    for mark in legend.get_lines():
        mark.set_markersize(6)


def label_log_scale(axis: Axis, low: float, high: float, unit: str = "") -> None:
    span = high / low
    steps = (1, 1.2, 1.5, 2, 3, 4, 6, 8) if span < 10 else (1, 2, 5) if span < 300 else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=12))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}{unit}"))


def times(speedup: float) -> str:
    return f"{speedup:.2f}x" if speedup >= 0.1 else f"{speedup:.2g}x"


def summary(panel: Panel) -> str:
    behind = sum(point.speed.speedup < 1 for point in panel.points)
    lines = [
        f"{times(panel.mean):>7}  geometric mean (dashed)",
        f"{times(panel.total_speedup):>7}  on the total time",
        f"{behind:>7}  of {len(panel.points)} behind cuBLAS",
        "",
        "The worst, from the left:",
    ]
    for r, speed in panel.points[:WORST_NAMED]:
        lines.append(f"{times(speed.speedup):>7}  {shorten(str(r.problem))}")
    return "\n".join(lines)


def draw_speedups(axes: Axes, panel: Panel, styles: dict[str, Style]) -> None:
    speedups = [point.speed.speedup for point in panel.points]
    low, high = min(speedups[0], 1) / 1.3, max(speedups[-1], 1) * 1.3
    axes.set(xlim=(0.5 - len(speedups) / 100, 0.5 + 1.01 * len(speedups)), ylim=(low, high))
    axes.set(yscale="log", ylabel="speedup")
    axes.axhspan(low, 1, color=SLOWER_SHADE, zorder=0)
    axes.axhline(1, color=INK, linewidth=1.2)
    axes.axhline(panel.mean, color=INK, linewidth=1, linestyle="--")
    draw_by_choice(axes, panel, styles, range(1, len(speedups) + 1), speedups)
    label_log_scale(axes.yaxis, low, high, "x")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(axis="y", color="#e8e8e8")
    add_panel_legend(axes, "upper left", 2)
    axes.text(
        1.02, 1, summary(panel), transform=axes.transAxes, va="top", family="monospace", size=9
    )


def every_speedup(results: list[Result]) -> Figure:
    panels, styles = panels_of(results), kernel_styles(r.chosen for r in results)
    shown = panels[:MAX_PANELS]
    title = title_for("Every shape's speedup over cuBLAS (fp32)", panels)
    figure = new_figure(results, title, 1.1 + 2.9 * len(shown), 13)
    for place, panel in enumerate(shown):
        axes = new_axes(figure, len(shown), 1, place + 1)
        axes.set_title(panel.title, loc="left", size=11, weight="bold")
        if panel.points:
            draw_speedups(axes, panel, styles)
            axes.set_xlabel("shapes (m x n x k), from this kernel's worst to its best", size=9)
        else:
            axes.set_axis_off()
    return figure


def draw_roofs(axes: Axes, peaks: Peaks) -> None:
    """The memory roof goes on past the ridge, since it also limits tensor-core kernels."""
    (left, right), per_byte = axes.get_xlim(), peaks.gbs / 1000
    corners = [left, peaks.ridge, right]
    heights = [left * per_byte, peaks.tflops, peaks.tflops]
    axes.plot(corners, heights, color=INK, linewidth=1.3, label="roof")
    axes.plot(corners[1:], [x * per_byte for x in corners[1:]], ":", color=INK, linewidth=1)
    note = f"Roofs: memory {peaks.gbs:,.0f} GB/s\nand FP32 {peaks.tflops:.3g} TFLOP/s"
    axes.text(0.02, 0.98, note, transform=axes.transAxes, va="top", size=9)


def roofline_notes(results: list[Result], peaks: Peaks | None) -> list[str]:
    notes = ["Traffic: A and B read once and C written once, and read too if beta is not 0."]
    if peaks is None:
        return [*notes, "No roofs: the file has no peak_tflops and peak_gbs."]
    for math_class in sorted({r.math for r in results if r.speed} - UNDER_FP32_ROOF):
        notes.append(f"{math_class} runs on tensor cores, and may pass the FP32 roof.")
    if "warm cache" in results[0].settings:
        notes.append("A warm cache may pass the memory's roof.")
    return notes


def roofline(results: list[Result]) -> Figure:
    panels, styles = panels_of(results), kernel_styles(r.chosen for r in results)
    shown = panels[:MAX_PANELS]
    of_cublas = baseline_tflops(results, lambda r: (r.problem, r.intensity))
    baseline = [(intensity, rate) for (_, intensity), rate in of_cublas.items()]
    peaks = next((r.peaks for r in results if r.peaks), None)
    intensities, rates = map(list, zip(*baseline, strict=True))
    rates += [r.speed.tflops for r in results if r.speed]
    if peaks:
        intensities.append(peaks.ridge)
        rates.append(peaks.tflops)
    across, up = (min(intensities) / 2, max(intensities) * 2), (min(rates) / 2, max(rates) * 2)

    columns = 2 if len(shown) == 4 else min(len(shown), ROOFLINES_ACROSS)
    rows, width = math.ceil(len(shown) / columns), max(6.5 * columns, 9)
    notes = textwrap.wrap(" ".join(roofline_notes(results, peaks)), int(12 * width))
    figure = new_figure(results, title_for("Roofline", panels), 1.2 + 5 * rows, width, notes)
    for place, panel in enumerate(shown):
        axes = new_axes(figure, rows, columns, place + 1)
        axes.set(xlim=across, ylim=up, xlabel="flops per byte of compulsory traffic")
        axes.set(xscale="log", yscale="log", ylabel="TFLOP/s")
        axes.set_title(panel.title, loc="left", size=11, weight="bold")
        size = mark_size(len(baseline)) + 1
        axes.plot(*zip(*baseline, strict=True), "x", color=FAINT, ms=size, label=BASELINE_LABEL)
        x = [point.result.intensity for point in panel.points]
        draw_by_choice(axes, panel, styles, x, [point.speed.tflops for point in panel.points])
        if peaks:
            draw_roofs(axes, peaks)
        label_log_scale(axes.xaxis, *across)
        label_log_scale(axes.yaxis, *up)
        axes.grid(color="#e8e8e8")
        add_panel_legend(axes, "lower right")
    return figure


CHARTS: Charts = {"shapes": every_speedup, "roofline": roofline}
