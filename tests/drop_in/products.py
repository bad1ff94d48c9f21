"""What the drop-in takes and passes, by its report. Usage: products.py cpu|gpu [unittest's]"""

import importlib.util
import math
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

from support import BUILD, PRELOAD, InFolder, read_rows, require_gpu

ON_GPU = sys.argv.pop(1) == "gpu"
# Without a tuning file, a lead is known only for Hopper's own code, and with fast FP64.
KNOWN_LEAD = r"^GPU 0 .*\bG?H[12]00\b.*\ncode +sm_90\n(.*\n)*library .*, fast FP64$"
HAS_KNOWN_LEAD = not ON_GPU or bool(re.search(KNOWN_LEAD, require_gpu(), re.M))
BENCH = BUILD / ("sgemm-bench" if ON_GPU else "tests/sgemm-bench-cpu")
CUBLAS_ALONE = BUILD / ("tests/client_gpu" if ON_GPU else "tests/client_cpu")
# The emulated GPU is part of the program, so there the drop-in must be too.
CLIENT = CUBLAS_ALONE if ON_GPU else BUILD / "tests/client_cpu_with_drop_in"
LT_ALONE, LT_CLIENT = (path.with_name(f"lt_{path.name}") for path in (CUBLAS_ALONE, CLIENT))

TAKEN = "taken, with FP32 or FP64 accumulators"
SPLIT = "taken, with fast math"
OTHER_MATH = "passed: the math mode or compute type is not the default"
TF32 = "passed: TF32 is allowed"
OVERLAPS = "passed: the output overlaps an input"
UNSUITED = "passed: Rungs is not known to be faster on this GPU"
NO_LEAD = "passed: the tuning file expects no lead over cuBLAS"
BAD_SETTING = "passed: RUNGS_TUNING or RUNGS_GPU_LIMITS cannot be used"
ROW = re.compile(r"^rungs: +(\d+) +([\d.]+)%  (.*)", re.M)


def tally(report):
    return {result: int(calls) for calls, _, result in ROW.findall(report)}


class WithDropIn(InFolder):
    def served(self, *command, **environment):
        preload = PRELOAD if ON_GPU else {}
        return self.execute(*command, **{"RUNGS_REPORT": "1"} | preload | environment)

    def tally(self, scenario, **environment):
        return tally(self.served(CLIENT, scenario, **environment).stderr)

    def assert_same_statuses(self, client_alone, client, results):
        """The seeded calls end the same with the drop-in, and each of `results` is common."""
        alone = self.execute(client_alone, "statuses").stdout.splitlines()
        done = self.served(client, "statuses")
        pairs = zip(done.stdout.splitlines(), alone, strict=True)
        self.assertEqual([pair for pair in pairs if pair[0] != pair[1]], [])
        counts = tally(done.stderr)
        self.assertEqual(sum(counts.values()), 2000)
        for result in results:
            self.assertGreater(sum(n for text, n in counts.items() if result in text), 50, result)


@unittest.skipUnless(HAS_KNOWN_LEAD, "this GPU or its code needs a tuning file")
class Products(WithDropIn):
    def test_takes_every_form(self):
        report = self.served(CLIENT, "forms").stderr
        self.assertIn("rungs: took 96 calls, and passed 0 to cuBLAS\n", report)
        self.assertEqual(ROW.findall(report), [("96", "100.0", TAKEN)])
        self.assertIn("RUNGS_MATH=fast", report)

    def test_the_shares_are_of_the_flops_that_the_list_holds(self):
        report = self.served(CLIENT, "overlaps", RUNGS_SHAPES="list.csv").stderr
        rows = read_rows(self.folder / "list.csv")
        flops = [
            2 * math.prod(int(row[x]) for x in ("m", "n", "k", "batch", "calls")) for row in rows
        ]
        self.assertIn(f"of {sum(flops):.3g} flops", report)
        shares = {result: float(share) for _, share, result in ROW.findall(report)}
        self.assertAlmostEqual(sum(shares.values()), 100, delta=0.11)
        self.assertNotAlmostEqual(shares[TAKEN], 100 * 5 / 11, delta=1)  # its share of the calls

    def test_the_benchmark_runs_the_list_of_every_form(self):
        self.served(CLIENT, "forms", RUNGS_SHAPES="list.csv")
        self.execute(BENCH, "--shapes", "list.csv", "--kernels", "auto", "--out", "o.csv")
        rows = read_rows(self.folder / "o.csv")
        self.assertEqual(sum(int(row["calls"]) for row in rows), 96)
        self.assertEqual({row["routine"] for row in rows}, {"sgemm", "sgemv", "batched"})

    def test_names_what_turned_tf32_on(self):
        for name in ["NVIDIA_TF32_OVERRIDE", "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE"]:
            self.assertIn(
                f"{name}=1 turns it on", self.served(CLIENT, "settings", **{name: "1"}).stderr
            )
        unset = {"TORCH_ALLOW_TF32_CUBLAS_OVERRIDE": "0"}
        self.assertIn("The program turns it on", self.served(CLIENT, "settings", **unset).stderr)

    def test_takes_tf32_s_calls_where_cublas_would_not_use_it(self):
        counts = self.tally("settings", NVIDIA_TF32_OVERRIDE="0")
        self.assertEqual((counts[TAKEN], counts[OTHER_MATH], counts.get(TF32)), (4, 1, None))
        self.assertEqual(self.tally("pedantic", NVIDIA_TF32_OVERRIDE="0"), {OTHER_MATH: 96})

    def test_passes_every_form_whole(self):
        self.assertEqual(self.tally("pedantic"), {OTHER_MATH: 96})
        self.assertEqual(self.tally("forms", NVIDIA_TF32_OVERRIDE="1"), {TF32: 96})

    def test_honours_the_settings_of_handle_and_call(self):
        self.assertEqual(
            self.tally("settings"),
            {
                TAKEN: 2,
                TF32: 2,
                OTHER_MATH: 1,
                "passed: the algorithm is not the default": 1,
                "passed: alpha and beta are in device memory": 1,
                "passed: the handle has an SM count target": 1,
            },
        )

    def test_statuses_and_results_are_those_of_cublas(self):
        results = [TAKEN, "not FP32", "nothing to multiply", "not valid"]
        self.assert_same_statuses(CUBLAS_ALONE, CLIENT, results)

    def test_streams_and_the_choice_of_math(self):
        self.assertEqual(self.tally("streams", RUNGS_MATH="fast"), {SPLIT: 3})
        self.assertEqual(self.tally("streams"), {TAKEN: 3})

    def test_graphs(self):
        self.assertEqual(self.tally("graphs", RUNGS_MATH="fast"), {SPLIT: 3})

    def test_passes_only_a_real_overlap(self):
        self.assertEqual(self.tally("overlaps"), {OVERLAPS: 6, TAKEN: 5})

    def test_arrays_of_pointers(self):
        self.assertEqual(self.tally("arrays"), {TAKEN: 24, OVERLAPS: 1})
        self.assertEqual(self.tally("arrays", NVIDIA_TF32_OVERRIDE="1"), {TF32: 25})

    def test_a_handle_is_destroyed_after_a_reset(self):
        self.assertEqual(self.tally("reset", RUNGS_MATH="fast"), {SPLIT: 1})

    def test_a_full_gpu(self):
        counts = self.tally("full", RUNGS_MATH="fast")
        self.assertEqual(sum(counts.values()), 2)
        # fused-split needs no workspace, but a real GPU may have no room to load it either.
        self.assertGreaterEqual(counts[SPLIT], 1 if ON_GPU else 2)

    @unittest.skipIf(ON_GPU, "only the emulator can be made to refuse")
    def test_refusals(self):
        self.assertEqual(
            self.tally("refusals", RUNGS_MATH="fast"),
            {TAKEN: 1, "taken, but CUDA refused a launch": 1, "passed: CUDA refused a launch": 3},
        )

    @unittest.skipIf(ON_GPU, "only the emulator can be another GPU")
    def test_other_gpus_are_left_to_cublas(self):
        for machine in ["turing", "hopper-sm80", "slow-fp64"]:
            self.assertEqual(self.tally("forms", CPU_GPU_MACHINE=machine), {UNSUITED: 96})
        report = self.served(CLIENT, "forms", CPU_GPU_MACHINE="no-code").stderr
        self.assertRegex(report, "96 .* passed: this build of Rungs cannot run")
        self.assertNotIn("calibrate", report)


@unittest.skipUnless(HAS_KNOWN_LEAD, "this GPU or its code needs a tuning file")
class CublasLt(WithDropIn):
    def tally(self, scenario, **environment):
        return tally(self.served(LT_CLIENT, scenario, **environment).stderr)

    def test_takes_and_lists_every_form(self):
        self.assertEqual(self.tally("forms", RUNGS_SHAPES="list.csv"), {TAKEN: 96})
        self.assertEqual(sum(int(row["calls"]) for row in read_rows(self.folder / "list.csv")), 96)

    def test_a_graph_and_a_handle_of_cublas(self):
        self.assertEqual(self.tally("large", RUNGS_MATH="fast"), {SPLIT: 2})
        self.assertEqual(self.tally("large", NVIDIA_TF32_OVERRIDE="1"), {TF32: 2})

    def test_passes_an_overlap_with_any_input(self):
        self.assertEqual(self.tally("overlaps"), {OVERLAPS: 4})

    def test_statuses_and_results_are_those_of_cublaslt(self):
        results = [TAKEN, "not FP32", "nothing to", "not valid", "epilogue", "attribute"]
        self.assert_same_statuses(LT_ALONE, LT_CLIENT, results)


@unittest.skipIf(ON_GPU, "these files are for the emulated Turing")
class Tunings(WithDropIn):
    def tuning(self, sections, name="tuning.txt"):
        header = "card = CPU emulator (T4)\ncode = sm_75\nsms = 2\nshared_bytes = 65536"
        path = self.write(name, f"rungs-tuning 1\n{header}\n{sections}\nend\n")
        return {"RUNGS_TUNING": str(path), "CPU_GPU_MACHINE": "turing"}

    def cublas(self, slow):
        """cuBLAS takes a second on the kinds of shape that are slow, and no time on the others."""
        kinds = [f"1x{thin}" for thin in (1, 4, 8, 16, 32, 64, 128, 512, 262144)]
        kinds += [f"32768x{thin}" for thin in (16, 64, 262144)]
        lines = ["[cublas]"]
        for kind in kinds:
            lines += [f"{kind}.start_us = {1e6 if slow(kind) else 1e-6}"]
            lines += [f"{kind}.latency_cycles = 1e-6", f"{kind}.speed = 1e6"]
        return self.tuning("\n".join(lines))

    def test_takes_the_products_with_a_lead(self):
        self.assertEqual(self.tally("forms", **self.cublas(lambda _: True)), {TAKEN: 96})
        self.assertEqual(self.tally("forms", **self.cublas(lambda _: False)), {NO_LEAD: 96})
        vectors = self.tally("forms", **self.cublas(lambda kind: kind == "1x1"))
        self.assertEqual(vectors[TAKEN] + vectors[NO_LEAD], 96)
        self.assertIn(vectors[TAKEN], range(16, 48))  # each SGEMV, and any other with a vector

    def test_statuses_and_results_are_those_of_cublas(self):
        done = self.served(CLIENT, "statuses", **self.cublas(lambda _: True))
        self.assertEqual(done.stdout, self.execute(CUBLAS_ALONE, "statuses").stdout)
        self.assertGreater(tally(done.stderr)[TAKEN], 50)

    def test_arrays_are_passed_where_fp64_is_slow(self):
        counts = self.tally("arrays", **self.cublas(lambda _: True))
        self.assertEqual(counts, {NO_LEAD: 24, OVERLAPS: 1})

    def test_a_bad_file_is_told_once_and_takes_nothing(self):
        for environment, said in [
            (self.tuning("[cublas]\nunaligned = -1", "a"), "line 7: unaligned is"),
            (self.tuning("", "b"), "no tuning file has cuBLAS's times"),
            (self.tuning("[cublas]", "c") | {"CPU_GPU_MACHINE": ""}, "is for sm_75 code"),
            ({"RUNGS_TUNING": "absent"}, "cannot read the tuning file absent"),
        ]:
            [line] = self.execute(CLIENT, "forms", **environment).stderr.splitlines()
            self.assertIn(said, line)
            self.assertEqual(self.tally("forms", **environment), {BAD_SETTING: 96})


@unittest.skipIf(ON_GPU and HAS_KNOWN_LEAD, "this GPU needs no tuning file")
class Calibrated(WithDropIn):
    MACHINE = {} if ON_GPU else {"CPU_GPU_MACHINE": "hopper-sm80"}

    @classmethod
    def setUpClass(cls):
        measured, eager = (cls.class_folder() / name for name in ("measured", "eager"))
        command = [BENCH, "calibrate", "--out", measured, "--seconds", "2" if ON_GPU else "0.01"]
        subprocess.run(command, env=os.environ | cls.MACHINE, check=True)
        # So short a calibration promises no lead. In this copy, cuBLAS takes a second to start.
        ours, cublas, rest = re.split(r"(?s)(\[cublas\].*?)(?=\n\[|\nend)", measured.read_text())
        eager.write_text(ours + re.sub(r"start_us = \S+", "start_us = 1e6", cublas) + rest)
        cls.measured = cls.MACHINE | {"RUNGS_TUNING": str(measured)}
        cls.eager = cls.MACHINE | {"RUNGS_TUNING": str(eager)}

    def test_without_the_file_all_is_passed_and_the_report_says_how_to_get_one(self):
        report = self.served(CLIENT, "forms", RUNGS_MATH="fast", **self.MACHINE).stderr
        self.assertEqual(tally(report), {UNSUITED: 96})
        self.assertIn("`sgemm-bench calibrate --out FILE` and set RUNGS_TUNING=FILE", report)

    def test_the_file_decides_every_product(self):
        counts = self.tally("forms", **self.measured)
        print(counts)
        self.assertEqual(counts.get(TAKEN, 0) + counts.get(NO_LEAD, 0), 96)

    def test_products_with_a_lead_are_taken_and_right(self):
        self.assertEqual(self.tally("forms", **self.eager), {TAKEN: 96})

    @unittest.skipUnless(ON_GPU, "the emulator would take too long")
    def test_streams_graphs_and_threads(self):
        threads = (BUILD / "tests/test_threads_gpu", "cublas")
        for command, calls in [((CLIENT, "streams"), 3), ((CLIENT, "graphs"), 3), (threads, 10000)]:
            with self.subTest(command[1]):
                counts = tally(self.served(*command, RUNGS_MATH="fast", **self.eager).stderr)
                self.assertEqual(counts.get(TAKEN, 0) + counts.get(SPLIT, 0), calls)


@unittest.skipUnless(HAS_KNOWN_LEAD, "this GPU or its code needs a tuning file")
@unittest.skipUnless(ON_GPU, "the emulator has one thread, and no PyTorch")
class Programs(WithDropIn):
    def test_eight_threads(self):
        for handles in ["cublas", "one-cublas-handle"]:
            done = self.served(BUILD / "tests/test_threads_gpu", handles, RUNGS_MATH="fast")
            counts = tally(done.stderr)
            self.assertEqual(counts[TAKEN] + counts[SPLIT], 10000)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
    def test_pytorch(self):
        program = Path(__file__).with_name("pytorch_client.py")
        done = self.served(sys.executable, program, RUNGS_MATH="fast")
        counts = tally(done.stderr)
        self.assertEqual(counts, {SPLIT: 46, TAKEN: 42, OVERLAPS: 1, TF32: 1})

    @unittest.skipUnless(importlib.util.find_spec("cupy"), "needs CuPy")
    def test_a_broadcast_stack_of_cupy(self):
        program = """import cupy
a, b = (cupy.random.randn(*shape, dtype="f") for shape in [(5, 1, 70, 90), (1, 6, 90, 33)])
assert abs(a @ b - a.astype("d") @ b.astype("d")).max() < 1e-4"""
        self.assertEqual(tally(self.served(sys.executable, "-c", program).stderr)[TAKEN], 1)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
    def test_cusolver(self):
        program = """import torch
a = torch.randn(5000, 5000, device="cuda")
q, r = torch.linalg.qr(a)
p, lower, upper = torch.linalg.lu(a)
for product in [q.double() @ r.double(), p.double() @ lower.double() @ upper.double()]:
    print(float((product - a).norm() / a.norm()))"""
        alone = self.execute(sys.executable, "-c", program).stdout.split()
        done = self.served(sys.executable, "-c", program, RUNGS_MATH="fast")
        self.assertGreater(tally(done.stderr).get(TAKEN, 0), 0)
        for error, usual in zip(done.stdout.split(), alone, strict=True):
            self.assertLess(float(error), 2 * float(usual))


if __name__ == "__main__":
    unittest.main()
