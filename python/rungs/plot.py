"""Draws sgemm-bench's CSV files.

A sweep gives throughput, speedup, the ladder, and a leaderboard of your own kernels. A list of
shapes gives every shape's speedup, a roofline, and with --size, bars at that shape. `accuracy`
gives error against k, and speed against error. `counts` gives each kernel's memory accesses and
instructions. Results from different cards, from different code, or under different conditions, get
separate plots without --overlay.
"""

import argparse
import os
import sys
from pathlib import Path

from rungs import command, selection
from rungs.command import InputError
from rungs.results.groups import group_counts, group_results
from rungs.results.rows import read_results

COMMAND = os.environ.get("RUNGS_COMMAND", "plot")  # an install names it rungs-plot


def plot(arguments: argparse.Namespace) -> None:
    files, view = arguments.files, selection.view_of(arguments)
    rows = [row for path in files for row in read_results(path)]
    results, counts = selection.select(rows, arguments)
    groups = group_results(results, arguments.overlay, view.labels, view.size)
    counted = group_counts(counts)
    if not (groups or counted):
        missing = "is no speed" if results else "are no counts"
        raise InputError(f"no row has the outcome ok, so there {missing} to draw")
    # Imported here, so that --help and a bad file do not wait for matplotlib.
    from rungs.plots.charts import charts_of, charts_of_counts

    stem = files[0].stem if len(files) == 1 else "combined"
    folder = arguments.out or files[0].parent
    folder.mkdir(parents=True, exist_ok=True)
    charts = [chart for group in groups for chart in charts_of(group, view)]
    charts += [chart for group in counted for chart in charts_of_counts(*group, view)]
    for chart in charts:
        path = folder / f"{stem}{chart.ending}.{arguments.format}"
        command.write_file(path, chart.render(arguments.format))
        print(f"Drew {path}")


def main() -> int:
    parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", metavar="FOLDER", type=Path, help="default: the first file's")
    parser.add_argument("--format", type=str.lower, choices=("png", "svg"), default="png")
    selection.add_flags(parser)
    plot(parser.parse_args())
    return 0


if __name__ == "__main__":
    sys.exit(command.run(COMMAND, main))
