"""Writes a report of sgemm-bench's CSV files: findings, ranked tables and charts.

FILE.html is one page that needs no network. FILE.md is Markdown, with its charts in FILE-charts/.
"""

import argparse
import os
import sys
from pathlib import Path

from rungs import command, selection
from rungs.command import InputError
from rungs.reports import as_html, as_markdown
from rungs.reports.document import MARK, Picture
from rungs.results.groups import group_by_file, group_results
from rungs.results.listings import Listing, read_any

COMMAND = os.environ.get("RUNGS_COMMAND", "report")  # an install names it rungs-report
HTML, MARKDOWN = (".html", ".htm"), (".md", ".markdown")


def check_output(path: Path) -> None:
    if path.suffix.lower() not in HTML + MARKDOWN:
        raise InputError(f"{path}: the name must end in .html or .md, which chooses the format")
    if path.is_file():
        with command.writing(path), path.open("rb") as file:
            start = file.read(200)
        if start and MARK.encode() not in start:
            advice = "Move it away, or name another file with --out"
            raise InputError(f"{path} is not an earlier report, so it is not replaced. {advice}")


def report(arguments: argparse.Namespace) -> None:
    paths, view = list(dict.fromkeys(arguments.files)), selection.view_of(arguments)
    out = arguments.out or paths[0].parent / f"{paths[0].stem}.html"
    check_output(out)
    files = [read_any(path) for path in paths]
    listings = [file for file in files if isinstance(file, Listing)]
    rows = [row for file in files if not isinstance(file, Listing) for row in file]
    results, counts = selection.select(rows, arguments)
    if arguments.overlay:
        groups = group_results(results, True, view.labels, view.size)
    else:
        groups = group_by_file(results, view.labels, view.size)
    # Imported here, so that --help and a bad file do not wait for matplotlib.
    from rungs.reports.sections import blocks_of, title_of

    title, blocks = title_of(results), blocks_of(paths, results, groups, counts, listings, view)
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.suffix.lower() in HTML:
        page = as_html.page(title, blocks)
    else:
        folder = f"{out.stem}-charts"
        page = as_markdown.page(title, blocks, folder)
        for picture in (block for block in blocks if isinstance(block, Picture)):
            path = out.parent / as_markdown.picture_path(folder, picture)
            path.parent.mkdir(exist_ok=True)
            command.write_file(path, picture.render("png"))
    command.write_file(out, page.encode())
    print(f"Wrote {out}")


def main() -> int:
    parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", metavar="FILE", type=Path, help="default: the first CSV, as .html")
    selection.add_flags(parser)
    report(parser.parse_args())
    return 0


if __name__ == "__main__":
    sys.exit(command.run(COMMAND, main))
