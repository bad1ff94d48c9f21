"""The figures that scripts/profile prints, from a report in Nsight Compute's CSV form."""

import unittest

from rungs.profile_summary import METRICS, read_launches, summarise

STALL = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
COLUMNS = [  # name, unit, value
    ("Kernel Name", "", "tiled(rungs_problem)"),
    (METRICS["nanoseconds"], "ns", "16,621,900"),
    (METRICS["global_loads"], "", "2,000,000"),
    (METRICS["sectors"], "sector", "8,000,000"),
    (METRICS["conflicts"], "", "50"),
    (METRICS["wavefronts"], "", "1,000"),
    (METRICS["hertz"], "hz", "1,540,000,000"),
    (METRICS["tensor"], "%", "87.2"),
    (METRICS["dram"], "%", "n/a"),
    (STALL.format("selected"), "inst", "9"),
    (STALL.format("barrier"), "inst", "1"),
    (STALL.format("mio_throttle"), "inst", "3"),
]
REPORT = [
    "==WARNING== a note",
    *(",".join(f'"{c}"' for c in row) for row in zip(*COLUMNS, strict=True)),
]


class Summary(unittest.TestCase):
    def test_figures(self):
        [launch] = read_launches(REPORT)
        summary = summarise(launch)
        for figure in [
            "tiled(rungs_problem)",
            "16621.9 us",
            "2.0 million, of 4.0 sectors each",
            "5.0% of shared-memory wavefronts",
            "at 1540 MHz",
            "tensor cores 87%",
            "DRAM n/a",
            "mio_throttle, 75% of stalls",
        ]:
            self.assertIn(figure, summary)

    def test_empty_report(self):
        self.assertEqual(read_launches(["==WARNING== No kernels were profiled."]), [])


if __name__ == "__main__":
    unittest.main()
