"""The rows of sgemm-bench's CSV. docs/benchmark.md describes the columns."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from table import InputError, Record, decimal_mark, read_records

REQUIRED = {"gpu", "kernel", "math", "m", "n", "k", "outcome", "tflops", "speedup"}
FIGURES = ("tflops", "speedup", "rms_error")
OUTCOMES = ("ok", "wrong", "failed", "unsupported", "skipped")


class Shape(NamedTuple):
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return str(self.m) if self.m == self.n == self.k else f"{self.m}x{self.n}x{self.k}"


class Speed(NamedTuple):
    tflops: float
    speedup: float


@dataclass(frozen=True)
class Result:
    source: Path
    gpu: str
    is_accuracy: bool  # from that command, and not from the sweep
    conditions: tuple[str, ...]  # whatever else must match for two rows to share a chart
    family: str
    kernel: str
    math: str
    shape: Shape
    outcome: str
    speed: Speed | None  # only a verified kernel has one
    error: float | None  # read only for `accuracy`
    recomputed: float  # the share of outputs; read only for `accuracy`


def read_conditions(record: Record, is_accuracy: bool) -> tuple[str, ...]:
    layout = record.text("layout").lower()
    conditions = [
        {"row": "row-major", "col": "column-major"}.get(layout, layout),
        (record.text("transa") + record.text("transb")).upper(),
    ]
    for column in ("cache",) if is_accuracy else ("input", "cache"):
        if value := record.text(column).lower():
            conditions.append(f"{value} {column}")
    if record.text("load").lower() == "sustained":
        conditions.append("sustained load")
    for column, usual in (("alpha", 1), ("beta", 0), ("pad", 0), ("offset", 0)):
        try:
            number = float(record.text(column).replace(",", ".").replace("\u2212", "-") or usual)
        except ValueError:
            raise record.refuse(column, "a number") from None
        if number != usual:
            conditions.append(f"{column} {number:g}")
    return tuple(filter(None, conditions))


def read_side(record: Record, column: str, mark: str) -> int:
    side = record.positive(column, mark)
    if not side.is_integer() or side >= 1 << 63:
        raise record.refuse(column, "a whole number")
    return int(side)


def read_error(record: Record, mark: str) -> float | None:
    text = record.text("rms_error").lower()
    if text == "inf":
        return math.inf
    error = record.unsigned("rms_error", mark)
    if error is None and text:
        raise record.refuse("rms_error", f"empty, inf or a number such as 2{mark}5e-07")
    return error


def read_recomputed(record: Record, mark: str) -> float:
    share = record.unsigned("recomputed", mark) if record.text("recomputed") else 0
    if share is None or share > 1:
        raise record.refuse("recomputed", "empty or a number from 0 to 1")
    return share


def read_result(record: Record, source: Path, mark: str) -> Result:
    outcome = record.text("outcome").lower()
    if outcome not in OUTCOMES:
        raise record.refuse("outcome", f"one of {', '.join(OUTCOMES)}")
    for column in ("gpu", "kernel", "math"):
        if not record.text(column):
            raise record.refuse(column, "a name")
    speed = None
    if outcome == "ok":
        speed = Speed(record.positive("tflops", mark), record.positive("speedup", mark))
    command = record.text("command").lower()
    if command not in ("", "sweep", "accuracy"):
        raise record.refuse("command", "sweep or accuracy")
    is_accuracy = command == "accuracy"
    if is_accuracy and (missing := {"input", "rms_error"} - record.cells.keys()):
        raise InputError(f"{record.where}: no column named {', '.join(sorted(missing))}")
    return Result(
        source,
        record.text("gpu"),
        is_accuracy,
        read_conditions(record, is_accuracy),
        record.text("input").lower(),
        record.text("kernel"),
        record.text("math"),
        Shape(*(read_side(record, column, mark) for column in "mnk")),
        outcome,
        speed,
        read_error(record, mark) if is_accuracy else None,
        read_recomputed(record, mark) if is_accuracy else 0,
    )


def read_results(path: Path) -> list[Result]:
    # A row that has neither is a note or a total.
    records = [r for r in read_records(path, REQUIRED) if r.text("kernel") or r.text("outcome")]
    if not records:
        raise InputError(f"{path}: a header, but no results")
    mark = decimal_mark(r.text(column) for r in records for column in FIGURES)
    return [read_result(record, path, mark) for record in records]
