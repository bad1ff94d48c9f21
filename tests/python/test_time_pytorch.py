"""rungs.time_pytorch's checks and arithmetic, on a made-up program in place of PyTorch's."""

import shutil
import signal
import sys
import unittest

from support import BUILD, ROOT, SAMPLE, InFolder, read_rows

# cuBLAS takes 8 ms in its first run and 6 in its second. FLAW is a statement that spoils a run.
PROGRAMS = """
import json, os, pathlib, sys
math = os.environ.get("RUNGS_MATH", "default") if "LD_PRELOAD" in os.environ else None
assert "NVIDIA_TF32_OVERRIDE" not in os.environ
ran = pathlib.Path("ran")
ms = {None: 6 if ran.exists() else 8, "default": 5, "fast": 2}[math]
ran.touch()
product = dict(ms=2 * ms, error=1e-6)
training = dict(ms=ms, error=1e-6, loss_error=0, losses=[8, 4 + (math == "fast") * 2**-20, 1])
report = "rungs: 9 90.0%  taken\\nrungs: 1 10.0%  passed: a matrix is not FP32"
if math == "fast":
    exec(os.environ["FLAW"])
print(report, file=sys.stderr)
works = {"a @ b": product, "attention": product, "training, early": training}
print(json.dumps(dict(gpu="Card A", torch_version="1", works=works)))
"""


class TimePyTorch(InFolder):
    def run_script(self, flaw="", status=0, build=BUILD, rest="out.csv"):
        python = shutil.copytree(ROOT / "python", self.folder / "python", dirs_exist_ok=True)
        self.write("python/rungs/programs/__main__.py", PROGRAMS)
        script = [sys.executable, python, "rungs.time_pytorch"]
        settings = {"FLAW": flaw, "NVIDIA_TF32_OVERRIDE": "1", "PYTHONUNBUFFERED": ""}
        command = ["sh", "-c", f'exec "$@" {rest}', "sh", *script]
        done = self.execute(*command, status=status, RUNGS_BUILD=str(build), **settings)
        if not flaw:
            self.assertNotIn("Error", done.stderr)
        return done

    def test_speedups_are_over_the_better_baseline(self):
        self.run_script()
        rows = read_rows(self.folder / "out.csv")
        self.assertEqual([row["speedup"] for row in rows], ["1.000", "1.200", "3.000"] * 3)
        self.assertEqual((rows[-1]["math"], rows[-1]["loss_difference"]), ("fast", "9.5e-07"))

    def test_a_flawed_run_gets_no_figure(self):
        for flaw, cause in [
            ("product['error'] = 2e-6", "with fast math the error is"),
            ("training['error'] = float('nan')", "with fast math the error is"),
            ("training['losses'][1] += 1e-4", "with fast math the losses are"),
            ("training['losses'][2] = float('nan')", "with fast math the losses are"),
            ("training['loss_error'] = 1e-4", "with fast math the losses are"),
            ("report += ' 1.0%  passed: TF32'", "did not take every call"),
            ("report = ''", "did not take every call"),
            ("import no_torch", "They need PyTorch and a GPU"),
        ]:
            self.assertIn(cause, self.run_script(flaw, status=1).stderr)
            self.assertFalse((self.folder / "out.csv").exists())

    def test_any_other_file_is_refused_before_measuring(self):
        for content in ["import torch\n", SAMPLE, "\0" * 9]:
            mine = self.write("out.csv", content)
            self.assertIn("out.csv is not a CSV of this script's", self.run_script(status=2).stderr)
            self.assertEqual(mine.read_text(), content)
        self.assertIn("cannot write .: Is a directory", self.run_script(status=2, rest=".").stderr)
        self.assertFalse((self.folder / "ran").exists())

    def test_its_own_file_is_replaced_only_by_a_whole_one(self):
        old = "gpu;torch_version;work;math;median_ms\r\nCard B;1;a @ b;fast;1,5\r\n".encode(
            "utf-16"
        )
        earlier = self.write("earlier.csv", old)
        (self.folder / "out.csv").symlink_to(earlier)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        done = self.run_script("os.kill(os.getppid(), 2)", status=-signal.SIGINT)
        self.assertEqual((done.stderr, earlier.read_bytes()), ("", old))
        self.run_script()
        self.assertEqual([row["gpu"] for row in read_rows(earlier)], ["Card A"] * 9)

    def test_a_full_disk_on_one_side_leaves_the_figures_on_the_other(self):
        done = self.run_script(status=2, rest="out.csv >/dev/full")
        self.assertIn("cannot write the output: No space left", done.stderr)
        self.assertEqual(len(read_rows(self.folder / "out.csv")), 9)
        done = self.run_script(status=2, rest="/dev/full")
        self.assertIn("cannot write /dev/full: No space left", done.stderr)
        self.assertIn("3.000x", done.stdout)
        self.run_script(status=2, rest="--help >/dev/full")

    def test_a_missing_library_is_named(self):
        done = self.run_script(status=2, build="/absent")
        self.assertIn("there is no /absent/librungs_cublas.so", done.stderr)


if __name__ == "__main__":
    unittest.main()
