"""The sections of a report, and their order."""

from collections import Counter
from pathlib import Path

from rungs.plots.charts import Chart, charts_of, charts_of_counts
from rungs.plots.view import View
from rungs.reports import findings, tables
from rungs.reports.document import (
    Block,
    Bullets,
    Code,
    Fault,
    Heading,
    Paragraph,
    Picture,
    Text,
    joined,
)
from rungs.reports.origins import date_of, origins, origins_of_checks
from rungs.results.groups import Group, group_counts, setup_of_list
from rungs.results.listings import Listing
from rungs.results.names import ROUTINE_NAMES, counted, file_names
from rungs.results.rows import CountsRow, Result
from rungs.results.series import series_of, shared_conditions, timed_shapes, without_baseline

METHOD = (
    "A kernel has a figure only where its result was checked against FP64 and found right. A "
    "speedup is cuBLAS's median time, in FP32, over the kernel's, with the two timed in turn. "
    "Noise is the samples' interquartile range over their median, for both together."
)
MAX_NAMED = 8
BARS_FIRST = ("leaderboard", "ladder")


def pictures(charts: list[Chart]) -> list[Block]:
    ordered = sorted(charts, key=lambda chart: [not chart.ending.endswith(w) for w in BARS_FIRST])
    return [Picture(c.ending.removeprefix("-"), c.description, c.render) for c in ordered]


def heading_of(group: Group, with_card: bool) -> Heading:
    first, shared = group.results[0], shared_conditions(group.results)
    subjects = {"list": "Every shape", "shape": f"At {first.shape}", "accuracy": "Accuracy"}
    subject = subjects.get(group.kind)
    subject = subject or f"{ROUTINE_NAMES[first.problem.options.routine]} by size"
    if with_card and all(r.card == first.card for r in group.results):
        shared.insert(0, first.card)
    return Heading(2, [subject, *[": ", ", ".join(shared)] * bool(shared)])


def from_files(group: Group, names: dict[Path, str]) -> list[Block]:
    """Needed only if the report has other files too."""
    sources = [Code(names[path]) for path in dict.fromkeys(r.source for r in group.results)]
    return [Paragraph(["From ", *joined(sources, ", "), "."])] * (len(sources) < len(names))


def of_group(group: Group, view: View) -> list[Block]:
    results, shape = group.results, view.shape(group.results)
    kernels = series_of(without_baseline(results))
    if group.kind == "accuracy":
        kernels = series_of(results)
        distribution = next(r.distribution for r in results if r.shape == shape and r.speed)
        said = findings.of_errors(kernels, shape, distribution)
        shown = [tables.ranking_by_error(kernels, shape, distribution)]
    else:
        is_list, shapes = group.kind == "list", timed_shapes(results)
        said = [] if is_list else findings.at_one_size(kernels, shape)
        said += findings.over_all_problems(kernels, is_list)
        said += findings.between_runs(results, is_list) + findings.of_noise(results)
        shown = [tables.ranking_by_mean(kernels) if is_list else tables.ranking(kernels, shape)]
        if not is_list and len(shapes) > 1:
            shown.append(tables.speedups_by_size(kernels, shapes, shape))
    return [*[Bullets(said)] * bool(said), *shown, *pictures(charts_of(group, view))]


def of_counts(suffix: str, rows: list[CountsRow], view: View) -> list[Block]:
    return [
        Heading(2, f"Counts at {rows[0].shape}"),
        Paragraph("These come from the CPU interpreter. They show waste, but they are not times."),
        tables.ranking_by_counts(rows, view.labels),
        *pictures(charts_of_counts(suffix, rows, view)),
    ]


def tally(words: list[str]) -> list[str]:
    parts = [(f"{count:,} ", tables.outcome(word)) for word, count in Counter(words).most_common()]
    return joined(parts, ", ")


def of_listing(listing: Listing, name: str) -> list[Block]:
    if not listing.has_verdicts:
        caption = ["From ", Code(name), ", with and without the drop-in"]
        return [Heading(2, "PyTorch"), tables.as_listed(listing, caption)]
    verdicts = tally([record.remark("verdict").lower() for record in listing.records])
    return [
        Heading(2, "Verdicts"),
        tables.as_listed(listing, ["From ", Code(name), ": ", *verdicts]),
    ]


def title_of(results: list[Result]) -> Text:
    cards = list(dict.fromkeys(r.card for r in results))
    if not cards or len(cards) > 2:
        return "Rungs results" + f" on {len(cards)} cards" * bool(cards)
    return ["Rungs results: ", *joined(cards, " and ")]


def opening(results: list[Result], counts: list[CountsRow]) -> list[Block]:
    """How many rows there are, and what a reader should know before any figure."""
    rows = results + counts
    blocks: list[Block] = []
    if rows:
        days = sorted({date_of(r.origin.started).partition(" ")[0] for r in results} - {""})
        when = [", measured on ", days[0]] if len(days) == 1 else []
        when += [", measured from ", days[0], " to ", days[-1]] if len(days) > 1 else []
        outcomes = tally([row.outcome for row in rows])
        size = f"This report has {counted(len(rows), 'row')}"
        blocks.append(Paragraph([size, *when, ": ", *outcomes, "."]))
    measurements = {
        (r.source, setup_of_list(r), r.kernel, r.problem, r.distribution) for r in results
    }
    if repeats := len(results) - len(measurements):
        advice = (
            "and only the last of each counts. To compare runs, keep each in a file of its own."
        )
        blocks.append(
            Paragraph(f"Later rows of the same file repeat {repeats:,} of them, {advice}")
        )
    faults = [r for r in results if r.is_unexpected_fault] + [
        r for r in counts if r.outcome in tables.FAULTS
    ]
    if faulty := list(dict.fromkeys(r.kernel for r in faults)):
        some = joined([[Code(kernel)] for kernel in faulty[:MAX_NAMED]], ", ")
        more = f" and {len(faulty) - MAX_NAMED} more" * (len(faulty) > MAX_NAMED)
        start = [Fault("Wrong or failed"), " on at least one problem: "]
        blocks.append(Paragraph([*start, *some, more, ". The reasons follow the charts."]))
    return blocks


def blocks_of(
    paths: list[Path],
    results: list[Result],
    groups: list[Group],
    counts: list[CountsRow],
    listings: list[Listing],
    view: View,
) -> list[Block]:
    files = file_names(paths)
    names, rows = view.labels or files, results + counts
    blocks = opening(results, counts)
    for group in groups:
        blocks += [heading_of(group, len({r.card for r in results}) > 1), *from_files(group, names)]
        blocks += of_group(group, view)
    for group_of_counts in group_counts(counts):
        blocks += of_counts(*group_of_counts, view)
    for listing in listings:
        blocks += of_listing(listing, names[listing.source])
    if untimed := [row for row in rows if row.outcome != "ok"]:
        blocks += [Heading(2, "Rows with no figure"), tables.without_figures(untimed, names)]
    if results:
        blocks += [Heading(2, "How it was measured"), Paragraph(METHOD)]
        blocks += origins(results, names, files)
    checked = [(row.source, row.checked) for row in counts]
    checked += [(listing.source, row) for listing in listings for row in listing.checked]
    if checked:
        blocks += [Heading(2, "How it was checked"), *origins_of_checks(checked, names)]
    return blocks
