"""scripts/compare."""

import io
import os
import random
import signal
import subprocess
import unittest
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from rungs import command, compare
from support import PYTHON, ROOT, InFolder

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
    "rms_error": 2.5e-8,
    "cublas_version": "13.1.0",
    "gpu_id": "GPU-01",
    "command": "sweep",
    "detail": "",
    "code": "sm_90",
    "gpu_arch": "sm_90",
    "gpu_limits": "",
    "tuning": "",
}
COMPARE = (*PYTHON, "rungs.compare")


def as_csv(rows, delimiter=","):
    lines = [USUAL, *((USUAL | row).values() for row in rows)]
    return "".join(delimiter.join(map(str, line)) + "\n" for line in lines)


class Epilogues(InFolder):
    def test_rows_match_by_epilogue_and_a_file_with_no_such_column_has_none(self):
        header, row = as_csv([{}]).splitlines()
        self.write("old.csv", as_csv([{}]))
        for epilogue, status in [("none", 0), ("", 0), ("bias", 2), ("swish", 2)]:
            self.write("new.csv", f"{header},epilogue\n{row},{epilogue}\n")
            done = self.execute(*COMPARE, "old.csv", "new.csv", status=status)
        self.assertIn("one of none, default, relu", done.stderr)


class Compare(InFolder):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(self.folder)

    def compare(self, old, new, *flags, status=0):
        for name, rows in (("old.csv", old), ("new.csv", new)):
            self.write(name, as_csv(rows) if isinstance(rows, list) else rows)
        return self.in_process("old.csv", "new.csv", *flags, status=status)

    def in_process(self, *arguments, status=0):
        """Starting Python would take most of the time."""
        with (
            mock.patch("sys.argv", ["compare", *map(str, arguments)]),
            redirect_stdout(io.StringIO()) as stdout,
            redirect_stderr(io.StringIO()) as stderr,
        ):
            try:
                code = command.run("compare", compare.main)
            except SystemExit as refusal:
                code = refusal.code
        self.assertEqual(code, status, stdout.getvalue() + stderr.getvalue())
        return SimpleNamespace(stdout=stdout.getvalue(), stderr=stderr.getvalue())

    def test_slower_fails_and_faster_does_not(self):
        done = self.compare([{}], [{"median_us": 1050.5}], status=1)
        self.assertRegex(done.stdout, r"^slower +tiled at 64x64x64: \+5\.0% ")
        self.assertRegex(self.compare([{}], [{"median_us": 950}]).stdout, "^faster")
        self.assertEqual(done.stderr, "")

    def test_no_noise_hides_a_doubling(self):
        done = self.compare([{}], [{"median_us": 2100, "spread": 0.9}], status=1)
        self.assertRegex(done.stdout, "^slower")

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

    def test_other_code_counts_as_another_card(self):
        older = {"code": "sm_80", "median_us": 2000}
        done = self.compare([{}], [older], status=1)
        self.assertIn("the cards differ: Card A, then sm_80 code on a Card A", done.stderr)
        self.assertIn("2 unchanged", self.compare([{}, older], [older, {}]).stdout)

    def test_a_file_that_names_no_code_has_the_cards_own(self):
        self.assertEqual(self.compare([{"code": "", "gpu_arch": ""}], [{}]).stderr, "")

    def test_limits_and_tunings_are_warned_of(self):
        warnings = self.compare([{}], [{"gpu_limits": "sms=68", "tuning": "mine.txt"}]).stderr
        self.assertRegex(warnings, "the settings differ: .*, then .*limited to sms=68")
        self.assertIn("the tunings differ: built-in, then mine.txt", warnings)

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
            ("wrong", "wrong", "broken", 1),
            ("failed", "failed", "broken", 1),
            ("skipped", "skipped", "untimed", 2),
            ("wrong", "unsupported", "untimed", 2),
            ("skipped", "ok", "mended", 2),
        ]:
            done = self.compare([{"outcome": old}], [{"outcome": new}], status=status)
            self.assertIn(f"1 {verdict}.", done.stdout)

    def test_what_the_other_card_cannot_run_is_not_broken(self):
        for other in ({"gpu": "Card B"}, {"code": "sm_80"}, {"gpu_limits": "shared=64"}):
            for outcome in ("unsupported", "skipped"):
                runs = [{}, {"m": 8}], [other, other | {"m": 8, "outcome": outcome}]
                for old, new in (runs, runs[::-1]):
                    self.assertIn("1 unchanged, 1 on one card only.", self.compare(old, new).stdout)
            self.compare([{}], [other | {"outcome": "failed"}], status=1)
        self.compare([{}], [{"outcome": "unsupported", "gpu_id": "GPU-02"}], status=1)

    def test_the_summary_has_a_line_for_each_kernel(self):
        old = [{}, {"m": 8}, {"kernel": "naive"}]
        new = [{"median_us": 250.125, "speedup": 2}, {"m": 8}, old[2] | {"outcome": "wrong"}]
        lines = [
            " ".join(line.split()) for line in self.compare(old, new, status=1).stdout.split("\n")
        ]
        self.assertIn("tiled -50.0% 0.50x 1.00x 1 faster, 1 unchanged", lines)
        self.assertIn("naive 1 broken", lines)

    def test_kernels_of_different_names_can_be_paired(self):
        mine = {"kernel": "mine.cu BM=64", "median_us": 2001, "math": "tf32"}
        self.assertIn("use --pair", self.compare([{}], [mine], status=2).stderr)
        both = [{}, mine, {"kernel": "other", "outcome": "wrong"}]
        done = self.compare(both, both, "--pair", "tiled", mine["kernel"], status=1)
        self.assertRegex(done.stdout, r"^slower +mine.cu BM=64 against tiled at 64x64x64: \+100")
        self.assertIn("math classes of mine.cu BM=64 against tiled differ: fp32, then", done.stderr)
        pairs = ("--pair", mine["kernel"], "tiled", "--pair", "tiled", "tiled")
        self.assertIn("1 faster, 1 unchanged.", self.compare(both, both, *pairs).stdout)
        done = self.compare([{}, {"m": 8}], [mine], "--pair", "tiled", mine["kernel"], status=1)
        self.assertIn("missing tiled: 1 of 2 rows", done.stdout)
        done = self.compare([{}], [mine], "--pair", "tiled", "mine", status=2)
        self.assertIn('new.csv has no kernel named "mine". It has: mine.cu BM=64', done.stderr)

    def test_one_timed_row_is_enough_to_compare(self):
        rows = [{}, {"m": 8, "outcome": "skipped"}]
        self.assertIn("1 unchanged, 1 untimed.", self.compare(rows, rows).stdout)
        self.assertIn("no row was timed in both", self.compare(rows[1:], rows, status=2).stderr)

    def test_missing_rows_fail_unless_a_subset_is_allowed(self):
        old = [{"kernel": kernel, "m": m} for kernel in ("tiled", "naive") for m in range(1, 8)]
        lines = self.compare(old, old[:6], status=1).stdout.splitlines()
        self.assertEqual(lines[0], "missing tiled: 1 of 7 rows: 7x64x64")
        self.assertRegex(lines[1], r"^missing naive: 7 of 7 rows: 1x64x64; .* 5x64x64; \.\.\.$")
        self.assertRegex(lines[-1], "missing from new.csv: 8.*--subset")
        self.assertIn("only old.csv has 8", self.compare(old, old[:6], "--subset").stderr)
        self.compare(old, [old[0] | {"median_us": 2000}], "--subset", status=1)

    def test_missing_rows_are_told_apart_by_their_settings(self):
        done = self.compare([{}, {"cache": "warm"}], [{}], status=1)
        self.assertRegex(done.stdout, r"missing tiled \(.*warm cache\): 1 of 1 rows")

    def test_a_new_row_must_not_be_a_fault(self):
        for new in ({"kernel": "mine"}, {"m": 9}, {"input": "huge"}):
            for outcome in ("wrong", "failed"):
                done = self.compare([{}], [{}, new | {"outcome": outcome}], "--subset", status=1)
                self.assertRegex(done.stdout, f"^broken .*: new, and {outcome}")
        self.compare([{}], [{}, {"kernel": "mine", "outcome": "unsupported"}])

    def test_a_repeat_hides_no_fault(self):
        self.assertIn("now wrong", self.compare([{}], [{"outcome": "wrong"}, {}], status=1).stdout)

    def test_accuracy_may_find_an_input_that_cublas_gets_wrong(self):
        right = {"command": "accuracy", "kernel": "cublas-tf32", "input": "huge"}
        wrong = right | {"outcome": "wrong", "detail": "chosen input: 9 elements are wrong"}
        self.compare([{}, wrong], [{}, wrong])
        self.compare([{}], [{}, wrong])
        self.compare([{}, right], [{}, wrong], status=1)
        for other in ({"kernel": "mine"}, {"command": "sweep"}, {"detail": "integers: 9"}):
            self.compare([{}, wrong | other], [{}, wrong | other], status=1)

    def test_each_recorded_run_agrees_with_itself(self):
        recorded = [path for path in ROOT.glob("results/*/*.csv") if path.stem != "programs"]
        recorded.remove(ROOT / "results/counts/ladder.csv")
        self.assertTrue(recorded)
        for path in recorded:
            done = self.in_process(path, path)
            self.assertRegex(done.stdout, r"\nRows matched: \d+ unchanged(, \d+ untimed)?\. ")
            self.assertEqual(done.stderr, "")

    def test_an_error_that_grew_fails_whatever_the_speed(self):
        done = self.compare([{}], [{"rms_error": 3e-4, "median_us": 500}], status=1)
        self.assertIn("tiled at 64x64x64: RMS error 2.5e-08, now 0.0003\n", done.stdout)
        self.assertIn("1 less accurate, 1 faster.", done.stdout)
        for both, old, new in [
            ({}, 2.5e-8, 2e-7),
            ({}, 0, 1e-6),
            ({}, 1e-6, "inf"),
            ({"m": 1, "n": 1}, 2.5e-8, 3e-4),
            ({"input": "log-normal", "command": "accuracy"}, 2.5e-8, 3e-4),
        ]:
            self.compare([both | {"rms_error": old}], [both | {"rms_error": new}], status=1)
        self.compare([{}], [{"rms_error": 2e-7}], "--error-factor", "10")
        self.compare([{}], [{"rms_error": 5e-8}], "--error-factor", "1.5", status=1)

    def test_ordinary_changes_of_error_pass(self):
        for both, old, new in [
            ({}, 1e-6, 3e-6),
            ({}, 3e-4, 2.5e-8),
            ({}, 0, 6e-8),
            ({"m": 1, "n": 1}, 3e-8, 4e-6),
            ({"input": "log-normal"}, 1e-8, 2e-7),
        ]:
            done = self.compare([both | {"rms_error": old}], [both | {"rms_error": new}])
            self.assertIn("1 unchanged", done.stdout)
        self.compare([{"input": "zeros", "rms_error": 0}], [{"rms_error": 1e-6}])
        self.assertIn("rms_error of 1", self.compare([{}], [{"rms_error": ""}]).stderr)

    def test_output_that_cannot_be_written(self):
        self.compare([{}], [{"median_us": 2000, "gpu_id": "GPU-02"}], status=1)
        for words, message in [
            ("old.csv old.csv >/dev/full", "No space left"),
            ("old.csv new.csv >/dev/full", "No space left"),
            ("--help >/dev/full", "No space left"),
            ("old.csv old.csv >&-", "Bad file descriptor"),
            ("old.csv new.csv >/dev/full 2>&1", "^$"),
            ("old.csv none.csv 2>/dev/full", "^$"),
        ]:
            shell = ("sh", "-c", f'"$@" {words}', "sh", *COMPARE)
            done = self.execute(*shell, status=2, PYTHONUNBUFFERED="")
            self.assertRegex(done.stderr, message)
            self.assertNotRegex(done.stderr, "Traceback|Exception")

    def test_a_reader_that_has_left_ends_it_quietly(self):
        path = self.write("a.csv", as_csv([{}]))
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer) as pipe:
            done = subprocess.run([*COMPARE, path, path], stdout=pipe, stderr=subprocess.PIPE)
        self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, b""))

    def test_a_missing_python_is_not_taken_for_a_slower_kernel(self):
        self.program("bin/python3", "exit 1")
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        done = self.execute(ROOT / "scripts/compare", "--help", status=2, PATH=path)
        self.assertIn("needs python3", done.stderr)

    def test_files_in_the_current_folder_shadow_no_module(self):
        for name in ("csv.py", "runpy.py", "rungs/__init__.py"):
            self.write(name, "raise SystemExit(9)")
        path = self.write("a.csv", as_csv([{}]))
        self.execute(ROOT / "scripts/compare", path, path, PYTHONPATH="")

    def test_a_name_that_the_locale_lacks(self):
        path = self.write("a.csv", as_csv([{}, {"kernel": "\u03b1", "outcome": "wrong"}]))
        done = self.execute(*COMPARE, path, path, status=1, PYTHONIOENCODING="ascii")
        self.assertIn("\u03b1 at", done.stdout)

    def test_rows_match_in_any_order(self):
        chance = random.Random(1)
        rows = [
            {"m": m, "input": distribution, "cache": cache, "median_us": chance.uniform(1, 9000)}
            for m in (8, 9, 10)
            for distribution in ("signed", "normal")
            for cache in ("cold", "warm")
        ]
        shuffled = chance.sample(rows[1:], len(rows) - 1)
        done = self.compare(rows, [*shuffled, {"kernel": "new"}], "--subset")
        self.assertIn("Rows matched: 11 unchanged.", done.stdout)
        self.assertIn("only old.csv has 1 of the rows: tiled at 8x64x64", done.stderr)
        self.assertIn("only new.csv has 1 of the rows: new at", done.stderr)

    def test_a_spreadsheet_s_copy_is_the_same(self):
        saved = as_csv([{}], ";").replace(".5", ",5").replace("0.004", "4,00E-03")
        saved = f"My run\r\n\r\n{saved}".replace("1000,5", "1.000,5").encode("utf-16")
        done = self.compare([{}], saved, "--least", "0")
        self.assertEqual((done.stdout.split(":")[-1], done.stderr), (" +0.0%.\n", ""))

    def test_a_stray_accent_in_the_detail_does_no_harm(self):
        self.compare([{}], as_csv([{"detail": "r\u00e9p\u00e9t\u00e9"}]).encode("cp1252"))

    def test_refusals(self):
        for new, flags, cause in [
            ([{"m": 65}], [], "no kernel on the same problem"),
            ([{"spread": "low"}], [], 'new.csv, line 2: spread is "low"'),
            ([{"median_us": 0}], [], 'median_us is "0"'),
            ([{"median_us": 1e-320}], [], "from 1e-30 to 1e+30"),
            ([{"rms_error": "#NUM!"}], [], 'rms_error is "#NUM!"'),
            ([{"detail": '"see'}, {"m": 9}], [], "new.csv, line 2: a quote"),
            ([{}], ["--error-factor", "0.5"], "invalid factor"),
            ("m,n,k\n1,2,3\n", [], "no column named cublas_us"),
            ([{}], ["--least", "nan"], "invalid percentage"),
        ]:
            self.assertIn(cause, self.compare([{}], new, *flags, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
