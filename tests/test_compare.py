"""scripts/compare."""

import random
import sys
import unittest

from support import ROOT, InFolder

USUAL = {
    "gpu": "Card A",
    "kernel": "tiled",
    "math": "fp32",
    "m": 64,
    "n": 64,
    "k": 64,
    "input": "signed",
    "cache": "cold",
    "outcome": "ok",
    "median_us": 1000.5,
    "tflops": 1.5,
    "cublas_us": 500.5,
    "speedup": 0.5,
    "spread": 0.004,
    "cublas_version": "13.1.0",
    "gpu_id": "GPU-01",
}


def as_csv(rows, delimiter=","):
    lines = [USUAL, *((USUAL | row).values() for row in rows)]
    return "".join(delimiter.join(map(str, line)) + "\n" for line in lines)


class Compare(InFolder):
    def compare(self, old, new, *flags, status=0):
        for name, rows in (("old.csv", old), ("new.csv", new)):
            self.write(name, as_csv(rows) if isinstance(rows, list) else rows)
        script = ROOT / "scripts/compare.py"
        return self.execute(sys.executable, script, "old.csv", "new.csv", *flags, status=status)

    def test_slower_fails_and_faster_does_not(self):
        done = self.compare([{}], [{"median_us": 1050.5}], status=1)
        self.assertRegex(done.stdout, r"^slower +tiled at 64x64x64: \+5\.0% ")
        self.assertRegex(self.compare([{}], [{"median_us": 950}]).stdout, "^faster")
        self.assertEqual(done.stderr, "")

    def test_noise_is_no_change(self):
        for old, new in [
            ({}, {"median_us": 1020}),
            ({"spread": 0.08}, {"median_us": 1060}),
            ({}, {"median_us": 1060, "spread": 0.08}),
            ({}, {"median_us": 1050, "cublas_us": 525.5}),  # the whole card slowed
        ]:
            self.assertIn("1 unchanged", self.compare([old], [new]).stdout)
        self.compare([{}], [{"median_us": 1020}], "--least", "1", status=1)
        self.compare([{}], [{"median_us": 1090}], "--least=10%")

    def test_a_slower_cublas_hides_nothing_when_it_has_a_reason(self):
        for reason in ({"gpu": "Card B"}, {"cublas_version": "12.0.0"}, {"cache": "warm"}):
            new = {"median_us": 2000, "cublas_us": 1001} | reason
            done = self.compare([{}], [new], status=1)
            self.assertRegex(
                done.stderr, f"warning: the .* differ: .*then .*{next(iter(reason.values()))}"
            )

    def test_a_card_that_slowed_far_is_no_excuse(self):
        done = self.compare([{}], [{"median_us": 2001, "cublas_us": 1001}], status=1)
        self.assertIn("cuBLAS's own time changed by +100.0%", done.stderr)

    def test_another_card_of_the_same_model(self):
        self.assertIn("GPU-01, then GPU-02", self.compare([{}], [{"gpu_id": "GPU-02"}]).stderr)
        self.assertEqual(self.compare([{"gpu_id": ""}], [{}]).stderr, "")

    def test_outcomes(self):
        for old, new, verdict, status in [
            ("ok", "wrong", "broken", 1),
            ("ok", "skipped", "broken", 1),
            ("unsupported", "failed", "broken", 1),
            ("wrong", "ok", "mended", 0),
            ("wrong", "wrong", "untimed", 0),
        ]:
            done = self.compare([{"outcome": old}], [{"outcome": new}], status=status)
            self.assertIn(f"1 {verdict}.", done.stdout)

    def test_rows_match_in_any_order(self):
        chance = random.Random(1)
        rows = [
            {"m": m, "input": family, "cache": cache, "median_us": chance.uniform(1, 9000)}
            for m in (8, 9, 10)
            for family in ("signed", "normal")
            for cache in ("cold", "warm")
        ]
        done = self.compare(rows, [*chance.sample(rows[1:], len(rows) - 1), {"kernel": "new"}])
        self.assertIn("Rows matched: 11 unchanged.", done.stdout)
        self.assertIn("only old.csv has 1 of the rows: tiled at 8x64x64", done.stderr)
        self.assertIn("only new.csv has 1 of the rows: new at", done.stderr)

    def test_a_spreadsheet_s_copy_is_the_same(self):
        saved = as_csv([{}], ";").replace(".5", ",5").replace("0.004", "4,00E-03")
        saved = f"My run\r\n\r\n{saved}".replace("1000,5", "1.000,5").encode("utf-16")
        done = self.compare([{}], saved, "--least", "0")
        self.assertEqual((done.stdout.split(":")[-1], done.stderr), (" +0.0%.\n", ""))

    def test_refusals(self):
        for new, flags, cause in [
            ([{"m": 65}], [], "no kernel on the same problem"),
            ([{"spread": "low"}], [], 'new.csv, line 2: spread is "low"'),
            ([{"median_us": 0}], [], 'median_us is "0"'),
            ("m,n,k\n1,2,3\n", [], "no column named cublas_us"),
            ([{}], ["--least", "nan"], "invalid percentage"),
        ]:
            self.assertIn(cause, self.compare([{}], new, *flags, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
