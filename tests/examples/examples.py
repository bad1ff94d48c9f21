"""Runs the examples. Usage: examples.py cpu|gpu SOURCES PROGRAMS [unittest's arguments]"""

import importlib.util
import re
import sys
import unittest
from pathlib import Path

from support import BUILD, InFolder, require_gpu

ON_GPU = sys.argv.pop(1) == "gpu"
SOURCES, PROGRAMS = Path(sys.argv.pop(1)).resolve(), Path(sys.argv.pop(1)).resolve()


class Examples(InFolder):
    def output(self, name):
        return self.execute(PROGRAMS / name).stdout

    def test_random_product(self):
        versions, *lines = self.output("random_product").splitlines()
        self.assertRegex(versions, r"^Rungs \d+\.\d+\.\d+, CUDA runtime \d+, driver \d+, cuRAND \d")
        self.assertEqual(lines[::4], ["A =", "B =", "A B ="])
        rows = [[float(word) for word in line.split()] for line in lines if "=" not in line]
        a, b, c = rows[:3], rows[3:6], rows[6:]
        self.assertEqual(len({value for row in a + b for value in row}), 18)
        for i in range(3):
            for j in range(3):
                self.assertAlmostEqual(
                    c[i][j], sum(a[i][q] * b[q][j] for q in range(3)), delta=4e-6
                )

    def test_layouts(self):
        self.assertEqual(
            self.output("layouts").splitlines(),
            [
                "row-major, the memory of C is 6 10 10 12",
                "column-major, the memory of C is 6 7 13 12",
            ],
        )

    def test_matrix_vector(self):
        result, error = self.output("matrix_vector").splitlines()
        self.assertEqual(result, "y = 10 20 30 40 50")
        self.assertRegex(error, r"^with lda 1, status 1: .*lda is 1.*at least.* 4")

    @unittest.skipUnless(ON_GPU and importlib.util.find_spec("torch"), "needs PyTorch and a GPU")
    def test_from_python(self):
        done = self.execute(sys.executable, SOURCES / "from_python.py", BUILD / "librungs.so")
        self.assertLess(float(re.search(r"Rungs: relative error (\S+)", done.stdout)[1]), 2e-6)


if __name__ == "__main__":
    if ON_GPU:
        require_gpu()
    unittest.main()
