"""The rows of sgemm-bench's CSV. docs/benchmark.md describes the columns."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from table import InputError, Record, decimal_mark, read_records

REQUIRED = {"gpu", "kernel", "math", "m", "n", "k", "outcome", "tflops", "speedup"}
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
    conditions: tuple[str, ...]  # whatever else must match for two speeds to be comparable
    kernel: str
    math: str
    shape: Shape
    outcome: str
    speed: Speed | None  # only a verified kernel has one


def read_conditions(record: Record) -> tuple[str, ...]:
    layout = record.text("layout").lower()
    conditions = [
        {"row": "row-major", "col": "column-major"}.get(layout, layout),
        (record.text("transa") + record.text("transb")).upper(),
    ]
    for column in ("input", "cache"):
        if value := record.text(column).lower():
            conditions.append(f"{value} {column}")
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
    return Result(
        source,
        record.text("gpu"),
        read_conditions(record),
        record.text("kernel"),
        record.text("math"),
        Shape(*(read_side(record, column, mark) for column in "mnk")),
        outcome,
        speed,
    )


def read_results(path: Path) -> list[Result]:
    # A row that has neither is a note or a total.
    records = [r for r in read_records(path, REQUIRED) if r.text("kernel") or r.text("outcome")]
    if not records:
        raise InputError(f"{path}: a header, but no results")
    mark = decimal_mark(r.text(column) for r in records for column in ("tflops", "speedup"))
    return [read_result(record, path, mark) for record in records]
