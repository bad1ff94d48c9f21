#!/usr/bin/env python3
"""Draws sgemm-bench's CSV files.

A sweep gives throughput, speedup and the ladder. `accuracy` gives error against k, and speed
against error. Results from different cards, or under different conditions, get separate plots.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from results import Result, read_results
from table import InputError

MAX_GROUPS = 32


def comparable_groups(results: list[Result]) -> Iterator[tuple[str, list[Result]]]:
    """Each group, with an ending for its file names made of what sets it apart."""
    groups = defaultdict(list)
    for r in results:
        groups[("accuracy" if r.is_accuracy else "sweep", r.gpu, *r.conditions)].append(r)
    timed = {key: group for key, group in groups.items() if any(r.speed for r in group)}
    if not timed:
        raise InputError("no row has the outcome ok, so there is no speed to draw")
    if len(timed) > MAX_GROUPS:
        raise InputError(f"{len(timed)} sets of card and conditions; the limit is {MAX_GROUPS}")

    uses: Counter[str] = Counter()
    for key, group in timed.items():
        distinct = " ".join(part for part in key if not all(part in other for other in timed))
        ending = "".join(f"-{word}" for word in re.findall(r"[a-z0-9]+", distinct.lower()))[:80]
        uses[ending] += 1
        yield ending + (f"_{uses[ending]}" if uses[ending] > 1 else ""), group


def plot(files: list[Path], folder: Path) -> None:
    results = [result for path in files for result in read_results(path)]
    # Late, so that --help and a bad file need no matplotlib.
    import accuracy_charts
    import charts

    stem = files[0].stem if len(files) == 1 else "combined"
    for ending, group in comparable_groups(results):
        folder.mkdir(parents=True, exist_ok=True)
        chosen = accuracy_charts.CHARTS if group[0].is_accuracy else charts.CHARTS
        for name, chart in chosen.items():
            path = folder / f"{stem}{ending}-{name}.png"
            chart(group).savefig(path)
            print(f"Drew {path}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("files", metavar="CSV", type=Path, nargs="+")
    parser.add_argument("--out", metavar="FOLDER", type=Path, help="default: the first file's")
    arguments = parser.parse_args()
    try:
        plot(arguments.files, arguments.out or arguments.files[0].parent)
    except InputError as error:
        print(f"plot: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"plot: cannot write {error.filename}: {error.strerror}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        print(f"plot: {error.name} is missing. scripts/plot fetches it", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
