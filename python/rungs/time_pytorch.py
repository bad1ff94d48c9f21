"""Times an unmodified PyTorch program on cuBLAS and under the drop-in, and writes a CSV.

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

WORKLOAD = Path(__file__).with_name("pytorch_workload.py")
TIMINGS = {"burst": "a @ b", "sustained": "a @ b, sustained", "training": "MLP step"}
# Whatever could change either run's arithmetic or speed.
IGNORED = re.compile(r"LD_PRELOAD|RUNGS_|CUBLAS|.*TF32|DISABLE_ADDMM")
WITHOUT_LT = {"DISABLE_ADDMM_CUDA_LT": "1"}  # or linear layers would go to cuBLASLt
MAX_ERROR = 4 * 4096**0.5 * 2**-24  # as in the benchmark's RMS check; TF32 has 20 times this
MAX_LOSS_ERROR = 2**-20  # at any step, relative to the first loss: about ten roundings
IDENTIFYING_COLUMNS = {"gpu", "torch_version", "work", "median_ms"}

Figures = dict[str, Any]


def run(settings: dict[str, str]) -> Figures:
    environment = {name: value for name, value in os.environ.items() if not IGNORED.match(name)}
    done = subprocess.run(
        [sys.executable, WORKLOAD], env=environment | settings, capture_output=True, text=True
    )
    if done.returncode != 0:
        sys.exit(f"{done.stderr}{WORKLOAD.name} failed. It needs PyTorch and a GPU")
    if "LD_PRELOAD" in settings and not re.search(
        r"rungs: took [1-9]\d* calls, and passed 0 ", done.stderr
    ):
        sys.exit(f"{done.stderr}the drop-in did not take every call")
    figures: Figures = json.loads(done.stdout)
    if not figures["error"] <= MAX_ERROR:
        sys.exit(f"a @ b has a relative error of {figures['error']:.1e}, which is not FP32's")
    return figures


def run_with(drop_in: Path, math: str, baseline: Figures) -> Figures:
    folders = [str(drop_in.parent), os.environ.get("LD_LIBRARY_PATH")]
    figures = run(
        {
            "LD_PRELOAD": drop_in.name,  # which cannot hold a path with spaces
            "LD_LIBRARY_PATH": ":".join(filter(None, folders)),
            "RUNGS_MATH": math,
            "RUNGS_REPORT": "1",
        }
        | WITHOUT_LT
    )
    pairs = zip(figures["losses"], baseline["losses"], strict=True)
    differences = [abs(loss - expected) for loss, expected in pairs]
    if not all(d <= MAX_LOSS_ERROR * baseline["losses"][0] for d in differences):
        sys.exit(f"with {math} math the losses are {figures['losses']}, not {baseline['losses']}")
    return figures | {"loss_difference": max(differences)}


def make_row(timing: str, math: str, figures: Figures, baseline: Figures) -> dict[str, str]:
    row = {
        "gpu": figures["gpu"],
        "torch_version": figures["torch_version"],
        "work": TIMINGS[timing],
        "math": math,
        "median_ms": f"{figures[timing]:.4f}",
        "speedup": f"{baseline[timing] / figures[timing]:.3f}",
    }
    if timing != "training":
        return row | {"relative_error": f"{figures['error']:.2e}"}
    return row | {
        "first_loss": f"{figures['losses'][0]:.7g}",
        "last_loss": f"{figures['losses'][-1]:.7g}",
        "loss_difference": f"{figures.get('loss_difference', 0):.1e}",
    }


def measure(drop_in: Path) -> list[dict[str, str]]:
    """cuBLAS runs first with cuBLASLt and last without, and the better time counts."""
    first = run({})
    runs = {math: run_with(drop_in, math, first) for math in ["default", "fast"]}
    last = run(WITHOUT_LT)
    baseline = first | {timing: min(first[timing], last[timing]) for timing in TIMINGS}
    return [
        make_row(timing, math, figures, baseline)
        for timing in TIMINGS
        for math, figures in ({"cublas": baseline} | runs).items()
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
    writer = csv.DictWriter(table, rows[0] | rows[-1], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    if is_stream(path):
        with path.open("a") as stream:
            stream.write(table.getvalue())
    else:
        replace_file(path.resolve(), table.getvalue().encode())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drop_in", type=Path, help="the path of librungs_cublas.so")
    parser.add_argument("out", type=Path, help="the CSV file to write")
    arguments = parser.parse_args()
    if not arguments.drop_in.is_file():
        parser.error(f"there is no {arguments.drop_in}")
    if not arguments.out.parent.is_dir():
        parser.error(f"there is no folder {arguments.out.parent}")

    with writing(arguments.out):
        check_replaceable(arguments.out)
    rows = measure(arguments.drop_in.resolve())
    try:
        for r in rows:
            print(f"{r['work']:18}{r['math']:8}{r['median_ms']:>10} ms{r['speedup']:>8}x")
    finally:  # if printing fails, the file still gets the figures
        with writing(arguments.out):
            save(rows, arguments.out)
    return 0


if __name__ == "__main__":
    sys.exit(command.run("time_pytorch", main))
