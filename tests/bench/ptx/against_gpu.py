"""The interpreter against a real GPU: its bits, its counts, and the check that uses both."""

import csv
import shutil
import sys
import unittest
from pathlib import Path

from support import BUILD, ROOT, InFolder, nvcc_command, read_rows, require_gpu
from user_files import compile_for_gpu, interpreted, marked_lines

sys.argv.pop(1)
require_gpu()
BENCH = BUILD / "sgemm-bench"
HERE = ROOT / "tests/bench/ptx"
FP32_RUNGS = sorted((ROOT / "kernels/ladder").glob("0[1-7]_*.cu"))
COUNTED = [*FP32_RUNGS[:5], *HERE.glob("slow/*.cu"), ROOT / "examples/my_kernel.cu"]
COUNTED += [HERE / f"right/{name}.cu" for name in ("register_tiles", "named_barriers")]
RIGHT = sorted(HERE.glob("right/*.cu"))
SILENT_RACE = HERE / "wrong/split_k_clears_c.cu"
NCU = shutil.which("ncu") or shutil.which("ncu", path=Path(nvcc_command()[0][0]).parent)

# The CSV's column for each of Nsight Compute's metrics, and how far apart they may be.
METRICS = {
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum": ("global_load_requests", 0),
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum": ("global_load_sectors", 0),
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum": ("global_store_requests", 0),
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum": ("global_store_sectors", 0),
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum": ("shared_load_wavefronts", 0.05),
}

libraries = {}


def setUpModule():
    libraries.update(compile_for_gpu(list({*FP32_RUNGS, *COUNTED, *RIGHT, SILENT_RACE})))


class AgainstGpu(InFolder):
    def test_the_fp32_rungs_give_the_same_bits(self):
        for rung in FP32_RUNGS:
            with self.subTest(rung.name):
                library = libraries[rung]
                self.execute(BUILD / "tests/compare_bits", library, interpreted(library))

    def profile(self, library):
        flags = (
            f"--nvtx --nvtx-include once/ --clock-control none --csv --metrics {','.join(METRICS)}"
        )
        call = [BENCH, "once", library, "--sizes", "256"]
        lines = self.execute(NCU, *flags.split(), *call).stdout.splitlines()
        totals = dict.fromkeys(METRICS, 0)
        for row in csv.DictReader(line for line in lines if line.startswith('"')):
            totals[row["Metric Name"]] += int(row["Metric Value"].replace(",", ""))
        return totals

    @unittest.skipUnless(NCU, "there is no Nsight Compute")
    def test_the_counts_are_nsight_computes(self):
        self.execute(
            BENCH, "counts", *map(libraries.get, COUNTED), "--sizes", "256", "--out", "c.csv"
        )
        for source, row in zip(COUNTED, read_rows(self.folder / "c.csv"), strict=True):
            measured = self.profile(libraries[source])
            for metric, (column, slack) in METRICS.items():
                print(f"{source.name} {column}: {row[column]}, and {measured[metric]} in Nsight")
                with self.subTest(f"{source.name}: {column}"):
                    difference = abs(int(row[column]) - measured[metric])
                    self.assertLessEqual(difference, slack * measured[metric])

    def test_both_find_the_right_kernels_right(self):
        for source in RIGHT:
            with self.subTest(source.name):
                flags = ["--sizes", "128,256x128x128", "--time-limit", "200"]
                report = self.execute(BENCH, "check", libraries[source], *flags).stdout
                self.assertIn("is right on the 2 problems tried, as", report)
                self.assertIn("no race and no stray access, on 2 problems", report)

    def test_a_race_fails_the_check_whether_or_not_it_fires(self):
        report = self.execute(BENCH, "check", libraries[SILENT_RACE], status=1).stdout
        for line in marked_lines(SILENT_RACE):
            self.assertIn(line, report)


if __name__ == "__main__":
    unittest.main()
