"""When and how a user's file was checked, from a row of `counts` or of `check --out`."""

import re
from typing import NamedTuple

from rungs.results.table import Record


class Check(NamedTuple):
    """Named as in the CSV. Each is empty if the file does not say."""

    command: str
    gpu: str
    started: str
    rungs_version: str
    runtime_version: str
    flags: str


class Checked(NamedTuple):
    file: str
    defines: str
    by: Check


def as_given(record: Record, column: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking the cell for a formula."""
    return re.sub(r"^'(?=[-=+@])", "", record.remark(column))


def read_checked(record: Record, name_column: str) -> Checked:
    defines = record.remark("defines")
    file = as_given(record, name_column).removesuffix(f" {defines}")
    return Checked(file, defines, Check(*(as_given(record, column) for column in Check._fields)))
