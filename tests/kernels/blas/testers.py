"""Finds the reference BLAS testers, writes their input, and judges their output."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from support import ROOT

PROGRAMS = {"SGEMM": "xblat3s", "SGEMV": "xblat2s"}
SUMMARY_FILE = "summary"
STANDARD_THRESHOLD = 16.0


@dataclass(frozen=True)
class Cases:
    """A tester tries every combination. It takes up to 9 sizes, of at most 65."""

    sizes: tuple
    alphas: tuple = (0.0, 1.0, -0.7)
    betas: tuple = (0.0, 1.0, 1.3)
    increments: tuple = (1, 2, -1, -2)
    threshold: float = STANDARD_THRESHOLD


@dataclass(frozen=True)
class Tally:
    calls: int
    error_exits: int
    products: dict  # by the kernel that ran


class Rejected(AssertionError):
    pass


def find_folder():
    """The folder that holds both programs, or None."""
    if named := os.environ.get("RUNGS_BLAS_TESTERS"):
        return Path(named).resolve()
    for folder in [ROOT / ".tools/blas-testers", *Path("/usr/lib").glob("*/blas")]:
        if all((folder / program).exists() for program in PROGRAMS.values()):
            return folder
    return None


def input_for(routine, cases):
    """Routines that it does not name are not tested."""
    lists = [cases.sizes, cases.alphas, cases.betas]
    if routine == "SGEMV":
        bandwidths = (0,)  # required, though only banded routines use them
        lists[1:1] = [bandwidths, cases.increments]
    summary_unit, no_snapshot = 6, -1
    rewind_snapshot, stop_on_failure, test_error_exits = "F", "F", "T"
    lines = [f"'{SUMMARY_FILE}'", summary_unit, "'snapshot'", no_snapshot]
    lines += [rewind_snapshot, stop_on_failure, test_error_exits, cases.threshold]
    for values in lists:
        lines += [len(values), " ".join(map(str, values))]
    return "".join(f"{line}\n" for line in [*lines, f"{routine:6} T"])


def judge(routine, summary, shim_report):
    """The testers exit with 0 whatever they find, and would pass on their own BLAS too."""

    def find(pattern, text, otherwise):
        if match := re.search(pattern, text):
            return match
        raise Rejected(f"{otherwise}\n{summary[-4000:]}{shim_report}")

    find(rf"{routine} +PASSED THE TESTS OF ERROR-EXITS", summary, "the error exits did not pass")
    passed = rf"{routine} +PASSED THE COMPUTATIONAL TESTS \( *([1-9]\d*) CALLS\)"
    calls = int(find(passed, summary, "the computational tests did not pass")[1])
    find("END OF TESTS", summary, "the tester did not finish")
    served = rf"shim served {calls} and refused ([1-9]\d*)"
    error_exits = int(find(served, shim_report, "Rungs did not serve every call")[1])
    find("shim ran", shim_report, "no kernel ran")
    products = {
        name: int(count) for name, count in re.findall(r"shim ran (\S+) (\d+)", shim_report)
    }
    return Tally(calls, error_exits, products)
