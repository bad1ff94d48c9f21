"""Bars at one size: the ladder, one shape of a list, and a leaderboard of users' kernels."""

import textwrap
from collections.abc import Collection, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rungs.plots.figure import label_log_scale, new_figure, undecorated
from rungs.plots.style import (
    BASELINE_LABEL,
    GREY,
    INK,
    RUN_STYLES,
    SPARE_STYLES,
    Styles,
    half_height,
)
from rungs.plots.sweep import FAR_ABOVE, FAR_AHEAD, named_roofs
from rungs.plots.view import View
from rungs.results.names import (
    BUILT_IN,
    ROUTINE_NAMES,
    SHAPED_KERNELS,
    counted,
    percent,
    rate,
    times,
    wrapped,
)
from rungs.results.roofs import Roof
from rungs.results.rows import Result, Shape
from rungs.results.series import (
    Series,
    baseline_tflops,
    is_ranked,
    ranked,
    series_of,
    spans_cards,
    without_baseline,
)

MAX_LEADERS = 64
ROW_INCHES = 0.33
NOISE_NOTE = "A whisker is as long as the samples' interquartile range."


class Bar(NamedTuple):
    label: str
    colour: str
    length: float  # 0 for a kernel with no speed
    noise: float
    note: str
    is_pale: bool = False  # a later run of the same kernel


class Panel(NamedTuple):
    title: str
    bars: list[Bar]  # from the bottom up
    roofs: list[Roof]


def bar_of(series: Series, shape: Shape, colour: str, as_speedup: bool = False) -> Bar:
    if not (speed := series.speeds.get(shape)):
        here = series.by_shape().get(shape)
        return Bar(series.label, colour, 0, 0, here.outcome if here else "not run at this size")
    length, noise = (speed.speedup, speed.noise) if as_speedup else (speed.tflops, speed.spread)
    note = f"{rate(speed.tflops):>6} {times(speed.speedup):>7}"
    note += f" {percent(speed.noise):>5}" * (speed.noise > 0)
    if series.is_faulty:
        note += "\nbut faulty elsewhere"
    return Bar(series.label, colour, length, noise, note)


def draw_panel(axes: Axes, panel: Panel, of_cublas: list[float], log: bool) -> None:
    lengths = [bar.length for bar in panel.bars if bar.length] + of_cublas or [1]
    roofs = [roof for roof in panel.roofs if roof.tflops <= FAR_ABOVE * max(lengths)]
    right = 1.03 * max(lengths + [roof.tflops for roof in roofs])
    if log:
        axes.set(xlim=(min(lengths) / 2, 1.2 * right), xscale="log")
        label_log_scale(axes.xaxis, *axes.get_xlim())
    else:
        axes.set_xlim(0, right)
    for place, bar in enumerate(panel.bars):
        if not log:
            axes.barh(place, bar.length, color=bar.colour, height=0.7, alpha=1 - 0.5 * bar.is_pale)
        elif bar.length:  # a bar's length would mean nothing, since the axis has no 0
            axes.plot(bar.length, place, "o", color=bar.colour, markersize=10)
        if half := half_height(bar.length, bar.noise):
            axes.errorbar(bar.length, place, xerr=half, color=INK, linewidth=1, capsize=2.5)
        axes.annotate(
            bar.note,
            (1, place),
            (6, 0),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            va="center",
            family="monospace",
            size=10,
        )
    for length in of_cublas if len(of_cublas) <= len(RUN_STYLES) else []:
        axes.axvline(length, color=INK, linestyle="--", linewidth=1, zorder=3)
    top = len(panel.bars) - 0.4
    for roof in roofs:
        top += 0.6  # a line for each label, since two roofs may be close
        axes.axvline(roof.tflops, color=GREY, linewidth=0.9)
        side = "right" if log or roof.tflops > right / 2 else "left"
        axes.text(roof.tflops, top, f" {roof} ", ha=side, va="top", size=9, color=GREY)
    axes.set_ylim(-0.6, top)
    axes.set_yticks(range(len(panel.bars)), [bar.label for bar in panel.bars])
    axes.set_title(panel.title, loc="left", size=11)
    axes.grid(axis="y" if log else "x", color="#e8e8e8")


def draw_bars(
    results: list[Result],
    title: str,
    panels: list[Panel],
    of_cublas: list[float],
    unit: str,
    log: bool,
    notes: Sequence[str],
) -> Figure:
    bars = [bar for panel in panels for bar in panel.bars]
    lines = max(len(text.splitlines()) for bar in bars for text in (bar.label, bar.note))
    row = max(ROW_INCHES, 0.07 + 0.18 * lines)
    heights = [row * (len(panel.bars) + 0.8) for panel in panels]
    longest = max(len(line) for bar in bars for line in bar.label.splitlines())
    is_noisy = any(bar.noise for bar in bars)
    height, width = 0.7 + 0.7 * len(panels) + sum(heights), 8 + 0.09 * longest
    figure = new_figure(results, title, height, width, [NOISE_NOTE] * is_noisy + list(notes))
    grid = figure.add_gridspec(len(panels), height_ratios=heights)
    for place, panel in enumerate(panels):
        draw_panel(undecorated(figure.add_subplot(grid[place])), panel, of_cublas, log)
    figure.axes[-1].set_xlabel(unit)
    figure.axes[0].annotate(
        "TFLOP/s speedup" + " noise" * is_noisy,
        (1, 1),
        (0, 4),
        xycoords="axes fraction",
        textcoords="offset points",
        family="monospace",
        size=10,
        color=GREY,
    )
    return figure


def at_one_shape(results: list[Result], view: View, left_out: Collection[str] = ()) -> Figure:
    shape = view.shape(results)
    timed_here = [r for r in results if r.shape == shape]
    ran = without_baseline([r for r in results if r.shape == shape or r.is_fault])
    styles = Styles(series_of([r for r in ran if r.kernel not in left_out] or ran), shape)
    baselines = [
        Bar(wrapped(BASELINE_LABEL + f", {run}" * bool(run)), INK, t, 0, f"{rate(t):>6}", place > 0)
        for place, (run, _, rows) in enumerate(styles.baselines(timed_here))
        for t in baseline_tflops(rows, lambda _: None).values()
    ]
    of_cublas = [bar.length for bar in baselines]
    bars = [
        bar_of(series, shape, styles.colour(series))._replace(
            is_pale=styles.dashes_runs and series.run != styles.runs[0]
        )
        for series in styles.shown
    ]
    roofs, limit = named_roofs(timed_here), FAR_AHEAD * max(of_cublas, default=0)
    ahead = {s.kernel for s, bar in zip(styles.shown, bars, strict=True) if bar.length > limit}
    far = [bar for s, bar in zip(styles.shown, bars, strict=True) if s.kernel in ahead]
    near = [bar for s, bar in zip(styles.shown, bars, strict=True) if s.kernel not in ahead]
    panels = [Panel("", bars + baselines, roofs)]
    if far and any(bar.length for bar in near) and not view.log:
        panels = [
            Panel(
                "The fastest kernels",
                baselines + far,
                [r for r in roofs if r.tflops > limit],
            ),
            Panel(
                "The rest, on a larger scale",
                near + baselines,
                [r for r in roofs if r.tflops <= limit],
            ),
        ]
    title = (
        f"{ROUTINE_NAMES[results[0].problem.options.routine]} at {shape.m} x {shape.n} x {shape.k}"
    )
    absent = {(r.kernel, r.run) for r in without_baseline(results)} - {
        (r.kernel, r.run) for r in ran
    }
    notes = [f"Not run at this size: {counted(len(absent), 'kernel')}."] * bool(absent)
    return draw_bars(results, title, panels, of_cublas, "TFLOP/s", view.log, notes + styles.notes)


def ladder(results: list[Result], view: View) -> Figure:
    return at_one_shape(results, view, SHAPED_KERNELS)


def leaderboard(results: list[Result], view: View) -> Figure:
    """Its bars are speedups if the cards differ, as they are ranked by those."""
    rows = [r for r in results if r.kernel not in BUILT_IN]
    shape = view.shape(rows if any(r.speed for r in rows) else results)
    kernels = ranked(series_of(rows), shape)
    rates = baseline_tflops(rows, lambda r: r.shape)
    as_speedup = spans_cards(kernels) or shape not in rates
    bars = []
    for place, series in enumerate(kernels[:MAX_LEADERS], 1):
        bar = bar_of(series, shape, SPARE_STYLES[2][0], as_speedup)
        if is_ranked(series, shape):
            bars.append(bar._replace(label=f"{place}. {bar.label}"))
        else:
            bars.append(
                bar._replace(
                    length=0, note=textwrap.fill(", ".join(series.untimed), 21) or bar.note
                )
            )
    of_cublas = 1 if as_speedup else rates[shape]
    notes = [
        "The dashed line is cuBLAS. A kernel that was wrong or failed at any size has no place."
    ]
    if len(kernels) > MAX_LEADERS:
        notes.append(
            f"These are the first {MAX_LEADERS} of {len(kernels)}. A report lists them all."
        )
    unit = "speedup over cuBLAS on the same card" if as_speedup else "TFLOP/s"
    panel = Panel("", bars[::-1], [] if as_speedup else named_roofs(rows))
    title = f"Leaderboard at {shape.m} x {shape.n} x {shape.k}"
    return draw_bars(results, title, [panel], [of_cublas], unit, view.log, notes)
