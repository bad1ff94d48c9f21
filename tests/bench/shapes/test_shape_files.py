"""--shapes as a user meets it: files as they come off a disk, and the summary of a run."""

import math
import re
import signal
import subprocess
import time
import unittest

from support import BUILD, ROOT, InFolder, read_rows

EMULATED = BUILD / "tests" / "sgemm-bench-cpu"
SHEET = "Größen\n\nName;M;N;K;TransA\nété;1\u00a0760;16;32;TRUE\nb;8;8;8;false\nc;1760;16;32;T\n"


class WithShapes(InFolder):
    def listed(self, *arguments):
        done = self.execute(EMULATED, "--dry-run", "--shapes", *arguments)
        return read_rows(self.write("listed.csv", done.stdout))

    def refusal(self, *arguments):
        # With no GPU the status would be 3, had the run got that far.
        done = self.execute(EMULATED, "--shapes", *arguments, status=2, CPU_GPU_MACHINE="no-device")
        self.assertEqual(done.stdout, "")
        return done.stderr


class Files(WithShapes):
    def test_encodings_and_line_ends(self):
        forms = [("utf-8", ""), *((e, "\ufeff") for e in ("utf-8", "utf-16-le", "utf-16-be"))]
        for encoding, bom in forms:
            for line_end in ("\n", "\r\n", "\r"):
                with self.subTest(encoding=encoding, bom=bom, line_end=line_end):
                    text = bom + SHEET.replace("\n", line_end)
                    rows = self.listed(self.write("a", text.encode(encoding)))
                    found = [(row["m"], row["transa"], row["calls"]) for row in rows]
                    self.assertEqual(found, [("1760", "T", "2"), ("8", "N", "1")])
                    bad = self.write("b", (text + "d;1;2;x;N").encode(encoding))
                    self.assertIn('b, line 7: k is "x"', self.refusal(bad))

    def test_a_stray_accent_in_a_title_a_comment_or_an_ignored_column(self):
        for text in [
            SHEET.replace("\u00a0", "").replace("Name", "N\u00b0") + "# voil\u00e0\n",
            "Gr\u00f6\u00dfen\n1760x16x32 # \u00e9t\u00e9\n8x8x8\n",
        ]:
            rows = self.listed(self.write("a", text.encode("cp1252")))
            self.assertEqual([row["m"] for row in rows], ["1760", "8"])

    def test_what_utf_8_cannot_explain_is_named(self):
        for text, encoding, cause in [
            (SHEET, "utf-16-le", "UTF-16 with no byte-order mark"),
            (SHEET, "utf-16-be", "UTF-16 with no byte-order mark"),
            (SHEET, "utf-32", "UTF-32"),
            (SHEET, "cp1252", "line 4: m is .*not UTF-8"),
            ("1\u00d72\u00d73", "cp1252", "line 1: .*not UTF-8"),
            ("m;n;k\n1\u2019760;2;3", "cp1252", "line 2: m is .*not UTF-8"),
            ("m\u00a0;n;k\n1;2;3", "cp1252", "line 1: .*not UTF-8"),
            ("m;n;k;batch\u00a0\n1;2;3;4", "cp1252", "line 1: .*batch.*not UTF-8"),
            ("m;n;k;count\n1;2;3;4\u00a0000", "cp1252", "line 2: calls is .*not UTF-8"),
        ]:
            with self.subTest(text=text, encoding=encoding):
                said = self.refusal(self.write("a", text.encode(encoding)))
                self.assertRegex(said, f"{cause}.*Save (it|the file) as UTF-8")
        self.assertNotIn("UTF-8", self.refusal(self.write("a", "m,n,k\n1,2,\u00e9")))

    def test_what_is_not_a_text_file(self):
        for content, cause in {
            b"": "is empty",
            b"PK\x03\x04\x14\0": "Save it as CSV",
            b"\x1f\x8b\x08\0": "is compressed",
            b"\x7fELF" + bytes(100): "has NUL bytes",
            "m,n,k\n1,2,34".encode("utf-16")[:-1]: "cut short",
        }.items():
            self.assertRegex(self.refusal(self.write("a.csv", content)), f"a.csv: .*{cause}")
        self.assertIn(".: Is a directory", self.refusal("."))
        self.assertIn(r"no\x1B: No such file", self.refusal("no\x1b"))
        self.assertIn("No such file", self.refusal("folder/" * 100))

    def test_a_pipe(self):
        command = 'echo 1x2x3 | "$0" --dry-run --shapes /dev/stdin'
        self.assertIn("col,N,N,1,2,3,", self.execute("sh", "-c", command, EMULATED).stdout)

    def test_built_in_names_and_files_of_those_names(self):
        self.write("deepbench", "1x2x3")
        self.assertEqual(len(self.listed("./deepbench")), 1)
        self.assertEqual(self.listed("deepbench"), self.listed(ROOT / "data/deepbench/shapes.csv"))
        self.assertNotEqual(
            self.listed("random")[0]["m"], self.listed("random", "--seed=2")[0]["m"]
        )

    def test_limits(self):
        with self.write("large", "").open("wb") as file:
            file.truncate((256 << 20) + 1)
        self.assertIn("limit of 256 MiB", self.refusal("large"))
        long = self.write("long", "1x2x3\n" * 1_000_001)
        self.assertIn("line 1000001: this is past the limit", self.refusal(long))

    def test_many_distinct_rows_load_quickly(self):
        self.write("a.csv", "m,n,k\n" + "".join(f"{i + 1},8,8\n" for i in range(100_000)))
        start = time.monotonic()
        done = self.execute(EMULATED, "--shapes", "a.csv", status=3, CPU_GPU_MACHINE="no-device")
        self.assertLess(time.monotonic() - start, 10)  # under sanitizers, on a busy machine
        self.assertIn("100000 distinct shapes", done.stderr)

    def test_dry_run_round_trips(self):
        text = "m,n,k,batch,routine,incx\n4,5,6,7,,\n4,1,6,,sgemv,-2\n4,5,6,7,,\n4,5,6,,,\n"
        flags = ["--input", "signed,huge"]
        first = self.listed(self.write("a.csv", text), "--transa", "N,T", *flags)
        self.assertEqual([row["routine"] for row in first[::4]], ["batched", "sgemv", "sgemm"])
        self.assertEqual(self.listed("listed.csv", *flags), first)

    def test_a_flag_never_overrides_the_file(self):
        self.write("a.csv", "m,n,k,layout\n1,2,3,col\n")
        self.assertIn("--layout does not go with a.csv", self.refusal("a.csv", "--layout", "row"))
        self.assertIn("--out would replace", self.refusal("a.csv", "--out", "./a.csv"))

    def test_routine_sgemm_refuses_a_batch(self):
        self.write("a.csv", "m,n,k,batch\n1,2,3,1\n")
        self.assertEqual(self.listed("a.csv", "--routine", "sgemm")[0]["routine"], "sgemm")
        self.write("a.csv", "m,n,k,batch\n1,2,3,1\n1,2,3,4\n")
        self.assertIn("a.csv, which has a batch of 4", self.refusal("a.csv", "--routine", "sgemm"))

    def test_ignored_columns_are_named_unless_they_are_ours(self):
        self.write("a.csv", "m,n,k,batch size\n1,2,3,4\n")
        first = self.execute(EMULATED, "--dry-run", "--shapes", "a.csv")
        self.assertIn('1 listed; ignored columns: "batch size"\n', first.stderr)
        again = self.execute(EMULATED, "--dry-run", "--shapes", self.write("b.csv", first.stdout))
        self.assertNotIn("ignored", again.stderr)


def trace_line(m):
    a, b = f"[type=R_32F rows={m} cols=4]", "[type=R_32F rows=4 cols=4]"
    return (
        "[2025-01-01 10:00:00][cublasLt][7][Trace][cublasLtSSSMatmul] "
        f"Adesc={a} Bdesc={b} Cdesc={a} Ddesc={a} computeDesc=[computeType=COMPUTE_32F]\n"
    )


class SeveralFiles(WithShapes):
    def test_the_traces_of_several_processes(self):
        logs = [trace_line(8) + trace_line(9), "", trace_line(8) + trace_line(7)[:99]]
        logs.append("[2025-01-01 10:00:00][cublasLt][7][Api][cublasLtCreate]\n")
        names = [self.write(f"trace_{i}.log", log).name for i, log in enumerate(logs)]
        rows = self.listed(*names)
        self.assertEqual([(row["m"], row["calls"]) for row in rows], [("8", "2"), ("9", "1")])
        self.assertEqual(self.listed(*names[:2], "--shapes", names[2], "--shapes", names[3]), rows)
        self.assertEqual(
            self.execute(EMULATED, "--dry-run", "--shapes", *names).stderr,
            "trace_0.log and 3 more: 2 distinct shapes of 3 listed; "
            "skipped 1 line cut short at the end; skipped 2 files with no product\n",
        )
        self.assertIn("no FP32 product", self.refusal(names[1], names[3]))

    def test_a_trace_that_processes_shared(self):
        for log in (trace_line(8) + "\0" * 9, "\0" * 900, trace_line(8)[:99] + "\n"):
            cause = self.refusal(self.write("trace.log", log + trace_line(9)))
            self.assertIn("CUBLASLT_LOG_FILE=trace_%i.log", cause)

    def test_each_file_has_its_own_format(self):
        self.write("a", "k,n,m,trans\n3,2,1,TN\n3,2,1,NN\n")
        self.write("b", "Title\n1x2x3\n")
        found = [(row["m"], row["transa"], row["calls"]) for row in self.listed("a", "b")]
        self.assertEqual(found, [("1", "T", "1"), ("1", "N", "2")])
        self.assertIn("--transa does not go with a,", self.refusal("b", "a", "--transa", "T"))

    def test_a_bad_file_among_good_ones(self):
        self.write("a", "1x2x3\n")
        self.assertIn("b, line 2: k is", self.refusal("a", self.write("b", "m,n,k\n1,2,x").name))
        self.assertIn("b: has no header", self.refusal("a", self.write("b", "words").name))
        self.assertIn("c: No such file", self.refusal("a", "c"))
        self.assertIn("names ./a twice", self.refusal("a", "./a"))
        self.assertIn("--out would replace", self.refusal("a", "b", "--out", "b"))
        self.assertIn("at most 2000 files", self.refusal(*map(str, range(2001))))

    def test_transposes_that_differ_between_files_are_not_merged(self):
        self.write("a", "m,n,k,x\n1,2,3,T\n")
        self.write("b", "x,m,n,k\nN,1,2,3\n")
        self.assertIn("b, line 2: the row repeats", self.refusal("a", "b"))


class Sizes(InFolder):
    def test_a_comma_that_could_be_for_thousands(self):
        done = self.execute(EMULATED, "--dry-run", "--sizes", "1,760x128x512")
        rows = read_rows(self.write("listed.csv", done.stdout))
        self.assertEqual([row["m"] for row in rows], ["1", "760"])
        self.assertIn("If you mean 1760x128x512", done.stderr)
        self.assertEqual(self.execute(EMULATED, "--dry-run").stderr, "")


class Summary(WithShapes):
    def test_figures_follow_from_the_csv(self):
        text = "m,n,k,batch\n9,9,9,\n20,4,30,\n9,9,9,\n5,6,7,3\n99999,99999,99999,\n"
        done = self.execute(EMULATED, "--shapes", self.write("a.csv", text), "--out", "out.csv")
        rows = read_rows(self.folder / "out.csv")
        self.assertEqual([row["kernel"] for row in rows], ["auto", "auto-fast"] * 4)
        self.assertEqual([row["calls"] for row in self.listed("out.csv")], ["2", "1", "1", "1"])
        self.assertRegex(done.stdout, r"\n5x6x7 col NN, batch of 3 +auto ")
        self.assertIn("\nSummary (4 distinct shapes of 5 listed)", done.stdout)

        score = done.stdout.split("\nauto, signed input: ")[1].split("\n\n")[0]
        self.assertIn("3 of 4 shapes verified; the figures leave out 1 skipped\n", score)
        ok = [row for row in rows[::2] if row["outcome"] == "ok"]
        speedups = sorted(float(row["speedup"]) for row in ok)
        ours, theirs = (
            sum(float(row[column]) * int(row["calls"]) for row in ok)
            for column in ("median_us", "cublas_us")
        )
        expected = [math.prod(speedups) ** (1 / 3), theirs / ours, *speedups]
        for shown, figure in zip(re.findall(r" (\S+)x\s", score), expected, strict=True):
            self.assertAlmostEqual(float(shown), figure, delta=min(0.006, 0.06 * figure))
        self.assertIn(f"by {ok[0]['chosen']} (", score)

    def test_no_figure_without_a_verified_shape(self):
        done = self.execute(EMULATED, "--shapes", self.write("a", "99999x99999x99999"), status=2)
        self.assertIn("0 of 1 shape verified", done.stdout)
        self.assertNotIn("geometric mean", done.stdout)

    def test_an_interrupted_run_is_partial(self):
        shapes = self.write("a", "".join(f"{m}x9x9\n" for m in range(1, 1000)))
        out = self.write("out.csv", "")
        command = [EMULATED, "--kernels", "naive", "--shapes", shapes, "--out", out]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as bench:
            while not read_rows(out) and bench.poll() is None:
                time.sleep(0.05)
            bench.send_signal(signal.SIGINT)
            table = bench.communicate(timeout=60)[0].decode()
        self.assertEqual(bench.returncode, 130)
        self.assertIn("Partial summary", table)
        self.assertIn(f"leave out {999 - len(read_rows(out))} not reached", table)


if __name__ == "__main__":
    unittest.main()
