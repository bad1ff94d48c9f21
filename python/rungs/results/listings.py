"""Files with no speeds to draw, which a report shows as they are."""

from pathlib import Path
from typing import NamedTuple

from rungs.command import InputError
from rungs.results.checks import Checked, read_checked
from rungs.results.counts import COUNTS_REQUIRED
from rungs.results.rows import REQUIRED, CountsRow, Result, has_outcome, results_among
from rungs.results.table import Record, read_records

VERDICTS = {"file", "verdict", "finding", "command"}  # of `sgemm-bench check --out`
PYTORCH_COLUMNS = ["gpu", "torch_version", "work", "math", "median_ms", "speedup"]
PYTORCH = set(PYTORCH_COLUMNS)  # of scripts/record


class Listing(NamedTuple):
    source: Path
    records: list[Record]

    @property
    def has_verdicts(self) -> bool:
        return VERDICTS.issubset(self.records[0].header)

    @property
    def checked(self) -> list[Checked]:
        return [read_checked(record, "file") for record in self.records if self.has_verdicts]


def is_listed(record: Record) -> bool:
    if VERDICTS.issubset(record.header):
        return bool(record.remark("verdict"))
    return PYTORCH.issubset(record.header) and bool(record.remark("median_ms"))


def read_any(path: Path) -> list[Result | CountsRow] | Listing:
    kinds = (REQUIRED, COUNTS_REQUIRED, VERDICTS, PYTORCH)
    records = read_records(path, kinds, lambda record: has_outcome(record) or is_listed(record))
    if not (listed := list(filter(is_listed, records))):
        return results_among(records, path)
    if len({frozenset(record.header) for record in records}) > 1:
        raise InputError(
            f"{path}: it joins files with different columns. Name each of them instead"
        )
    return Listing(path, listed)
