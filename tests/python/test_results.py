"""Reading result files, as they are written and as people save them again."""

import math
import random
import unittest
from dataclasses import replace

from rungs.command import InputError
from rungs.results.rows import Peaks, Shape, Speed, read_results
from rungs.results.table import MAX_BYTES
from support import ACCURACY_SAMPLE, HEADER, LIST_SAMPLE, ROOT, ROWS, SAMPLE, InFolder


class Reading(InFolder):
    def read(self, content):
        return [replace(r, source=None) for r in read_results(self.write("in.csv", content))]

    def test_clean_file(self):
        first, *_, last = self.read(SAMPLE)
        self.assertEqual((first.gpu, first.kernel, first.math), ("Card A", "naive", "fp32"))
        self.assertEqual((first.shape, first.speed), (Shape(1000, 1000, 1000), Speed(0.5, 0.0125)))
        self.assertEqual(first.conditions, ("column-major", "NN"))
        self.assertEqual((last.outcome, last.speed), ("wrong", None))

    def test_a_wrong_kernel_has_no_speed_whatever_the_file_says(self):
        self.assertIsNone(self.read(SAMPLE.replace("wrong,,", "wrong,99,2"))[-1].speed)

    def test_saved_in_other_ways(self):
        chance, clean = random.Random(1), self.read(SAMPLE)
        for _ in range(300):
            delimiter, mark, group = chance.choice(
                [",.,", ";,\u2019", ";,\u00a0", "\t.,", "\t, ", ";.'"]
            )
            order = chance.sample(range(12), 12)
            lines = chance.choice([[], ["My results", ""], [f"sep={delimiter}"]])
            for line in [chance.choice([HEADER, HEADER.upper()]), *ROWS]:
                cells = line.replace(".", "\0").split(",")
                cells = [cell.replace("\0", mark).replace("1000", f"1{group}000") for cell in cells]
                cells = [
                    f'"{c}"' if delimiter in c or chance.random() < 0.3 else f"{c} " for c in cells
                ]
                lines.append(
                    delimiter.join(cells[i] for i in order) + chance.choice(["", delimiter])
                )
                lines += chance.choice([[], [], [""], [delimiter * 11]])
            text = chance.choice(["\n", "\r\n", "\r"]).join(lines)
            encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
            text = "\ufeff" * (encoding == "utf-16-be") + text
            self.assertEqual(self.read(text.encode(encoding)), clean, (encoding, text))

    def test_a_stray_accent_in_a_title_a_comment_or_an_ignored_column(self):
        rows = [f"{row},\u00e9t\u00e9" for row in ROWS]
        text = "\n".join(["R\u00e9sultats", f"{HEADER},N\u00b0", "# voil\u00e0", *rows])
        self.assertEqual(self.read(text.encode("cp1252")), self.read(SAMPLE))

    def test_what_utf_8_cannot_explain_is_named(self):
        for text, encoding, cause in [
            (SAMPLE, "utf-16-le", "UTF-16 with no byte-order mark"),
            (SAMPLE, "utf-16-be", "UTF-16 with no byte-order mark"),
            (SAMPLE, "utf-32", "UTF-32"),
            (SAMPLE.replace("wrong", "wrong\u00a0"), "cp1252", "line 5: outcome is not UTF-8"),
            (SAMPLE.replace("4096", "4\u00a0096"), "cp1252", "line 4: m is not UTF-8"),
            (SAMPLE.replace("tflops", "tflops\u00a0"), "cp1252", "named tflops.*not UTF-8"),
            (LIST_SAMPLE.replace("calls", "calls\u00a0"), "cp1252", "calls is not UTF-8"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(InputError, f"{cause}.*as UTF-8"):
                self.read(text.encode(encoding))

    def test_kernels_from_files_whose_names_are_not_utf_8(self):
        text = SAMPLE.replace("naive", "pav\u00e9.cu").replace("tiled", "pav\u00e8.cu")
        names = {result.kernel for result in self.read(text.encode("latin-1"))}
        self.assertEqual(names, {r"pav\xe9.cu", r"pav\xe8.cu"})

    def test_errors(self):
        clean = self.read(ACCURACY_SAMPLE)
        self.assertEqual([r.error for r in clean[:4]], [1e-7, 0.00025, 0, math.inf])
        self.assertIsNone(clean[-1].error)
        self.assertEqual({r.conditions for r in clean}, {()})
        saved = ACCURACY_SAMPLE.upper().replace(",", ";").replace(".", ",")
        saved = self.read(saved.replace(";0;", ";0,00E+00;"))
        self.assertEqual(
            [(r.distribution, r.error) for r in saved], [(r.distribution, r.error) for r in clean]
        )

    def test_a_spreadsheet_with_decimal_commas_may_leave_an_exponent_s_point(self):
        saved = ACCURACY_SAMPLE.replace(",", ";").replace(".", ",").replace("2,5e-07", "2.500e-07")
        self.assertEqual(self.read(saved), self.read(ACCURACY_SAMPLE))

    def test_headings_may_be_words(self):
        saved = LIST_SAMPLE.replace("peak_tflops,peak_gbs", "Peak TFLOPS,Peak GBS")
        self.assertEqual(self.read(saved), self.read(LIST_SAMPLE))

    def test_sustained_rows_are_not_compared_with_bursts(self):
        burst, sustained = self.read(f"{HEADER},load\n{ROWS[0]},burst\n{ROWS[0]},sustained")
        self.assertEqual(sustained.conditions, (*burst.conditions, "sustained load"))

    def test_routines_batches_and_choices(self):
        results = self.read(LIST_SAMPLE)
        self.assertEqual(
            [str(r.problem) for r in results[:3]],
            ["100x1x100 NN", "100x1x100 N, sgemv, incx -2", "100x1x100 NN, batch of 8"],
        )
        batched = results[2]
        self.assertEqual(
            (batched.chosen, batched.calls, batched.problem.flops), ("sliced", 3, 160000)
        )
        self.assertEqual(batched.peaks, Peaks(60, 3000))
        saved = LIST_SAMPLE.replace(",", ";").replace(".", ",").replace("3000", "3.000,0")
        self.assertEqual(self.read(saved.replace("-2", "\u22122")), results)

    def test_columns_that_older_files_lack(self):
        old = self.read(SAMPLE)[0]
        self.assertEqual((old.chosen, old.calls, old.peaks), ("naive", 1, None))
        self.assertEqual((old.problem.options.routine, old.problem.flops), ("sgemm", 2e9))

    def test_reads_all_that_the_benchmark_recorded(self):
        recorded = [path for path in ROOT.glob("results/*/*.csv") if path.stem != "programs"]
        self.assertTrue(recorded and all(read_results(path) for path in recorded))

    def test_traffic_counts_c_twice_if_it_is_read(self):
        row = ROWS[0].replace("1000,1000,1000", "600,600,600")
        results = self.read(f"{HEADER},beta\n{row},0\n{row},0.5")
        self.assertEqual([r.intensity for r in results], [100, 75])

    def test_joined_files(self):
        self.assertEqual(self.read(SAMPLE + "\ufeff" + SAMPLE), 2 * self.read(SAMPLE))

    def test_a_stray_quote_never_loses_a_row(self):
        chance = random.Random(3)
        for _ in range(500):
            notes = ["", "", "fast", '"a, b"', '"']  # the last is a ditto mark
            rows = [[*row.split(","), chance.choice(notes)] for row in ROWS]
            row, column = chance.randrange(len(rows)), chance.randrange(13)
            rows[row][column] = '"' + rows[row][column].strip('"')
            text = "\n".join([f"{HEADER},note", *map(",".join, rows)]) + chance.choice(["", "\n"])
            first = min([row, *(i for i, cells in enumerate(rows) if cells[-1] == '"')])
            if first == row and column < 12 and '"' in rows[row][-1]:
                continue  # that row's own note closes it
            with self.assertRaisesRegex(InputError, f"line {first + 2}: a quote", msg=text):
                self.read(text)

    def test_an_open_quote_in_a_long_file(self):
        with self.assertRaisesRegex(InputError, "line 3: a quote"):
            self.read(f'Title\n{HEADER}\n"' + f"{ROWS[0]}\n" * 5000)

    def test_notes_may_hold_quotes_and_several_lines(self):
        notes = ['"one, two\nthree" ', '5" wide', '"fast" kernel', '"say ""a"",\n\nthen b"']
        rows = [f"{row},{note}" for row, note in zip(ROWS, notes, strict=True)]
        self.assertEqual(self.read("\n".join([f"{HEADER},note", *rows])), self.read(SAMPLE))

    def test_a_row_that_was_cut_short_is_refused(self):
        header, row, *_ = ACCURACY_SAMPLE.splitlines()
        for end in range(len("Card A,s"), row.rindex(",")):
            with self.assertRaisesRegex(InputError, "line 3: the row is cut short"):
                self.read(f"{header}\n{row}\n{row[:end]}")

    def test_two_columns_of_one_name_must_agree_if_they_are_read(self):
        def with_columns(names, cells):
            return "\n".join([f"{HEADER},{names}", *(f"{row},{cells}" for row in ROWS)])

        self.assertEqual(
            self.read(with_columns("note,Note,,,transa", "a,b,c,d,N")), self.read(SAMPLE)
        )
        with self.assertRaisesRegex(InputError, "line 2: two columns are named transa"):
            self.read(with_columns("TransA", "T"))

    def test_rows_above_the_header_are_read(self):
        for above in range(len(ROWS) + 1):
            lines = [
                "Run of,Monday,,,,,,,,,,",
                *ROWS[:above],
                f"# {ROWS[0]}",
                HEADER,
                *ROWS[above:],
            ]
            self.assertEqual(self.read("\n".join(lines)), self.read(SAMPLE))

    def test_refusals_name_the_cause(self):
        for content, cause in [
            ("", "no column named"),
            (HEADER, "no results"),
            (SAMPLE.replace("tflops", "flops"), "no column named tflops"),
            (SAMPLE.replace("layout", "m"), "line 1: two columns are named m"),
            (SAMPLE.replace("8.125", "fast"), 'line 3: tflops is "fast"'),
            (SAMPLE.replace("8.125", "nan"), 'line 3: tflops is "nan"'),
            (SAMPLE.replace("8.125", "8,125"), "line 3: more cells"),
            (SAMPLE.replace("0.5", '"0,5"'), 'line 2: tflops is "0,5"'),
            (SAMPLE.replace("4096,ok", "40.5,ok"), "line 4: k is"),
            (SAMPLE.replace("1000", "1.02E+03"), "line 2: m is .* may have been rounded"),
            (SAMPLE.replace("1000", "1.000"), "line 2: m is .* ambiguous"),
            (SAMPLE.replace("1000", "024"), "line 2: m is .* leading zero"),
            (SAMPLE.replace("1000", "9" * 5000), "line 2: m is .* from 1 to 2000000000"),
            (f"{HEADER},pad\n{ROWS[0]},1.02E+03", "line 2: pad is .* may have been rounded"),
            (SAMPLE.encode("utf-16")[:-1], "UTF-16 .* cut short"),
            (SAMPLE.replace("wrong", "so-so"), "line 5: outcome"),
            (ACCURACY_SAMPLE.replace("1e-07", "-1"), 'line 2: rms_error is "-1"'),
            (ACCURACY_SAMPLE.replace("1e-07", "e"), 'line 2: rms_error is "e"'),
            (ACCURACY_SAMPLE.replace("rms_error", "error"), "no column named rms_error"),
            (ACCURACY_SAMPLE.replace("accuracy", "check"), 'line 2: command is "check"'),
            (LIST_SAMPLE.replace("sgemv", "dgemv"), 'line 3: routine is "dgemv"'),
            (LIST_SAMPLE.replace("-2", "0"), 'line 3: incx is "0"'),
            (LIST_SAMPLE.replace("batched,8", "batched,0"), 'line 4: batch is "0"'),
            (LIST_SAMPLE.replace("batched", "sgemv"), "line 4: batch .* 1 for sgemv"),
            (LIST_SAMPLE.replace("3000", "fast"), 'line 2: peak_gbs is "fast"'),
            (b"PK\x03\x04", "Save it as CSV"),
            (b" " * (MAX_BYTES + 1), "limit of 64 MiB"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(InputError, cause):
                self.read(content)

    def test_damage_is_refused_or_harmless(self):
        chance = random.Random(2)
        for _ in range(1500):
            data = bytearray(chance.choice([SAMPLE, ACCURACY_SAMPLE, LIST_SAMPLE]).encode())
            for _ in range(chance.randint(1, 4)):
                at = chance.randrange(len(data))
                data[at : at + chance.randint(0, 3)] = [chance.choice(b'\0\xff\n",;.e-09')]
            try:
                results = self.read(bytes(data))
            except InputError as error:
                self.assertIn("in.csv", str(error))
            else:
                self.assertTrue(all(min(*r.shape, *(r.speed or [1])[:2]) > 0 for r in results))


if __name__ == "__main__":
    unittest.main()
