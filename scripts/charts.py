"""The three charts, each of results from one card under one set of conditions."""

import math
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle
from statistics import median

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from results import Result, Shape, Speed

# Colours for colour-blind readers: Okabe and Ito's for the rungs, and Paul Tol's for any other
# kernel. The markers differ too, so no line depends on colour alone.
RUNG_LOOKS = {
    "naive": ("#8c8c8c", "v"),
    "coalesced": ("#cc79a7", "^"),
    "tiled": ("#e69f00", "<"),
    "register-blocked": ("#009e73", ">"),
    "vectorized": ("#56b4e9", "s"),
    "pipelined": ("#0072b2", "D"),
    "warp-specialized": ("#d55e00", "o"),
    "cublas": ("#222222", "x"),
}
OTHER_LOOKS = [("#882255", "P"), ("#332288", "X"), ("#999933", "*"), ("#117733", "h")]
FILE_LINES = ["-", ":", "-."]
BASELINE = "cublas"
BASELINE_LABEL = "cuBLAS (fp32)"
MOST_TICKS = 20
LADDER_SHAPE = Shape(4096, 4096, 4096)

mpl.rcParams["text.parse_math"] = False  # a $ in a name is only a $
mpl.rcParams["font.size"] = 11


@dataclass
class Series:
    label: str
    colour: str
    marker: str
    line: str
    results: dict[Shape, Result]

    def speed(self, shape: Shape) -> Speed | None:
        return self.results[shape].speed if shape in self.results else None

    def gaps(self) -> str:
        """Why some sizes have no point."""
        outcomes = Counter(r.outcome for r in self.results.values() if not r.speed)
        return "".join(f", {count} {outcome}" for outcome, count in outcomes.items())


def shorten(name: str) -> str:
    return name if len(name) <= 48 else f"{name[:22]}\u2026{name[-25:]}"


def kernel_series(results: list[Result]) -> list[Series]:
    """One for each kernel, and for each file where two files hold the same measurement."""
    sources = defaultdict(set)
    for r in results:
        sources[r.kernel, r.shape].add(r.source)
    repeated = {kernel for (kernel, _), files in sources.items() if len(files) > 1}

    files = list(dict.fromkeys(r.source for r in results))
    looks, other_looks = dict(RUNG_LOOKS), cycle(OTHER_LOOKS)
    by_label: dict[str, Series] = {}
    for r in results:
        label, line = f"{shorten(r.kernel)} ({shorten(r.math)})", FILE_LINES[0]
        if r.kernel in repeated:
            label += f", {shorten(str(r.source))}"
            line = FILE_LINES[files.index(r.source) % len(FILE_LINES)]
        if r.kernel not in looks:
            looks[r.kernel] = next(other_looks)
        by_label.setdefault(label, Series(label, *looks[r.kernel], line, {})).results[r.shape] = r
    return list(by_label.values())


def without_baseline(results: list[Result]) -> list[Result]:
    return [r for r in results if r.kernel != BASELINE]


def baseline_tflops(results: list[Result]) -> dict[Shape, float]:
    """Every row was timed beside cuBLAS, so it need not have a row of its own."""
    found = defaultdict(list)
    for r in results:
        if r.speed:
            found[r.shape].append(r.speed.tflops / r.speed.speedup)
    return {shape: median(values) for shape, values in found.items()}


def timed_shapes(results: list[Result]) -> list[Shape]:
    return sorted({r.shape for r in results if r.speed}, key=lambda s: (math.prod(s), s))


def new_chart(results: list[Result], title: str, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(10, height), dpi=130, layout="constrained")
    axes = figure.add_subplot()
    figure.suptitle(
        f"{title} on {shorten(results[0].gpu)}", x=0.01, ha="left", weight="bold", size=14
    )
    figure.supxlabel(
        textwrap.shorten(", ".join(results[0].conditions), 130),
        x=0.01,
        ha="left",
        size=9,
        color="#555555",
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    return figure, axes


def label_sizes(axes: Axes, shapes: list[Shape]) -> None:
    ticks = range(0, len(shapes), math.ceil(len(shapes) / MOST_TICKS))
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
    figure, axes = new_chart(results, title, 5.2)
    shapes, baseline = timed_shapes(results), baseline_tflops(results)
    lines = []
    # Timed alone, cuBLAS against itself is what the reader wants to see.
    for series in kernel_series(without_baseline(results) or results):
        values = [value(speed) if (speed := series.speed(s)) else math.nan for s in shapes]
        lines += axes.plot(
            values,
            color=series.colour,
            marker=series.marker,
            markersize=5,
            linestyle=series.line,
            label=series.label + series.gaps(),
        )
    lines.reverse()  # the top rung first, as on the chart
    values = [value(Speed(baseline[shape], 1)) for shape in shapes]
    lines += axes.plot(values, "k.--", linewidth=1.2, label=BASELINE_LABEL)

    label_sizes(axes, shapes)
    axes.set_ylabel(unit)
    axes.set_ylim(bottom=0)
    axes.grid(color="#e8e8e8")
    # Given by hand, since matplotlib would drop a name that starts with an underscore.
    legend = axes.legend(
        lines, ["."] * len(lines), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set_text(line.get_label())
    return figure


def throughput(results: list[Result]) -> Figure:
    return by_size(results, "SGEMM throughput", "TFLOP/s", lambda speed: speed.tflops)


def speedup(results: list[Result]) -> Figure:
    unit = "cuBLAS's time over the kernel's"
    return by_size(results, "Speedup over cublasSgemm", unit, lambda speed: speed.speedup)


def ladder(results: list[Result]) -> Figure:
    """At 4096 if that was timed, and otherwise at the largest size."""
    shapes = timed_shapes(results)
    shape = LADDER_SHAPE if LADDER_SHAPE in shapes else shapes[-1]
    rungs = [
        series for series in kernel_series(without_baseline(results)) if shape in series.results
    ]
    title = f"SGEMM at {shape.m} x {shape.n} x {shape.k}"
    figure, axes = new_chart(results, title, min(1.9 + 0.36 * len(rungs), 30))

    def add_bar(place: int, length: float, colour: str, note: str) -> None:
        bars = axes.barh(place, length, color=colour, height=0.7)
        axes.bar_label(bars, [note], padding=5, bbox={"color": "white", "pad": 1})

    baseline = baseline_tflops(results)[shape]
    for place, series in enumerate(rungs):
        if speed := series.speed(shape):
            note = f"{speed.tflops:.3g}  ({speed.speedup:.2f}x cuBLAS)"
            add_bar(place, speed.tflops, series.colour, note)
        else:
            add_bar(place, 0, series.colour, series.results[shape].outcome)
    add_bar(len(rungs), baseline, "#222222", f"{baseline:.3g}")
    axes.axvline(baseline, color="#222222", linestyle="--", linewidth=1, zorder=0)
    axes.set_yticks(range(len(rungs) + 1), [series.label for series in rungs] + [BASELINE_LABEL])
    axes.set_xlim(0, 1.3 * axes.get_xlim()[1])
    axes.set_xlabel("TFLOP/s")
    return figure


CHARTS = {"throughput": throughput, "speedup": speedup, "ladder": ladder}
