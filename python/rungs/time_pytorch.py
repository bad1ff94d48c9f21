"""Times unmodified PyTorch programs on cuBLAS and under `rungs run`, and writes a CSV.

An earlier file is replaced only if it is such a CSV, and only once the new one is whole.

Exit status: 0 done, 1 a run failed or was wrong, and nothing was written, 2 bad arguments or
output.
"""

import argparse
import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from rungs import command
from rungs.command import InputError, replace_file, writing
from rungs.results.table import read_text
from rungs.run import DROP_IN

MODULE = [sys.executable, str(Path(__file__).parents[1])]
PROGRAMS = [*MODULE, "rungs.programs"]
FLAGS = {"default": [], "fast": ["--fast"]}
# Whatever could change either run's arithmetic or speed.
IGNORED = re.compile(r"LD_PRELOAD|RUNGS_(?!BUILD)|CUBLAS|.*TF32|DISABLE_ADDMM")
MAX_ERROR_RATIO = 1.5  # to cuBLAS's. The programs' other steps add errors that vary by chance
MAX_LOSS_ERROR = 2**-20  # relative to the first loss: about ten roundings
COMPARED_LOSSES = "training, early"  # later, training has amplified the differences in rounding
IDENTIFYING_COLUMNS = {"gpu", "torch_version", "work", "median_ms"}

Figures = dict[str, Any]


def run(math: str = "cublas") -> Figures:
    environment = {name: value for name, value in os.environ.items() if not IGNORED.match(name)}
    prefix = [*MODULE, "rungs", "run", "--report", *FLAGS[math], "--"] if math in FLAGS else []
    done = subprocess.run([*prefix, *PROGRAMS], env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stderr}the programs failed. They need PyTorch and a GPU")
    passed = re.findall(r"% +passed: (.*)", done.stderr)
    if prefix and (set(passed) - {"a matrix is not FP32"} or "%  taken" not in done.stderr):
        sys.exit(f"{done.stderr}the drop-in did not take every call of FP32")
    figures: Figures = json.loads(done.stdout)
    return figures


def loss_difference(work: Figures, baseline: Figures) -> float:
    differences = [abs(x - y) for x, y in zip(work["losses"], baseline["losses"], strict=True)]
    return float("nan") if any(d != d for d in differences) else float(max(differences))


def check(math: str, works: Figures, baselines: list[Figures]) -> None:
    for name, work in works.items():
        usual = max(baseline[name]["error"] for baseline in baselines)
        if not work["error"] <= MAX_ERROR_RATIO * usual:
            sys.exit(f"{name}: with {math} math the error is {work['error']:.1e}, not {usual:.1e}")
    expected = baselines[0][COMPARED_LOSSES]
    errors = [work.get("loss_error", 0) for work in works.values()]
    errors.append(loss_difference(works[COMPARED_LOSSES], expected))
    if not all(error <= MAX_LOSS_ERROR * expected["losses"][0] for error in errors):
        sys.exit(f"with {math} math the losses are off by more than rounding: {errors}")


def make_row(name: str, math: str, run: Figures, first: Figures, best_ms: float) -> dict[str, str]:
    work = run["works"][name]
    ms = best_ms if math == "cublas" else work["ms"]
    row = {
        "gpu": run["gpu"],
        "torch_version": run["torch_version"],
        "work": name,
        "math": math,
        "median_ms": f"{ms:.4f}",
        "speedup": f"{best_ms / ms:.3f}",
        "relative_error": f"{work['error']:.2e}",
    }
    if "losses" not in work:
        return row
    return row | {
        "first_loss": f"{work['losses'][0]:.7g}",
        "last_loss": f"{work['losses'][-1]:.7g}",
        "loss_difference": f"{loss_difference(work, first['works'][name]):.1e}",
        "loss_error": f"{work['loss_error']:.1e}",
    }


def measure() -> list[dict[str, str]]:
    """cuBLAS runs first and last, and the better time counts. Losses are compared with the first
    run's, so cuBLAS's own row shows how far it differs from itself."""
    first = run()
    runs = {math: run(math) for math in FLAGS}
    last = run()
    baselines = [first["works"], last["works"]]
    for math, figures in runs.items():
        check(math, figures["works"], baselines)
    return [
        make_row(name, math, figures, first, min(works[name]["ms"] for works in baselines))
        for name in first["works"]
        for math, figures in ({"cublas": last} | runs).items()
    ]


def is_stream(path: Path) -> bool:
    """Such as a pipe, or /dev/stdout, behind which may be a log that the shell opened."""
    is_descriptor = path.match("/dev/std*") or path.match("/dev/fd/*")
    return is_descriptor or path.is_fifo() or path.is_char_device()


def is_empty_or_ours(path: Path) -> bool:
    try:
        lines = read_text(path).lower().strip().splitlines()
    except InputError:
        return False
    return not lines or set(re.findall(r"\w+", lines[0])) >= IDENTIFYING_COLUMNS


def check_replaceable(path: Path) -> None:
    if path.is_block_device():
        raise InputError(f"{path} is a disk")
    if is_stream(path):
        return
    tempfile.TemporaryFile(dir=path.resolve().parent).close()
    if not path.exists():
        return
    path.open("r+b").close()
    if not is_empty_or_ours(path):
        raise InputError(f"{path} is not a CSV of this script's, so it is kept. Give another name")


def save(rows: list[dict[str, str]], path: Path) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, {name: "" for row in rows for name in row}, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    if is_stream(path):
        with path.open("a") as stream:
            stream.write(table.getvalue())
    else:
        replace_file(path.resolve(), table.getvalue().encode())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the CSV file to write")
    arguments = parser.parse_args()
    if not DROP_IN.is_file():
        parser.error(f"there is no {DROP_IN}")
    if not arguments.out.parent.is_dir():
        parser.error(f"there is no folder {arguments.out.parent}")

    with writing(arguments.out):
        check_replaceable(arguments.out)
    rows = measure()
    try:
        for r in rows:
            print(f"{r['work']:28}{r['math']:8}{r['median_ms']:>10} ms{r['speedup']:>8}x")
    finally:  # if printing fails, the file still gets the figures
        with writing(arguments.out):
            save(rows, arguments.out)
    return 0


if __name__ == "__main__":
    sys.exit(command.run("time_pytorch", main))
