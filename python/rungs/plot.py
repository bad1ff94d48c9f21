"""Draws sgemm-bench's CSV files.

A sweep gives throughput, speedup and the ladder. A list of shapes gives every shape's speedup, and
a roofline. `accuracy` gives error against k, and speed against error. `counts` gives each kernel's
memory accesses and instructions. Results from different cards, from different code, or under
different conditions, get separate plots.
"""

import argparse
import io
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from rungs import command
from rungs.command import InputError
from rungs.results.rows import CountsRow, Result, read_results

COMMAND = os.environ.get("RUNGS_COMMAND", "plot")  # an install names it rungs-plot
MAX_GROUPS = 32
MAX_OPTION_SETS, MAX_SIZES = 8, 20  # with more, a run is too large to draw size by size

Key = tuple[str, ...]  # what a group's rows share
Groups = dict[Key, list[Result]]
Row = TypeVar("Row", Result, CountsRow)


def timed_groups(results: list[Result], shared: Callable[[Result], Key]) -> Groups:
    groups = defaultdict(list)
    for r in results:
        groups[("accuracy" if r.is_accuracy else "sweep", r.card, *shared(r))].append(r)
    return {key: group for key, group in groups.items() if any(r.speed for r in group)}


def is_square_sweep(results: list[Result]) -> bool:
    return all(r.problem.is_square and r.problem.options.routine == "sgemm" for r in results)


def is_small_grid(results: list[Result]) -> bool:
    """Whether the same few sizes, or the same squares, ran with each of a few sets of options."""
    problems = {r.problem for r in results}
    shapes, options = {p.shape for p in problems}, {p.options for p in problems}
    if len(options) > MAX_OPTION_SETS or len(problems) < len(shapes) * len(options):
        return False
    return len(shapes) <= MAX_SIZES or all(p.is_square for p in problems)


def split_by_chart(results: list[Result]) -> tuple[Groups, Groups]:
    """The groups to draw size by size, and those to draw as a list. A row may be in both."""
    by_size, as_list = [], {}
    for key, run in timed_groups(results, lambda r: r.settings).items():
        if run[0].is_accuracy or is_square_sweep(run):
            by_size += run
        else:
            as_list[key] = run
            by_size += run if is_small_grid(run) else []
    groups = timed_groups(by_size, lambda r: r.conditions)
    if (count := max(len(groups), len(as_list))) > MAX_GROUPS:
        raise InputError(f"{count} sets of card and conditions; the limit is {MAX_GROUPS}")
    return groups, as_list


def split_by_shape(rows: list[CountsRow]) -> dict[Key, list[CountsRow]]:
    groups: dict[Key, list[CountsRow]] = defaultdict(list)
    for row in rows:
        groups[(str(row.shape),)].append(row)
    if len(groups) > MAX_GROUPS:
        raise InputError(f"counts at {len(groups)} sizes; the limit is {MAX_GROUPS}")
    return {key: group for key, group in groups.items() if any(row.counts for row in group)}


def with_suffixes(groups: dict[Key, list[Row]]) -> Iterator[tuple[str, list[Row]]]:
    """Each group, with a suffix for its file names that tells it from the others."""
    uses: Counter[str] = Counter()
    for key, group in groups.items():
        distinct = " ".join(part for part in key if not all(part in other for other in groups))
        suffix = "".join(f"-{word}" for word in re.findall(r"[a-z0-9]+", distinct.lower()))[:80]
        uses[suffix] += 1
        yield suffix + (f"_{uses[suffix]}" if uses[suffix] > 1 else ""), group


def plot(files: list[Path], folder: Path) -> None:
    rows = [row for path in files for row in read_results(path)]
    results = [row for row in rows if isinstance(row, Result)]
    by_size, as_list = split_by_chart(results)
    counted = split_by_shape([row for row in rows if isinstance(row, CountsRow)])
    if not (by_size or as_list or counted):
        missing = "is no speed" if results else "are no counts"
        raise InputError(f"no row has the outcome ok, so there {missing} to draw")
    # Imported here, so that --help and a bad file do not wait for matplotlib.
    from matplotlib.figure import Figure

    from rungs.plots import accuracy, counts, shapes, sweep

    drawings = [(suffix, group, shapes.CHARTS) for suffix, group in with_suffixes(as_list)]
    for suffix, group in with_suffixes(by_size):
        chosen = accuracy.CHARTS if group[0].is_accuracy else sweep.charts_for(group)
        drawings.append((suffix, group, chosen))

    stem = files[0].stem if len(files) == 1 else "combined"
    folder.mkdir(parents=True, exist_ok=True)

    def save(figure: Figure, ending: str) -> None:
        path = folder / f"{stem}{ending}.png"
        image = io.BytesIO()
        figure.savefig(image, format="png")
        command.write_file(path, image.getvalue())
        print(f"Drew {path}")

    for suffix, group, chosen in drawings:
        for name, chart in chosen.items():
            save(chart(group), f"{suffix}-{name}")
    for suffix, kernels in with_suffixes(counted):
        save(counts.by_kernel(kernels), f"{suffix}-counts")


def main() -> int:
    parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__, allow_abbrev=False)
    parser.add_argument("files", metavar="CSV", type=Path, nargs="+")
    parser.add_argument("--out", metavar="FOLDER", type=Path, help="default: the first file's")
    arguments = parser.parse_args()
    plot(arguments.files, arguments.out or arguments.files[0].parent)
    return 0


if __name__ == "__main__":
    sys.exit(command.run(COMMAND, main))
