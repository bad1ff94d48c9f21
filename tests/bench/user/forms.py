"""Files in the forms that tutorials, courses and practice sites give them, with no edit.

Usage: forms.py cpu|gpu|interpreter [unittest's arguments]
"""

import re
import shlex
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from rungs.compiler.jobs import make_jobs, parse_arguments
from support import BUILD, ROOT, InFolder, read_rows, require_gpu
from user_files import emulate_job, emulator_compiler, interpreted, marked_lines

MACHINE = sys.argv.pop(1)
ON_EMULATOR, GIVES_TIMES = MACHINE == "cpu", MACHINE != "interpreter"
if MACHINE == "gpu":
    require_gpu()
BENCH = BUILD / ("tests/sgemm-bench-cpu" if ON_EMULATOR else "sgemm-bench")
FORMS = ROOT / "tests/bench/user/forms"
EXAMPLE = (ROOT / "examples/my_kernel.cu").read_text()

WARP_TILED = [
    FORMS / "warp_tiled.cuh",
    "--launch",
    "warp_tiled<BM, 32, BK, 16, 16><<<dim3((n + 31) / 32, (m + BM - 1) / BM), BM * 4>>>"
    "(m, n, k, alpha, a, b, beta, c)",
]
ONE_TILING = [*WARP_TILED, "-D", "BM=32", "-D", "BK=8"]

needs_nvcc = unittest.skipIf(ON_EMULATOR, "it needs scripts/compile, or the interpreter")
needs_times = unittest.skipUnless(GIVES_TIMES, "the interpreter gives no times")


def flat(text):
    return " ".join(text.split())


class WithFiles(InFolder):
    @classmethod
    def setUpClass(cls):
        if ON_EMULATOR:
            cls.compile_source = staticmethod(emulator_compiler(cls.class_folder()))

    def run_compile(self, *arguments, status=0):
        only = ["--cpu"] * (MACHINE == "interpreter")
        command = [ROOT / "scripts/compile", *only, *arguments]
        return self.execute(*command, status=status, RUNGS_BUILD=str(BUILD))

    def compile(self, *arguments):
        if not ON_EMULATOR:
            return self.run_compile("--keep-going", *arguments).stdout.splitlines()
        return [
            emulate_job(job, Path(tempfile.mkdtemp(dir=self.folder), "job"), self.compile_source)
            for job in make_jobs(parse_arguments(list(map(str, arguments))))
        ]

    def bench(self, *arguments, status=0):
        report = self.execute(BENCH, *arguments, status=status).stdout
        print(report)
        return report

    def check(self, *arguments, status=0, flags=("--random", "2")):
        return self.bench("check", *self.compile(*arguments), *flags, status=status)

    def suggestion(self, *arguments):
        errors = self.run_compile(*arguments, status=2).stderr
        return errors, shlex.split(errors.splitlines()[-1])


class Launchers(WithFiles):
    def test_each_is_found_and_understood(self):
        calls = {
            "inner_n.cu": ("solve(a, b, c, m, k, n)", "no alpha or beta"),
            "sizes_of_size_t.cu": ("solution(a, b, c, m, n, k)", "no alpha or beta"),
            "square.h": ("homework::square(c, a, b, n)", "squares, no alpha or beta"),
            "by_columns.cu": ("my_gemm(stream, n, m, k, &alpha, b, n, a, k, &beta, c, n)", ""),
        }
        report = self.check(*(FORMS / name for name in calls), flags=["--random=2", "--out=o.csv"])
        rows = {Path(row["file"]).name: row for row in read_rows(self.folder / "o.csv")}
        self.assertEqual({name: (row["call"], row["limits"]) for name, row in rows.items()}, calls)
        self.assertEqual({row["verdict"] for row in rows.values()}, {"right"})
        self.assertRegex(flat(report), r"called as my_gemm\(.* It is column-major")
        if not ON_EMULATOR:
            self.assertEqual([name for name in rows if rows[name]["note"]], ["inner_n.cu"])
            [line] = marked_lines(FORMS / "inner_n.cu")
            self.assertRegex(flat(report), rf"32-bit index overflows past 2\^31 .*? line {line}")

    def test_a_wrong_kernel_is_still_given_its_sizes_in_the_right_order(self):
        text = (FORMS / "inner_n.cu").read_text().replace("i = 0", "i = 1")
        report = self.check(self.write("k.cu", text), status=1)
        self.assertRegex(flat(report), r"misses the start of k.* solve\(a, b, c, m, k, n\).* guess")
        self.assertEqual(report.count("k.cu is wrong"), 1)

    @needs_nvcc
    def test_so_is_one_whose_every_output_is_nan(self):
        text = (FORMS / "inner_n.cu").read_text().replace("sum = 0", "sum")
        report = self.check(self.write("k.cu", text), status=1)
        self.assertRegex(flat(report), r"uninitialised.* solve\(a, b, c, m, k, n\)")
        self.assertEqual(len(re.findall("k.cu (is wrong|failed)", report)), 1)

    def test_sgemm_may_be_a_macro(self):
        again = EXAMPLE[EXAMPLE.index("void sgemm(") :].replace("sgemm", "second")
        text = f"{EXAMPLE.replace('sgemm', 'first')}{again}#define sgemm second\n"
        self.assertNotIn("called as", self.check(self.write("k.cu", text), flags=["--sizes=9"]))

    def test_a_given_launch_is_taken_as_it_is(self):
        launch = "my_gemm(stream, m, n, k, &alpha, a, m, b, k, &beta, c, m)"
        report = self.check(FORMS / "by_columns.cu", "--launch", launch, status=1)
        self.assertIn("it takes A, B and C for column-major", report)
        self.assertEqual(report.count("is wrong"), 1)
        mended = shlex.split(re.search(r"^ +(--launch .*)", report, re.M)[1])
        self.check(FORMS / "by_columns.cu", *mended)

    def test_sgemm_keeps_its_contract(self):
        text = (FORMS / "by_columns.cu").read_text() + EXAMPLE[EXAMPLE.index("void sgemm(") :]
        text = (
            text[: text.rindex("{")] + "{ my_gemm(0, m, n, k, &alpha, a, m, b, k, &beta, c, m); }"
        )
        self.assertIn("for column-major", self.check(self.write("k.cu", text), status=1))

    @needs_times
    def test_a_found_launcher_is_timed_and_runs_once(self):
        [library] = self.compile(FORMS / "inner_n.cu")
        self.assertIn(": ok", self.bench("once", library, "--sizes", "20x9x33"))
        report = self.bench(library, "--sizes=20x9x33", "--kernels=naive", "--out=o.csv")
        self.assertRegex(report, r"inner_n.cu +fp32 .*x .*\(limits: no alpha or beta\)")


@needs_nvcc
class Programs(WithFiles):
    PROGRAM = (FORMS / "program.cu").read_text()

    def test_the_suggested_launch_of_a_whole_program_works(self):
        errors, launch = self.suggestion(FORMS / "program.cu")
        self.assertRegex(errors, r"\n  clear\(float \*x, int count\)\n  matmul\(const float \*A")
        self.assertIn("is right", self.check(FORMS / "program.cu", *launch))

    def test_missing_headers_and_what_needs_them_are_left_out(self):
        text = '#include <helper_cuda.h>\n#include <torch/extension.h>\n#include "../site.h"\n'
        text += self.PROGRAM.replace("return cudaDevice", "checkCudaErrors(0); return cudaDevice")
        text += "torch::Tensor bound(torch::Tensor x) { return x; } /* over\ntwo lines */\n"
        text += 'PYBIND11_MODULE(NAME, m) {\n    m.def("bound", &bound);\n}\n'
        file = self.write("k.cu", text)
        report = flat(self.check(file, *self.suggestion(file)[1], flags=["--sizes", "9x8x7"]))
        self.assertIn("without helper_cuda.h, torch/extension.h, ../site.h, which -I DIR", report)
        self.assertIn("not called: matmul_on_cpu, main, bound, PYBIND11_MODULE.", report)

    def test_a_header_that_is_needed(self):
        text = (FORMS / "inner_n.cu").read_text().replace("cudaDeviceSynchronize()", "WAIT(0)")
        file = self.write("k.cu", f"#include <site.h>\n{text}")
        errors = self.run_compile(file, status=2).stderr
        self.assertIn("The header site.h was not found. Give its folder with -I DIR", errors)
        folder = self.write("a $(touch x) 'b/site.h", "#define WAIT(x) x\n").parent.name
        for flags in (["-I", folder], ['-DWAIT(x)=(void)"`touch x`$(touch x)"']):
            self.check(file, *flags, flags=["--sizes", "9x8x7"])
        self.assertEqual([*self.folder.rglob("x"), *BUILD.glob("x"), *ROOT.glob("x")], [])


class Faults(WithFiles):
    @needs_nvcc
    def test_three_unrelated_ones_are_all_reported(self):
        [library] = self.compile(FORMS / "three_faults.cu")
        report = self.bench("check", library, "--random", "2", status=1)
        found = re.findall(r"is wrong: (it \w+ \w+ \w+|it ignores beta)", report)
        self.assertEqual(found, ["it has a race", "it misses the tail", "it ignores beta"])
        repeats = re.findall(r"^  repeat +(.*)", report, re.M)
        for finding, command in zip(found, repeats, strict=True):
            again = self.bench("check", library, *shlex.split(command)[3:], status=1)
            self.assertIn(finding, again)
        self.assertNotIn("--within-limits", report)

    def test_others_are_found_behind_a_wrong_product(self):
        reading = EXAMPLE.replace("beta == 0.0f ?", "false ?")
        for text, findings in [
            (reading.replace("q = 0", "q = 1").replace("alpha * sum", "sum"), "start of k|alpha|C"),
            (
                reading.replace("q * n + col", "col * k + q").replace("q < k", "q < k / 4 * 4"),
                "B for column-major|tail of k|C",
            ),
        ]:
            report = self.check(self.write("k.cu", text), status=1)
            found = re.findall(r"is wrong: (.*)", report)
            for finding, part in zip(found, findings.split("|"), strict=True):
                self.assertIn(part, finding)
            self.assertIn("reads C when beta is 0", found[-1])

    def test_limits_are_worked_out_and_can_be_declared(self):
        report = self.check(*ONE_TILING, status=1)
        self.assertIn("within these: multiples of 32x32x8, finite C", report)
        macros = [f"-D{name}={v}" for name, v in re.findall(r"#define (\w+) (\d+)", report)]
        self.assertIn("is right", self.check(*ONE_TILING, *macros))

    @needs_times
    def test_it_is_timed_within_them_only_on_request(self):
        wrong = self.write("k.cu", EXAMPLE.replace("q = 0", "q = 1"))
        files = [*self.compile(*ONE_TILING), *self.compile(wrong)]
        for flag, outcomes in [
            ([], ["wrong", "wrong"]),
            (["--within-limits"], ["ok", "unsupported"]),
        ]:
            self.bench(*files, *flag, "--sizes=64,40", "--kernels=naive", "--out=o.csv", status=1)
            rows = read_rows(self.folder / "o.csv")
            self.assertEqual([row["outcome"] for row in rows[:4]], [*outcomes, "wrong", "wrong"])
            self.assertEqual([bool(row["tflops"]) for row in rows[:4]], [bool(flag), *[False] * 3])
        self.assertEqual(rows[0]["limits"], "multiples of 32x32x8, finite C")


@unittest.skipUnless(ON_EMULATOR, "it stands in for a GPU on which a fault does not show")
class BothMachines(WithFiles):
    def pair(self, for_gpu, for_cpu):
        [library] = self.compile(*for_gpu)
        shutil.copy(self.run_compile("--cpu", *for_cpu).stdout.strip(), interpreted(library))
        return library

    def outcome(self, library, *flags, status):
        flags = [*flags, "--sizes=64", "--kernels=naive", "--out=o.csv"]
        report = self.bench(library, *flags, status=status)
        return report, read_rows(self.folder / "o.csv")[0]

    def test_the_interpreter_s_fault_stands_when_only_the_gpu_settles_the_sizes(self):
        stray = "__shared__ volatile float tile[4]; tile[0] = tile[M]; float sum"
        text = (FORMS / "inner_n.cu").read_text().replace("float sum", stray)
        library = self.pair([FORMS / "inner_n.cu"], [self.write("k.cu", text)])
        report, row = self.outcome(library, "--within-limits", status=1)
        self.assertRegex(report, r"past the end of `tile`\n  called as  solve\(a, b, c, m, k, n\)")
        self.assertEqual((row["outcome"], row["tflops"]), ("wrong", ""))

    def test_the_gpu_starts_within_the_interpreter_s_limits(self):
        library = self.pair(ONE_TILING, ONE_TILING)
        _, row = self.outcome(library, "--within-limits", status=0)
        self.assertEqual((row["outcome"], row["limits"]), ("ok", "multiples of 32x32x8, finite C"))
        report, row = self.outcome(library, status=1)
        self.assertEqual((row["outcome"], "has 3 faults" in report), ("wrong", True))


class Tuning(WithFiles):
    @needs_times
    def test_combinations_are_ranked(self):
        files = self.compile(*WARP_TILED, "-D", "BM=16,32", "-D", "BK=4,8")
        report = self.bench(
            *files, "--within-limits", "--sizes=64", "--kernels=naive", "--out=o.csv"
        )
        rows = read_rows(self.folder / "o.csv")[:4]
        times = {row["defines"]: float(row["median_us"]) for row in rows}
        ranked = re.findall(r"^ +[1-4]  (BM=\d+ BK=\d)", report, re.M)
        self.assertEqual([times[values] for values in ranked], sorted(times.values()))
        self.assertEqual([row["kernel"] for row in rows], [f"warp_tiled.cuh {v}" for v in times])

    @needs_nvcc
    def test_a_bad_combination_is_listed_and_the_rest_go_on(self):
        text = EXAMPLE.replace("q = 0", "q = FIRST")
        file = self.write("k.cu", f"#define FIRST 0\n{text}")
        libraries = self.compile(file, "-D", "FIRST=0,1", "-D", "TILE=8,64,x")
        report = self.bench("check", *libraries, "--random=0", "--out=o.csv", status=1)
        self.assertEqual(
            [row["verdict"] for row in read_rows(self.folder / "o.csv")],
            ["right", "failed", "not-compiled", "wrong", "failed", "not-compiled"],
        )
        self.assertRegex(report, r"k.cu FIRST=0 TILE=8 +\d+\.\d +0\.0 ")  # its counts
        self.assertIn("k.cu' -D FIRST=1 -D TILE=8 --sizes", report)
        if GIVES_TIMES:
            report = self.bench(*libraries, "--sizes=64", "--kernels=naive", status=1)
            self.assertRegex(report, r" 1  FIRST=0 TILE=8 .*x.*\n.*64 +failed: CUDA refused")

    def test_verdicts_say_when_where_and_how(self):
        (library,) = self.compile(self.write("k.cu", EXAMPLE))
        for flags in (
            "--random 0 --seed 7 --time-limit 20 --strict",
            "--sizes 8,9x8x7 --alpha 0.5 --beta 2" + " --input normal,positive" * GIVES_TIMES,
        ):
            self.bench("check", library, *flags.split(), "--out=o.csv")
            (row,) = read_rows(self.folder / "o.csv")
            self.assertEqual(row["flags"], f"'{flags}")
        self.assertRegex(row["started"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")
        self.assertRegex(row["runtime_version"], r"^\d+\.\d+\.\d+$")
        self.assertEqual(bool(row["gpu"]), MACHINE != "interpreter")

    @needs_nvcc
    def test_a_value_that_would_change_nothing_is_refused(self):
        self.write("tile.h", "#define TILE 16\n")
        file = self.write("k.cu", f'#include "tile.h"\n{EXAMPLE}')
        for arguments, cause in [
            ([file, "-DTIEL=8,32"], "-D TIEL would change nothing"),
            ([file, "-DTILE=8,32"], "a header defines TILE"),
            ([*ONE_TILING, "-DWM=8"], "use that name in --launch"),
        ]:
            self.assertIn(cause, self.run_compile(*arguments, status=2).stderr)


@needs_nvcc
class Class(WithFiles):
    def test_every_file_gets_a_row(self):
        texts = {
            "=broken.cu": EXAMPLE.replace("0.0f;", "0.0f", 1),
            "right.cu": EXAMPLE,
            "empty.cu": "",
            "limited.cu": f"#define SGEMM_SQUARE_ONLY 1\n{EXAMPLE}",
            "rough.cu": f'#define SGEMM_MATH "tf32"\n{EXAMPLE}',
            "wrong.cu": EXAMPLE.replace("q = 0", "q = 1"),
        }
        libraries = self.compile(*(self.write(*each).name for each in texts.items()), "absent.cu")
        broken = "not-compiled"
        for flags, declaring in [([], "right"), (["--strict"], "forbidden")]:
            self.bench("check", *libraries, "--sizes=9", "--out=o.csv", *flags, status=1)
            rows = read_rows(self.folder / "o.csv")
            self.assertEqual(
                [row["verdict"] for row in rows],
                [broken, "right", broken, declaring, declaring, "wrong", broken],
            )
            self.assertEqual(
                [bool(r["finding"]) for r in rows], [r["verdict"] != "right" for r in rows]
            )
        self.assertEqual(rows[0]["file"], "'=broken.cu")
        self.assertRegex(rows[0]["finding"], r"did not compile: =broken.cu\(\d+\): error")
        self.assertEqual(list(self.folder.glob("*.bak*")), [])
        self.bench("check", *libraries[:2], "--sizes=9", status=2)
        self.bench("check", libraries[1], "--out=right.cu", status=2)
        self.assertEqual((self.folder / "right.cu").read_text(), EXAMPLE)

    def test_strict_allows_only_the_limits_of_a_given_launch(self):
        flags = ["--strict", "--sizes", "9x8x7"]
        report = self.check(FORMS / "inner_n.cu", flags=flags, status=1)
        self.assertIn("--strict forbids its limits: no alpha or beta", report)
        self.check(FORMS / "inner_n.cu", "--launch", "solve(a, b, c, m, k, n)", flags=flags)


if __name__ == "__main__":
    unittest.main()
