"""The drop-in under LD_PRELOAD: what it exports, which cuBLAS it finds, and what it writes."""

import csv
import os
import random
import re
import sys
import unittest
from collections import Counter

from support import BUILD, PRELOAD, InFolder

# Each extension is linked with its own cuBLAS, whose products return that number.
PRELUDE = f"""
import ctypes, os, sys
def library(mark):
    loaded = ctypes.CDLL(f"{BUILD}/tests/libextension_{{mark}}.so")
    loaded.create.restype = ctypes.c_void_p
    return loaded
def extension(mark):
    return library(mark).multiply
"""
ONE_CALL = "extension(121)(8)"


class WithDropIn(InFolder):
    def python(self, code, **environment):
        return self.execute(sys.executable, "-c", PRELUDE + code, **PRELOAD, **environment)


class Loading(WithDropIn):
    def test_exports_only_functions_of_cublas_and_needs_no_cuda_library(self):
        library = BUILD / "librungs_cublas.so"
        listing = self.execute("nm", "-D", "--defined-only", library).stdout
        names = re.findall(r" [^A] (\S+)", listing)  # A is for the name of a version
        self.assertEqual(len(names), 26)
        for name in names:
            self.assertRegex(name, r"^cublas[A-Z]")
        needed = re.findall(r"NEEDED +(\S+)", self.execute("objdump", "-p", library).stdout)
        self.assertEqual([name for name in needed if re.match(r"lib(cu|rungs|std)", name)], [])

    def test_each_caller_reaches_its_own_cublas(self):
        code = "a, b = extension(121), extension(122); print(b(8), a(16), b(8))"
        done = self.python(code, RUNGS_REPORT="1")
        self.assertEqual(done.stdout, "122 121 122\n")
        self.assertIn("rungs: took 0 calls, and passed 3 to cuBLAS\n", done.stderr)

    def test_a_handle_stays_with_the_cublas_that_made_it(self):
        code = """first, second = library(121), library(122)
handle = ctypes.c_void_p(second.create())
print(first.multiply(handle), second.destroy_by_jump(handle))
print(second.destroy_by_jump(ctypes.c_void_p(second.create())))"""
        self.assertEqual(self.python(code).stdout, "122 122\n122\n")

    def test_a_hidden_caller_of_create_is_known_by_its_version(self):
        code = """handle = ctypes.c_void_p()
for one in [library(121), library(131)]:
    one.create_by_jump(ctypes.byref(handle))
    print(one.destroy_by_jump(handle))"""
        self.assertEqual(self.python(code).stdout, "121\n131\n")

    def test_a_global_cublas_of_the_same_version_comes_first(self):
        code = f"""ctypes.CDLL("{BUILD}/tests/libcublas-121.so", ctypes.RTLD_GLOBAL)
print(extension(122)(8), extension(131)(16))"""
        alone = self.execute(sys.executable, "-c", PRELUDE + code)
        self.assertEqual([self.python(code).stdout, alone.stdout], ["121 131\n"] * 2)

    def test_each_caller_reaches_its_own_cublaslt(self):
        code = """loaded = [library(mark) for mark in (121, 122, 131)]
print(*(one.lt_multiply() for one in loaded), loaded[2].lt_destroy_by_jump(None))"""
        done = self.python(code, RUNGS_REPORT="1")
        self.assertEqual(done.stdout, "121 122 131 131\n")
        self.assertIn("rungs: took 0 calls, and passed 3 to cuBLAS\n", done.stderr)

    def test_what_cublas_asks_of_cublaslt_is_not_counted(self):
        done = self.python("print(library(122).cublasSscal_v2(8))", RUNGS_REPORT="1")
        self.assertEqual(done.stdout, "122\n")
        self.assertIn("rungs: took 0 calls, and passed 0 to cuBLAS\n", done.stderr)

    def test_a_null_handle_is_left_to_cublas(self):
        done = self.python("print(extension(121)(None))", RUNGS_REPORT="1")
        self.assertEqual(done.stdout, "121\n")
        self.assertIn("1     0.0%  passed: an argument is not valid", done.stderr)

    def test_a_call_with_no_cublas_gets_a_status(self):
        code = "print(ctypes.CDLL(None).cublasDestroy_v2(8))"
        self.assertEqual(self.python(code).stdout, "1\n")  # CUBLAS_STATUS_NOT_INITIALIZED

    def test_says_nothing_unless_asked_and_concerned(self):
        self.assertEqual(self.python(ONE_CALL).stderr, "")
        self.assertEqual(self.python("", RUNGS_REPORT="1").stderr, "")
        unused = self.python("extension(121)", RUNGS_REPORT="1")
        self.assertIn("rungs: took 0 calls, and passed 0 to cuBLAS\n", unused.stderr)
        self.assertRegex(unused.stderr, "(?s)cannot see cuDNN.*linked statically")

    def test_a_child_does_not_repeat_the_report(self):
        done = self.python(f"{ONE_CALL}\nif os.fork(): os.wait()", RUNGS_REPORT="1")
        self.assertEqual(done.stderr.count("rungs: took"), 1)

    def test_a_value_that_means_nothing_is_named(self):
        for value in ["", "default", "fast", "FAST"]:
            self.assertEqual(self.python(ONE_CALL, RUNGS_MATH=value).stderr, "")
        for value in ["1", "fast ", "%s%n", "x" * 5000]:
            self.assertEqual(
                self.python(ONE_CALL, RUNGS_MATH=value).stderr,
                f'rungs: RUNGS_MATH is "{value[:60]}", but must be default or fast. '
                "Using default\n",
            )
        self.assertIn("must be 0 or 1", self.python(ONE_CALL, RUNGS_REPORT="yes").stderr)

    def test_the_benchmark_refuses_to_time_rungs_against_itself(self):
        done = self.execute(BUILD / "sgemm-bench", "--sizes", "8", status=2, **PRELOAD)
        self.assertIn("LD_PRELOAD", done.stderr)


class ShapeList(WithDropIn):
    SIZED = "sized = lambda *sizes, f=library(121).multiply_sized: f(8, *sizes)\n"

    def run_listing(self, code, status=0, name="list.csv"):
        return self.python(self.SIZED + code, status=status, RUNGS_SHAPES=name)

    def calls(self):
        """By the benchmark's own reading of the list."""
        read = self.execute(BUILD / "sgemm-bench", "--shapes", "list.csv", "--dry-run").stdout
        return {
            (row["transa"], *(int(row[name]) for name in ("m", "k", "incx"))): int(row["calls"])
            for row in csv.DictReader(read.splitlines())
        }

    def test_processes_and_threads_add_to_one_list(self):
        self.run_listing("""import threading
for _ in range(3): sized(0, 5, 6, 1)
os.mkdir("elsewhere"); os.chdir("elsewhere")
def work():
    for i in range(700): sized(1, 1 + i % 100, 7, -2)
for _ in range(3): os.fork()
threads = [threading.Thread(target=work) for _ in range(4)]
for thread in threads: thread.start()
for thread in threads: thread.join()
try:
    while True: os.wait()
except ChildProcessError: pass""")
        each = {("T", 7, k, -2): 8 * 4 * 7 for k in range(1, 101)}
        self.assertEqual(self.calls(), {("N", 5, 6, 1): 3} | each)
        self.assertEqual((self.folder / "list.csv").read_text().count("routine"), 1)

    def test_a_killed_process_has_listed_every_shape_and_most_calls(self):
        code = "for _ in range(1000): sized(0, 5, 6, 1)\nsized(0, 2, 3, 1)\nos.kill(os.getpid(), 9)"
        self.run_listing(code, status=-9)
        self.assertEqual(self.calls(), {("N", 5, 6, 1): 512, ("N", 2, 3, 1): 1})

    def test_a_later_run_adds_to_a_list_that_has_lost_its_last_line_end(self):
        self.run_listing("sized(0, 5, 6, 1)")
        self.write("list.csv", (self.folder / "list.csv").read_text().strip())
        self.run_listing("sized(0, 5, 6, 1)")
        self.assertEqual(self.calls(), {("N", 5, 6, 1): 2})

    def test_no_seeded_call_spoils_the_list(self):
        pick = random.Random(1).choice
        numbers = [-(2**31), -1, 0, 1, 2, 10**6, 10**6 + 1, 2 * 10**9, 2**31 - 1]
        given = [(pick([-1, 0, 1, 2, 3]), *(pick(numbers) for _ in "mnx")) for _ in range(1000)]
        self.run_listing(f"for call in {given}: sized(*call)")
        valid = [
            ("T", n, m, step) if op else ("N", m, n, step)
            for op, m, n, step in given
            if op in (0, 1, 2)
            and 0 < min(m, n) <= max(m, n) <= 2 * 10**9
            and 0 < abs(step) <= 10**6
        ]
        self.assertEqual(self.calls(), Counter(valid))

    def test_shapes_past_the_limit_are_left_out_with_one_warning(self):
        done = self.run_listing("for m in [*range(1, 50_010), 1]: sized(0, m, 6, 1)")
        self.assertEqual(done.stderr, "rungs: RUNGS_SHAPES gets only the first 50000 shapes\n")
        calls = self.calls()
        self.assertEqual((len(calls), calls["N", 1, 6, 1]), (50_000, 2))

    def test_a_file_that_cannot_take_the_list_is_named_once_and_kept(self):
        mine = self.write("mine.csv", "m,n,k\n1,2,3\n")
        os.mkfifo(self.folder / "pipe")
        for name, cause in [
            ("mine.csv", "not a list that the drop-in wrote"),
            ("absent/list.csv", "No such file"),
            ("pipe", "not a regular file"),
        ]:
            done = self.run_listing("print(sized(0, 5, 6, 1), sized(0, 5, 7, 1))", name=name)
            self.assertEqual(done.stdout, "121 121\n")
            self.assertRegex(done.stderr, rf"^rungs: cannot add .*/{name}: .*{cause}.*\n$")
        self.assertEqual(mine.read_text(), "m,n,k\n1,2,3\n")

    def test_a_full_disk_leaves_whole_rows(self):
        limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        done = self.run_listing(limit + "for m in range(1, 9): sized(0, m, 6, 1)")
        self.assertIn("there is no room", done.stderr)
        self.assertEqual(self.calls(), {("N", 1, 6, 1): 1, ("N", 2, 6, 1): 1})


if __name__ == "__main__":
    unittest.main()
