"""A result file is also a list of shapes, so Python and C must read its integers alike."""

import random
import re
import subprocess
import unittest

from rungs.command import InputError
from rungs.results.rows import read_results
from support import BUILD, InFolder

ROW = {"gpu": "A", "kernel": "a", "math": "fp32", "outcome": "ok", "tflops": "1", "speedup": "1"}
ROW |= dict.fromkeys(("m", "n", "k", "batch", "incx", "incy", "calls"), "1")
ROUTINES = {"n": "sgemm", "batch": "batched", "incx": "sgemv", "incy": "sgemv"}
COLUMNS = ("m", "n", "k", "batch", "incx", "incy", "calls")
SEPARATORS = [*",,,...'\u2019 \u00a0\u202f\u2009\u2007\t_", "  "]


def random_cell(chance):
    separator = chance.choice(SEPARATORS)
    cell = chance.choice([*[""] * 8, "+", "-", "-", "\u2212"])
    cell += chance.choice(["1", "1", "2", "16", "760", "1024", "0", "024", "\u0661"])
    for _ in range(chance.choice([0, 0, 1, 1, 2, 3])):
        cell += separator if chance.random() < 0.9 else chance.choice(SEPARATORS)
        cell += chance.choice(["000", "000", "024", "760", "76", "0000"])
    cell += chance.choice([*[""] * 8, ".", ".0", ",00", ".000", ".5", ".02", ",760"])
    return cell + chance.choice([*[""] * 12, "e0", "E+03", "e2", "e05", "e-1", "e100", "e", "k"])


class Integers(InFolder):
    def in_python(self, text):
        try:
            [r] = read_results(self.write("in.csv", text))
        except InputError:
            return None
        options = r.problem.options
        return [*r.shape, options.batch, options.incx, options.incy, r.calls]

    def in_c(self, texts):
        given = "".join(f"{text}\0" for text in texts).encode()
        listed = subprocess.check_output([BUILD / "tests/list_shapes"], input=given).decode()
        pattern = r"(\d+)x(\d+)x(\d+) cNN(?: b(\d+))?(?: v(\S+),(\S+))?(?: \*(\d+))?"
        matches = (re.fullmatch(pattern, line) for line in listed.splitlines())
        return [found and [int(number) for number in found.groups("1")] for found in matches]

    def test_both_readers_give_the_same_answer(self):
        chance, texts = random.Random(1), []
        for _ in range(2000):
            column, delimiter = chance.choice(COLUMNS), chance.choice(",;\t")
            row = ROW | {"routine": ROUTINES.get(column, "sgemm")}
            row[column] = f'"{random_cell(chance)}"'
            row["tflops"] = chance.choice(['"1.5"', '"1,5"'])
            texts.append(f"{delimiter.join(row)}\n{delimiter.join(row.values())}\n")
        answers = self.in_c(texts)
        self.assertTrue(300 < answers.count(None) < 1700, answers.count(None))
        for text, answer in zip(texts, answers, strict=True):
            self.assertEqual(self.in_python(text), answer, text)


if __name__ == "__main__":
    unittest.main()
