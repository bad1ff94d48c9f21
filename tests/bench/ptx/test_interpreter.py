"""The kernels here, compiled by nvcc and checked on the CPU interpreter."""

import re
import shlex
import shutil
import subprocess
import unittest

from support import BUILD, ROOT, InFolder, read_rows
from user_files import (
    compile_for_emulator,
    compile_for_interpreter,
    in_parallel,
    interpreted,
    marked_lines,
)

BENCH = BUILD / "sgemm-bench"
HERE = ROOT / "tests/bench/ptx"
RUNGS = [ROOT / f"kernels/ladder/{name}.cu" for name in ("01_naive", "03_tiled", "10_split_mma")]
SOURCES = {path.stem: path for path in [*HERE.glob("*/*.cu"), *RUNGS]}

# Each must be in the report, as must the file's marked lines. The first is its headline.
WRONG = {
    "accumulators_not_zeroed": ["an uninitialised variable reaches C"],
    "barrier_inside_guard": ["only some threads reach a barrier", "has exited", "of `b_tile`"],
    "divergent_barrier": ["only some threads reach a barrier, while others wait at another"],
    "fails_assert": ["an assertion failed: k % 2 == 0"],
    "misaligned_float4": ["it reads 16 bytes of A at a misaligned address", "A(1, 0)"],
    "never_ends": ["a call ran over the time limit of 2 s"],
    "overruns_shared": ["it reads past the end of `b_tile`", "element 256 of `b_tile`"],
    "prefetches_same_tile": ["k from 0 to 15 is summed twice, and k from 16 is missing"],
    "shuffles_in_branch": ["it shuffles from a thread that is not there"],
    "split_k_clears_c": [
        "it has a race on C, in global memory",
        "thread (0, 0) of block (0, 0, 0) writes C(0, 0)",
        "thread (0, 0) of block (0, 0, 1) atomically updates C(0, 0)",
        "atomicAdd(&c[row * n + col], sum);",
    ],
    "tile_read_transposed": [
        "it multiplies the wrong elements of A and B",
        "sums A(0, 1) B(0, 1) +",
        "in place of A(0, 1) B(1, 0) +",
    ],
    "tiles_share_memory": ["it multiplies elements of B by each other"],
    "volatile_tiles": ["it has a race on `"],
    "waits_too_little": ["it reads `a_tile` while a copy to it is in flight"],
    "wrong_stride_of_b": ["B's rows are taken to be k long"],
}
FLAGS = {"never_ends": ["--time-limit", "2"]}

libraries = {}


def setUpModule():
    compiled = compile_for_interpreter(list(SOURCES.values()))
    libraries.update({source.stem: library for source, library in compiled.items()})


def check(name, *flags):
    command = [BENCH, "check", libraries[name], *(flags or FLAGS.get(name, []))]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    print(done.stdout)
    return done.returncode, done.stdout + done.stderr


def unwrapped(report):
    return " ".join(report.split())


def names_in(folder):
    return sorted(path.stem for path in HERE.glob(f"{folder}/*.cu"))


class Verdicts(unittest.TestCase):
    def test_each_mistake_is_named_with_its_lines(self):
        self.assertEqual(names_in("wrong"), sorted(WRONG))
        reports = in_parallel(check, list(WRONG))
        for name, (status, report) in reports.items():
            with self.subTest(name):
                headline, *parts = WRONG[name]
                self.assertRegex(report, rf"{name}\.cu (is wrong|failed): {re.escape(headline)}")
                for part in [*parts, *marked_lines(SOURCES[name]), "run on the CPU"]:
                    self.assertIn(part, unwrapped(report))
                self.assertEqual(status, 1)
                flags = shlex.split(re.search(r"^  repeat +(.*)", report, re.M)[1])[3:]
                self.assertIn(headline, check(name, *flags)[1])

    def test_right_kernels_are_not_accused(self):
        names = [*names_in("right"), "10_split_mma"]
        for name, (status, report) in in_parallel(check, names).items():
            with self.subTest(name):
                self.assertRegex(
                    report, rf"{name}\.cu is right on the \d+ problems tried on the CPU"
                )
                self.assertEqual(status, 0)
                prints = "m is 1, alpha is 1.00, name is dot\n" in report
                self.assertEqual(prints, name == "warp_per_output")
                self.assertEqual(
                    "counts at 64x64x64" in unwrapped(report), name == "warp_per_output"
                )

    def test_what_cannot_be_run_gets_no_verdict(self):
        status, report = check("dp4a")
        self.assertIn("dp4a.cu has no verdict: the interpreter cannot run dp4a", report)
        self.assertIn(*marked_lines(SOURCES["dp4a"]), report)
        self.assertEqual(status, 5)

    def test_a_problem_that_is_too_large_is_refused(self):
        status, report = check("01_naive", "--sizes", "4096")
        self.assertIn("has no verdict: 4096x4096x4096 row NN is too large for the CPU", report)
        self.assertEqual(status, 5)
        status, report = check("01_naive", "--sizes", "4096,9")
        self.assertRegex(unwrapped(report), "right on the 1 problem .* left out 4096x4096x4096")
        self.assertEqual(status, 0)


class OnlyForHopper(InFolder):
    """examples/my_kernel.cu, with the guards that a kernel for Hopper might have."""

    def verdicts(self, variants):
        example = "#include <cassert>\n" + (ROOT / "examples/my_kernel.cu").read_text()
        sources = []
        for name, additions in variants.items():
            text = example
            for pattern, addition in additions.items():
                text, found = re.subn(rf"(?=^{pattern})", f"{addition}\n", text, flags=re.M)
                self.assertEqual(found, 1)
            sources.append(self.write(f"{name}.cu", text))
        for source, library in compile_for_interpreter(sources).items():
            libraries[source.stem] = library
        return in_parallel(lambda name: check(name, "--sizes", "9"), list(variants))

    def test_a_guarded_kernel_is_run_as_hopper_compiles_it(self):
        def guarded(first, otherwise):
            return {
                "    const int row": f"#if __CUDA_ARCH__ >= 900\n{first}",
                r"}\n\n// C =": f"#else\n{otherwise}\n#endif",
            }

        reports = self.verdicts(
            {
                "asserts": guarded("", "assert(false);"),
                "syncs": guarded('asm volatile("barrier.cluster.arrive;");', ""),
                "falls_back": guarded("", "c[0] = 0;"),
            }
        )
        self.assertIn("asserts.cu is right on the 1 problem", reports["asserts"][1])
        self.assertIn("no verdict: the interpreter cannot run barrier.cluster", reports["syncs"][1])
        self.assertIn("falls_back.cu is wrong", reports["falls_back"][1])

    def test_a_launcher_that_turns_an_ampere_down_gets_no_verdict(self):
        launcher = "    const dim3 block"
        properties = "cudaDeviceProp card; cudaGetDeviceProperties(&card, 0);"
        major = "int major; cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);"
        reports = self.verdicts(
            {
                "exits": {launcher: f"{properties} if (card.major < 9) exit(1);"},
                "returns": {launcher: f"{major} if (major < 9) return;"},
                "never_asks": {launcher: "if (m > 0) return;"},
                "asks_and_launches": {launcher: f"{properties} m = 1;"},
            }
        )
        for name in ("exits", "returns"):
            self.assertIn("no verdict: it launched nothing after asking", reports[name][1])
        self.assertEqual([status for status, _ in reports.values()], [5, 5, 1, 1])


class Advice(InFolder):
    def advice(self, name):
        status, report = check(name, "--sizes", "128")
        self.assertEqual(status, 0)
        self.assertNotRegex(report, r"\d (us|ms|TFLOP)")
        return unwrapped(report)

    def test_bank_conflicts_are_named_by_line(self):
        lines = self.advice("bank_conflicts").split(" line ")
        named = [line.split()[0] for line in lines if "32-way bank conflicts" in line]
        self.assertEqual(named, marked_lines(SOURCES["bank_conflicts"]))
        self.assertIn("try next Remove the bank conflicts", lines[-1])

    def test_spills_are_put_down_to_the_launch_bounds(self):
        advice = self.advice("spills")
        self.assertIn(
            "__launch_bounds__(256, 6) leaves it 40 registers a thread, so it spills", advice
        )
        self.assertIn("occupancy up to 75%: 6 blocks of 8 warps", advice)

    def test_each_rung_is_sent_to_the_next(self):
        naive = self.advice("01_naive")
        self.assertIn("global loads: sectors a request 16.5, ideally 2.5", naive)
        self.assertRegex(naive, r"try next Coalesce .* as in rung 2")
        self.assertRegex(self.advice("03_tiled"), r"no bank conflicts.* try next .* as in rung 4")

    def test_counts(self):
        files = [libraries[name] for name in ("01_naive", "03_tiled", "dp4a", "overruns_shared")]
        command = [BENCH, "counts", *files, "--sizes", "64", "--out", "counts.csv"]
        for _ in range(2):  # the second replaces the first
            self.execute(*command, status=1)
        naive, tiled, *rest = read_rows(self.folder / "counts.csv")
        self.assertEqual([row["outcome"] for row in rest], ["unsupported", "wrong"])
        self.assertEqual(naive["flags"], "'--sizes 64")
        self.assertRegex(f"{naive['started']} {naive['runtime_version']}", r"^\d{4}-.*Z \d+\.\d")
        steps = 64**3 // 32  # FMAs, counted once for each warp
        columns = ["global_load_requests", "global_load_sectors", "shared_load_wavefronts"]
        self.assertEqual([int(naive[column]) for column in columns], [2 * steps, 33 * steps, 0])
        # A thread loads two floats for each 32 FMAs. Four of A's tile take two wavefronts.
        expected = [steps // 16, steps // 4, steps + steps // 2]
        self.assertEqual([int(tiled[column]) for column in columns], expected)

    def test_counts_never_replace_times(self):
        times = shutil.copy(ROOT / "results/h100/sgemv.csv", self.folder)
        self.execute(BENCH, "counts", libraries["01_naive"], "--out", times, status=2)
        self.assertEqual(
            read_rows(self.folder / "sgemv.csv"), read_rows(ROOT / "results/h100/sgemv.csv")
        )


class BesideAGpu(InFolder):
    """The emulated GPU stands in for a real one. Its order of blocks hides the race."""

    def on_both(self, name, second_pass, *flags, status):
        source = SOURCES[name]
        library = compile_for_emulator([source], self.folder, [HERE / "parts.cuh"])[source]
        if second_pass:
            shutil.copy(libraries[second_pass], interpreted(library))
        command = [BUILD / "tests/sgemm-bench-cpu", *flags, library, "--sizes", "32x32x160"]
        return unwrapped(self.execute(*command, status=status).stdout)

    def test_a_silent_race_fails_the_check(self):
        alone = self.on_both("split_k_clears_c", None, "check", status=0)
        self.assertIn("on the CPU it has no verdict, so a race may have been missed", alone)
        both = self.on_both("split_k_clears_c", "split_k_clears_c", "check", status=1)
        self.assertIn("is wrong: it has a race on C", both)

    def test_a_timed_kernel_gets_advice_with_lines(self):
        flags = ["--kernels", "naive", "--out", "out.csv"]
        report = self.on_both("bank_conflicts", "bank_conflicts", *flags, status=0)
        self.assertRegex(
            report, r"no race and no stray access.* speed .* Remove the bank conflicts"
        )

    def test_the_gpus_verdict_stands_where_the_interpreter_has_none(self):
        report = self.on_both("bank_conflicts", "dp4a", "check", status=0)
        self.assertRegex(report, r"is right on the 1 problem tried, .* cannot run dp4a")


if __name__ == "__main__":
    unittest.main()
