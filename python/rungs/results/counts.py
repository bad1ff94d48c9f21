"""The columns of `sgemm-bench counts` that are drawn."""

from typing import NamedTuple

from rungs.results.table import Record

MAX_COUNT = 2**64 - 1


class Counts(NamedTuple):
    """Named as in the CSV. A request or an instruction counts once for each warp."""

    global_load_requests: int
    global_load_sectors: int
    global_store_sectors: int
    shared_load_instructions: int
    shared_load_wavefronts: int
    shared_store_wavefronts: int
    instructions: int

    @property
    def sectors(self) -> int:
        return self.global_load_sectors + self.global_store_sectors

    @property
    def wavefronts(self) -> int:
        return self.shared_load_wavefronts + self.shared_store_wavefronts

    @property
    def loads(self) -> int:
        return self.global_load_requests + self.shared_load_instructions


COUNTS_REQUIRED = {"kernel", "math", "m", "n", "k", "outcome", "command", *Counts._fields}


def has_counts(record: Record) -> bool:
    """By its header, so that a row whose `command` is damaged is told so."""
    return COUNTS_REQUIRED.issubset(record.header)


def read_counts(record: Record) -> Counts:
    return Counts(*(record.integer(column, 0, MAX_COUNT) for column in Counts._fields))
