"""The rows of sgemm-bench's CSV. docs/benchmark.md describes the columns."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rungs.command import InputError
from rungs.results.checks import Checked, read_checked
from rungs.results.counts import COUNTS_REQUIRED, Counts, has_counts, read_counts
from rungs.results.names import CUBLAS_KERNELS
from rungs.results.table import MAX_MAGNITUDE, Record, decimal_mark, read_records

REQUIRED = {"gpu", "kernel", "math", "m", "n", "k", "outcome", "tflops", "speedup"}
FIGURES = ("tflops", "speedup", "rms_error")
OUTCOMES = ("ok", "wrong", "failed", "unsupported", "skipped")
EPILOGUES = ("none", "default", "relu", "gelu", "bias", "relu-bias", "gelu-bias")
ROUTINES = ("sgemm", "batched", "sgemv")
# The largest values that the benchmark can write.
MAX_DIMENSION, MAX_BATCH, MAX_INCREMENT, MAX_CALLS = 2 * 10**9, 10**8, 10**6, 10**18


class Shape(NamedTuple):
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return str(self.m) if self.m == self.n == self.k else f"{self.m}x{self.n}x{self.k}"


class CallOptions(NamedTuple):
    """Everything about a call except its dimensions."""

    routine: str
    layout: str
    transposes: str
    batch: int
    incx: int
    incy: int
    epilogue: str = "none"

    @property
    def extras(self) -> list[str]:
        """Labels for whatever differs from a plain SGEMM."""
        epilogue = [f"{self.epilogue} epilogue"] * (self.epilogue != "none")
        if self.routine == "batched":
            return [f"batch of {self.batch}", *epilogue]
        increments = (("incx", self.incx), ("incy", self.incy))
        steps = [f"{name} {step}" for name, step in increments if step != 1]
        return ["sgemv"] * (self.routine == "sgemv") + steps + epilogue

    @property
    def conditions(self) -> tuple[str, ...]:
        layout = {"row": "row-major", "col": "column-major"}.get(self.layout, self.layout)
        return tuple(filter(None, [layout, self.transposes, *self.extras]))


class Problem(NamedTuple):
    shape: Shape
    options: CallOptions

    def __str__(self) -> str:
        words = ["x".join(map(str, self.shape)), self.options.layout, self.options.transposes]
        return ", ".join([" ".join(filter(None, words)), *self.options.extras])

    @property
    def flops(self) -> int:
        return 2 * math.prod(self.shape) * self.options.batch

    @property
    def is_square(self) -> bool:
        m, n, k = self.shape
        return m == k and (m == n or self.options.routine == "sgemv")


class Speed(NamedTuple):
    tflops: float
    speedup: float
    # Each is an interquartile range over a median, or 0 if the file does not say.
    spread: float = 0  # of the kernel's time
    noise: float = 0  # of the speedup, so with cuBLAS's spread too


class Peaks(NamedTuple):
    tflops: float  # of FP32
    gbs: float


class Origin(NamedTuple):
    """When, and with what, a row was measured. Each is empty if the file does not say."""

    started: str
    rungs_version: str
    runtime_version: str
    driver_version: str
    cublas_version: str
    tuning: str


@dataclass(frozen=True)
class Result:
    source: Path
    gpu: str
    older_code: str  # such as sm_80, or empty if the code was the card's own
    is_accuracy: bool  # written by `sgemm-bench accuracy`, and not by a sweep
    settings: tuple[str, ...]  # whatever else must match for two rows to share a chart
    distribution: str
    kernel: str
    chosen: str  # the kernel that ran, which `auto` picks
    math: str
    problem: Problem
    reads_c: bool
    calls: int  # the problem's weight in the total time
    outcome: str
    speed: Speed | None  # only a verified kernel has one
    peaks: Peaks | None
    error: float | None
    recomputed: float  # the share of outputs; read only for `accuracy`
    limits: str  # of a user's kernel that is right only on some problems
    detail: str
    origin: Origin
    flags: tuple[tuple[str, str], ...]  # the benchmark's that are not its defaults, with values
    gpu_limits: str
    defines: str
    # groups.py sets these.
    run: str = ""  # a name that tells it from the other runs on its chart
    kernel_is_faulty: bool = False  # in any row of its file, even one on another chart

    @property
    def card(self) -> str:
        """As bench/gpu/label.c names it, such as "sm_80 code on an H100"."""
        if not self.older_code:
            return self.gpu
        model = self.gpu.removeprefix("NVIDIA ")
        # H100 and RTX are read letter by letter, and Tesla as a word.
        article = "an" if re.match("[AEIOU][a-z]|[AEFHILMNORSX](?![a-z])", model) else "a"
        return f"{self.older_code} code on {article} {model}"

    @property
    def is_fault(self) -> bool:
        return self.outcome in ("wrong", "failed")

    @property
    def is_unexpected_fault(self) -> bool:
        """As in the benchmark, cuBLAS may be wrong on an input that `accuracy` chose."""
        if self.outcome == "wrong" and self.is_accuracy and self.kernel in CUBLAS_KERNELS:
            return not (self.detail or "chosen input").lower().startswith("chosen input")
        return self.is_fault

    @property
    def shape(self) -> Shape:
        return self.problem.shape

    @property
    def conditions(self) -> tuple[str, ...]:
        """What the rows of a chart by size must share."""
        return (*self.problem.options.conditions, *self.settings)

    @property
    def intensity(self) -> float:
        """Flops per byte, if each element crosses the memory bus only once."""
        m, n, k = self.shape
        return 2 * m * n * k / (4 * (m * k + k * n + m * n * (1 + self.reads_c)))


class CountsRow(NamedTuple):
    source: Path
    kernel: str
    math: str
    shape: Shape
    outcome: str
    counts: Counts | None  # only a verified kernel has them
    limits: str
    detail: str
    checked: Checked


def read_number(record: Record, column: str, default: float) -> float:
    try:
        return float(record.text(column).replace(",", ".").replace("\u2212", "-") or default)
    except ValueError:
        raise record.refuse(column, "a number") from None


def read_changed_numbers(record: Record) -> dict[str, float]:
    """The numeric settings that are not the benchmark's defaults, by column."""
    scalars = {"alpha": 1, "beta": 0}
    found = {column: read_number(record, column, default) for column, default in scalars.items()}
    for column in ("pad", "offset", "held_sms"):
        found[column] = record.integer(column, 0, MAX_DIMENSION, default=0)
    return {column: number for column, number in found.items() if number != scalars.get(column, 0)}


def written(number: float, digits: int) -> str:
    return str(number) if isinstance(number, int) else f"{number:.{digits}g}"


def read_settings(
    record: Record, is_accuracy: bool, numbers: dict[str, float], gpu_limits: str
) -> tuple[str, ...]:
    settings = []
    for column in ("cache",) if is_accuracy else ("input", "cache"):
        if value := record.text(column).lower():
            settings.append(f"{value} {column}")
    if record.text("load").lower() == "sustained":
        settings.append("sustained load")
    for column, number in numbers.items():
        if column == "held_sms":
            settings.append(f"{number} SM{'s' if number > 1 else ''} held")
        else:
            settings.append(f"{column} {written(number, 6)}")
    if gpu_limits:
        settings.append(f"limited to {gpu_limits.replace(',', ' ')}")
    return tuple(settings)


def read_flags(record: Record, numbers: dict[str, float]) -> tuple[tuple[str, str], ...]:
    is_sustained = record.text("load").lower() == "sustained"  # which implies a warm cache
    flags = [("--load", "sustained")] * is_sustained
    flags += [("--cache", "warm")] * (record.text("cache").lower() == "warm" and not is_sustained)
    for column, number in numbers.items():
        flags.append(("--hold-sms" if column == "held_sms" else f"--{column}", written(number, 9)))
    with suppress(InputError):  # no figure depends on it
        seed = record.integer("seed", 0, 2**32, default=1)
        flags += [("--seed", str(seed))] * (seed != 1)
    return tuple(flags)


def read_architecture(record: Record, column: str) -> int | None:
    if not (text := record.text(column).lower()):
        return None
    if not re.fullmatch("sm_[0-9]{2,4}", text):
        raise record.refuse(column, "empty or an architecture such as sm_80")
    return int(text.removeprefix("sm_"))


def read_older_code(record: Record) -> str:
    """A file that does not say is taken to be of the card's own code."""
    code, own = (read_architecture(record, column) for column in ("code", "gpu_arch"))
    return f"sm_{code}" if code and own and code < own else ""


def read_increment(record: Record, column: str) -> int:
    if increment := record.integer(column, -MAX_INCREMENT, MAX_INCREMENT, default=1):
        return increment
    raise record.refuse(column, "a whole number other than 0")


def read_call_options(record: Record) -> CallOptions:
    batch = record.integer("batch", 1, MAX_BATCH, default=1)
    routine = record.text("routine").lower() or ("batched" if batch > 1 else "sgemm")
    if routine not in ROUTINES:
        raise record.refuse("routine", f"one of {', '.join(ROUTINES)}")
    if batch > 1 and routine != "batched":
        raise record.refuse("batch", f"1 for {routine}")
    transposes = record.text("transa") + record.text("transb") * (routine != "sgemv")
    incx, incy = (read_increment(record, column) for column in ("incx", "incy"))
    epilogue = record.text("epilogue").lower() or "none"
    if epilogue not in EPILOGUES:
        raise record.refuse("epilogue", f"one of {', '.join(EPILOGUES)}")
    return CallOptions(
        routine, record.text("layout").lower(), transposes.upper(), batch, incx, incy, epilogue
    )


def read_peaks(record: Record, mark: str) -> Peaks | None:
    """None if they are 0, as for a card that does not report its clocks."""
    rates = []
    for column in ("peak_tflops", "peak_gbs"):
        rate = record.non_negative(column, mark) if record.text(column) else 0
        if rate is None:
            raise record.refuse(column, f"empty or a number such as 66{mark}9")
        rates.append(rate and record.positive(column, mark))
    return Peaks(*rates) if all(rates) else None


def read_error(record: Record, mark: str) -> float | None:
    text = record.text("rms_error").lower()
    if text == "inf":
        return math.inf
    error = record.non_negative("rms_error", mark)
    if error is None and text:
        raise record.refuse("rms_error", f"empty, inf or a number such as 2{mark}5e-07")
    return error


def read_side_figure(record: Record, column: str, mark: str) -> float | None:
    """One that is only shown beside the speed, so a damaged cell need not stop the drawing."""
    value = None if column in record.faults else record.non_negative(column, mark)
    return value if value is not None and value <= MAX_MAGNITUDE else None


def read_speed(record: Record, mark: str) -> Speed:
    tflops, speedup = (record.positive(column, mark) for column in ("tflops", "speedup"))
    own, of_cublas = (read_side_figure(record, c, mark) or 0 for c in ("spread", "cublas_spread"))
    return Speed(tflops, speedup, own, math.hypot(own, of_cublas))


def read_recomputed(record: Record, mark: str) -> float:
    share = record.non_negative("recomputed", mark) if record.text("recomputed") else 0
    if share is None or share > 1:
        raise record.refuse("recomputed", "empty or a number from 0 to 1")
    return share


def read_shape(record: Record) -> Shape:
    return Shape(*(record.integer(column, 1, MAX_DIMENSION) for column in "mnk"))


def read_outcome(record: Record, names: tuple[str, ...]) -> str:
    """Also checks that the row is whole, and that the columns in `names` are not empty."""
    if record.ends_before("command"):  # it follows the figures, and is never empty
        raise InputError(f"{record.where}: the row is cut short")
    outcome = record.text("outcome").lower()
    if outcome not in OUTCOMES:
        raise record.refuse("outcome", f"one of {', '.join(OUTCOMES)}")
    for column in names:
        if not record.text(column):
            raise record.refuse(column, "a name")
    return outcome


def read_counts_row(record: Record, source: Path) -> CountsRow:
    outcome = read_outcome(record, ("kernel", "math"))
    if record.text("command").lower() != "counts":
        raise record.refuse("command", "counts")
    counts = read_counts(record) if outcome == "ok" else None
    kernel, math_class, limits = map(record.text, ("kernel", "math", "limits"))
    shape, detail = read_shape(record), record.remark("detail")
    checked = read_checked(record, "kernel")
    return CountsRow(source, kernel, math_class, shape, outcome, counts, limits, detail, checked)


def read_result(record: Record, source: Path, mark: str) -> Result:
    outcome = read_outcome(record, ("gpu", "kernel", "math"))
    speed = read_speed(record, mark) if outcome == "ok" else None
    command = record.text("command").lower()
    if command not in ("", "sweep", "accuracy"):
        raise record.refuse("command", "sweep or accuracy")
    is_accuracy = command == "accuracy"
    if is_accuracy and (missing := {"input", "rms_error"} - record.cells.keys()):
        raise InputError(f"{record.where}: no column named {', '.join(sorted(missing))}")
    shape, numbers = read_shape(record), read_changed_numbers(record)
    gpu_limits = ",".join(sorted(record.text("gpu_limits").split(",")))
    return Result(
        source,
        record.text("gpu"),
        read_older_code(record),
        is_accuracy,
        read_settings(record, is_accuracy, numbers, gpu_limits),
        record.text("input").lower(),
        record.text("kernel"),
        record.text("chosen") or record.text("kernel"),
        record.text("math"),
        Problem(shape, read_call_options(record)),
        "beta" in numbers,
        record.integer("calls", 1, MAX_CALLS, default=1),
        outcome,
        speed,
        read_peaks(record, mark),
        read_error(record, mark) if is_accuracy else read_side_figure(record, "rms_error", mark),
        read_recomputed(record, mark) if is_accuracy else 0,
        record.text("limits"),
        record.remark("detail"),
        Origin(*map(record.remark, Origin._fields)),
        read_flags(record, numbers),
        gpu_limits,
        record.remark("defines"),
    )


def has_outcome(record: Record) -> bool:
    return record.cells.get("outcome", "").lower() in OUTCOMES


def rows_among(records: list[Record], path: Path) -> tuple[list[Record], str]:
    """The records that are results or counts, and their decimal mark."""
    # A row with no kernel and no outcome is a note or a total.
    records = [r for r in records if r.text("kernel") or r.text("outcome")]
    if not records:
        raise InputError(f"{path}: a header, but no results")
    return records, decimal_mark(r.text(column) for r in records for column in FIGURES)


def results_among(records: list[Record], path: Path) -> list[Result | CountsRow]:
    rows, mark = rows_among(records, path)
    return [
        read_counts_row(record, path) if has_counts(record) else read_result(record, path, mark)
        for record in rows
    ]


def read_rows(path: Path, required: set[str]) -> tuple[list[Record], str]:
    return rows_among(read_records(path, (required, COUNTS_REQUIRED), has_outcome), path)


def read_results(path: Path) -> list[Result | CountsRow]:
    return results_among(read_records(path, (REQUIRED, COUNTS_REQUIRED), has_outcome), path)
