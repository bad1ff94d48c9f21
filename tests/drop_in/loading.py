"""The drop-in under LD_PRELOAD: what it exports, which cuBLAS it finds, and what it prints."""

import re
import sys
import unittest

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


class Loading(InFolder):
    def python(self, code, **environment):
        return self.execute(sys.executable, "-c", PRELUDE + code, **PRELOAD, **environment)

    def test_exports_only_functions_of_cublas_and_needs_no_cuda_library(self):
        library = BUILD / "librungs_cublas.so"
        listing = self.execute("nm", "-D", "--defined-only", library).stdout
        names = re.findall(r" [^A] (\S+)", listing)  # A is for the name of a version
        self.assertEqual(len(names), 16)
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

    def test_a_null_handle_is_left_to_cublas(self):
        done = self.python("print(extension(121)(None))", RUNGS_REPORT="1")
        self.assertEqual(done.stdout, "121\n")
        self.assertIn("1 passed: an argument is not valid", done.stderr)

    def test_a_call_with_no_cublas_gets_a_status(self):
        code = "print(ctypes.CDLL(None).cublasDestroy_v2(8))"
        self.assertEqual(self.python(code).stdout, "1\n")  # CUBLAS_STATUS_NOT_INITIALIZED

    def test_says_nothing_unless_asked_and_concerned(self):
        self.assertEqual(self.python(ONE_CALL).stderr, "")
        self.assertEqual(self.python("", RUNGS_REPORT="1").stderr, "")
        unused = self.python("extension(121)", RUNGS_REPORT="1")
        self.assertEqual(unused.stderr, "rungs: took 0 calls, and passed 0 to cuBLAS\n")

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


if __name__ == "__main__":
    unittest.main()
