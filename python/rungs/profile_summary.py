"""Picks a few figures out of `ncu --csv --page raw --print-units base`, read from stdin."""

import csv
import math
import re
import sys
from collections.abc import Iterable

METRICS = {
    "nanoseconds": "gpu__time_duration.sum",
    "fma": "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "hertz": "sm__cycles_elapsed.avg.per_second",
    "tensor": "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "issue": "sm__inst_issued.avg.pct_of_peak_sustained_elapsed",
    "l1": "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
    "l2": "lts__throughput.avg.pct_of_peak_sustained_elapsed",
    "dram": "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
    "occupancy": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "registers": "launch__registers_per_thread",
    "instructions": "smsp__inst_executed.sum",
    "global_loads": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "shared_loads": "smsp__inst_executed_op_shared_ld.sum",
    "conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    "wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
}

STALL = re.compile(r"smsp__average_warps_issue_stalled_(\w+)_per_issue_active\.ratio")
STALL_MEANINGS = {
    "barrier": "waiting for the rest of the block, or for a wgmma",
    "dispatch_stall": "waiting to dispatch, as when operands share a register bank",
    "lg_throttle": "the queue for global memory is full",
    "long_scoreboard": "waiting for global memory, or at an mbarrier",
    "math_pipe_throttle": "the arithmetic unit is busy",
    "mio_throttle": "the queue for shared memory is full",
    "no_instruction": "waiting for the instruction cache",
    "not_selected": "ready, but another warp went first",
    "short_scoreboard": "waiting for shared memory",
    "wait": "waiting for the previous instruction's result",
}

Launch = dict[str, str]


def read_launches(lines: Iterable[str]) -> list[Launch]:
    rows = csv.DictReader(line for line in lines if not line.startswith("=="))
    return [row for row in rows if row.get("Kernel Name")]  # the row of units has none


def number(text: str) -> float:
    """NaN for a counter that this GPU lacks."""
    try:
        return float(text.replace(",", ""))
    except ValueError:
        return math.nan


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def top_stall(launch: Launch) -> str:
    stalls = {m[1]: number(text) for name, text in launch.items() if (m := STALL.fullmatch(name))}
    stalls = {name: warps for name, warps in stalls.items() if name != "selected" and warps > 0}
    if not stalls:
        return "n/a"
    top = max(stalls, key=lambda name: stalls[name])
    meaning = f": {STALL_MEANINGS[top]}" if top in STALL_MEANINGS else ""
    return f"{top}, {stalls[top] / sum(stalls.values()):.0%} of stalls{meaning}"


def summarise(launch: Launch) -> str:
    x = {key: number(launch.get(metric, "")) for key, metric in METRICS.items()}
    figures = {
        "time": f"{x['nanoseconds'] / 1e3:.1f} us under the profiler, "
        f"at {x['hertz'] / 1e6:.0f} MHz",
        "compute": f"FMA units {x['fma']:.0f}% busy, "
        f"tensor cores {x['tensor']:.0f}%, issue slots {x['issue']:.0f}%",
        "memory": f"L1 and shared {x['l1']:.0f}% busy, L2 {x['l2']:.0f}%, DRAM {x['dram']:.0f}%",
        "occupancy": f"{x['occupancy']:.0f}%, with {x['registers']:.0f} registers per thread",
        "instructions": f"{x['instructions'] / 1e6:.1f} million, counted per warp",
        "global loads": f"{x['global_loads'] / 1e6:.1f} million, "
        f"of {ratio(x['sectors'], x['global_loads']):.1f} sectors each",
        "shared loads": f"{x['shared_loads'] / 1e6:.1f} million",
        "bank conflicts": f"{100 * ratio(x['conflicts'], x['wavefronts']):.1f}% "
        "of shared-memory wavefronts",
        "top stall": top_stall(launch),
    }
    lines = [f"  {name:15} {re.sub(r'nan%?', 'n/a', text)}" for name, text in figures.items()]
    return "\n".join([launch["Kernel Name"], *lines])


def main() -> None:
    if sys.argv[1:] == ["--metrics"]:
        print(",".join(METRICS.values()))
        return
    launches = read_launches(sys.stdin)
    if not launches:
        sys.exit("profile: the report holds no kernel")
    print("\n".join(summarise(launch) for launch in launches))


if __name__ == "__main__":
    main()
