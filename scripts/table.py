"""Reads a CSV by its column names, whether or not a spreadsheet has saved it since."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

MAX_BYTES = 64 << 20
MAX_TITLE_LINES = 50
DELIMITERS = ",;\t|"


class InputError(Exception):
    """A fault in the user's file. The message says where and what."""


@dataclass(frozen=True)
class Record:
    where: str
    cells: dict[str, str]

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def refuse(self, column: str, allowed: str) -> InputError:
        found = self.text(column)[:60]
        return InputError(f'{self.where}: {column} is "{found}", but must be {allowed}')

    def positive(self, column: str, decimal_mark: str) -> float:
        value = self.unsigned(column, decimal_mark)
        if value is not None and 0 < value < math.inf:
            return value
        raise self.refuse(column, f"a positive number, such as 12{decimal_mark}5")

    def unsigned(self, column: str, decimal_mark: str) -> float | None:
        """None if the cell holds anything but a number from 0 up."""
        group = "[ '\u2019" + ("." if decimal_mark == "," else ",") + "]"
        form = rf"([1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d*)(?:[{decimal_mark}](\d*))?(e[-+]?\d+)?"
        if found := re.fullmatch(rf"\+?{form}", self.text(column), re.ASCII | re.IGNORECASE):
            whole, fraction, exponent = found.groups("")
            if whole or fraction:
                return float(f"0{re.sub(group, '', whole)}.{fraction}{exponent}")
        return None


def decimal_mark(figures: Iterable[str]) -> str:
    """The mark that most of these figures, which are under a thousand, have last."""
    marks = [found[0] for figure in figures if (found := re.search(r"[.,](?!.*[.,])", figure))]
    return "," if marks.count(",") > marks.count(".") else "."


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError(f"{path}: a workbook or an archive. Save it as CSV")

    encoding = "utf-8-sig"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in data[:2]:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return text.replace("\ufeff", "").rstrip("\x1a")


def split(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [" ".join(cell.split()) for cell in cells]


def as_names(cells: list[str]) -> list[str]:
    return [cell.lower() for cell in cells]


def find_header(path: Path, lines: list[str], required: set[str]) -> tuple[int, str]:
    """The header's index among the lines, and its delimiter."""
    fewest_missing = required
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in DELIMITERS:
            missing = required - set(as_names(next(split([line], delimiter))[1]))
            if not missing:
                return index, delimiter
            fewest_missing = min(fewest_missing, missing, key=len)
    raise InputError(f"{path}: no column named {', '.join(sorted(fewest_missing))}")


def read_records(path: Path, required: set[str]) -> list[Record]:
    lines = io.StringIO(read_text(path), newline=None).readlines()
    records = []
    try:
        start, delimiter = find_header(path, lines, required)
        names: list[str] = []
        for line, cells in split(lines[start:], delimiter):
            where = f"{path}, line {start + line}"
            if required <= set(as_names(cells)):  # again, where files were joined
                names = as_names(cells)
                if repeated := [name for name in required if names.count(name) > 1]:
                    raise InputError(f"{where}: two columns are named {min(repeated)}")
            elif any(cells[len(names) :]):
                raise InputError(f"{where}: more cells than the header has names")
            elif any(cells) and not cells[0].startswith("#"):
                records.append(Record(where, dict(zip(names, cells, strict=False))))
    except csv.Error as error:
        raise InputError(f"{path}: not a CSV file ({error})") from error
    return records
