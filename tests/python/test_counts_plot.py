"""Reading and drawing the CSV of `sgemm-bench counts`."""

import csv
import io
import itertools
import unittest

from matplotlib.colors import to_hex

from rungs.command import InputError
from rungs.plots import counts
from rungs.plots.style import KNOWN_STYLES
from rungs.plots.view import View
from rungs.results.counts import Counts
from rungs.results.rows import Shape, read_results
from support import PYTHON, ROOT, SAMPLE, InFolder

COUNTS = """kernel,math,m,n,k,outcome,global_load_requests,global_load_sectors,\
global_store_requests,global_store_sectors,ideal_sectors,shared_load_instructions,\
shared_load_wavefronts,shared_store_instructions,shared_store_wavefronts,ideal_wavefronts,\
global_bytes,shared_bytes,instructions,registers,spill_bytes,rungs_version,command,detail
naive,fp32,256,256,256,ok,1048576,17301504,2048,65536,2629632,0,0,0,0,0,134479872,0,\
3276800,32,0,0.2.0,counts,
tiled,fp32,256,256,256,ok,32768,131072,2048,8192,139264,655360,786432,32768,32768,819200,\
4456448,138412032,1572864,30,0,0.2.0,counts,
mine.cu,fp32,256,256,256,wrong,,,,,,,,,,,,,,,,0.2.0,counts,"C(0, 1) is NaN"
"""
HEADER, NAIVE, TILED, WRONG = COUNTS.splitlines()


class WithCounts(InFolder):
    def read(self, content=COUNTS, name="in.csv"):
        return read_results(self.write(name, content))


class Reading(WithCounts):
    def test_clean_file(self):
        _, tiled, wrong = self.read()
        self.assertEqual((tiled.kernel, tiled.shape), ("tiled", Shape(256, 256, 256)))
        self.assertEqual(tiled.counts, Counts(32768, 131072, 8192, 655360, 786432, 32768, 1572864))
        self.assertEqual((wrong.outcome, wrong.counts), ("wrong", None))

    def test_a_wrong_kernel_has_no_counts_whatever_the_file_says(self):
        self.assertIsNone(self.read(COUNTS.replace(",ok,", ",wrong,"))[0].counts)

    def test_saved_by_a_spreadsheet(self):
        rows = list(csv.reader(COUNTS.replace("17301504", '"17,301,504"').upper().splitlines()))
        clean = [row[3:-2] for row in self.read()]
        for delimiter, encoding in itertools.product(",;\t", ("utf-8-sig", "utf-16")):
            text = io.StringIO()
            csv.writer(text, delimiter=delimiter).writerows([["Mine"], [], *map(reversed, rows)])
            self.assertEqual([r[3:-2] for r in self.read(text.getvalue().encode(encoding))], clean)

    def test_refusals_name_the_line(self):
        for old, new, cause in [
            ("786432", "many", 'line 3: shared_load_wavefronts is "many", which is not a whole'),
            ("786432", "", 'line 3: shared_load_wavefronts is ""'),
            ("786432", "-1", 'line 3: shared_load_wavefronts is "-1", but must be from 0'),
            ("17301504", "1.73E+07", "line 2: global_load_sectors .* may have been rounded"),
            ("256,wrong", "0,wrong", 'line 4: k is "0"'),
            ("wrong", "bad", 'line 4: outcome is "bad"'),
            ("tiled", "", 'line 3: kernel is ""'),
            (",counts,", ",sweep,", 'line 2: command is "sweep", but must be counts'),
            (TILED, TILED[:-25], "line 3: the row is cut short"),
            (",instructions", ",other", "no column named instructions$"),
            ("registers", "instructions", "line 1: two columns are named instructions"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(InputError, cause):
                self.read(COUNTS.replace(old, new))


def draw(rows):
    return counts.by_kernel(rows, View())


def strings(texts):
    return [text.get_text() for text in texts]


class Chart(WithCounts):
    def test_bars_are_per_1024_fmas_and_say_their_values(self):
        panels = draw(self.read()).axes
        self.assertEqual(
            [[bar.get_width() for bar in axes.patches] for axes in panels],
            [[1060, 8.5, 0], [0, 50, 0], [64, 42, 0], [200, 96, 0]],
        )
        self.assertEqual(strings(panels[0].texts), ["1,060", "8.5", "wrong"])
        self.assertEqual(strings(panels[1].texts), ["0", "50", "wrong"])
        self.assertEqual(to_hex(panels[0].patches[1].get_facecolor()), KNOWN_STYLES["tiled"][0])

    def test_the_title_gives_the_size_and_says_that_these_are_not_times(self):
        figure = draw(self.read(COUNTS.replace("256,256,256", "64,32,16")))
        self.assertRegex(figure.texts[0].get_text(), "64 x 32 x 16: .* CPU interpreter, not times")

    def test_names_stay_text(self):
        name = r"_my $\kernel{$"
        figure = draw(self.read(COUNTS.replace("mine.cu", name)))
        figure.savefig(io.BytesIO())
        labels = strings(figure.axes[0].get_yticklabels())
        self.assertEqual(labels, ["naive (fp32)", "tiled (fp32)", f"{name} (fp32)"])

    def test_two_files_stay_apart_and_within_one_the_last_row_counts(self):
        new = "\n".join([HEADER, TILED, TILED.replace("131072", "8192")])
        axes = draw(self.read(name="old.csv") + self.read(new, "new.csv")).axes[0]
        endings = [label[-7:] for label in strings(axes.get_yticklabels())]
        self.assertEqual(endings, [" (fp32)", "old.csv", " (fp32)", "new.csv"])
        self.assertEqual(strings(axes.texts), ["1,060", "8.5", "wrong", "1"])

    def test_no_text_is_cut_off_or_covers_another(self):
        long_name = COUNTS.replace("mine", "my_kernel_" * 9).replace("wrong", "unsupported")
        tiny = COUNTS.replace("256,256,256", "1,1,1")
        for content in (COUNTS, f"{HEADER}\n{NAIVE}", long_name, tiny):
            figure = draw(self.read(content))
            figure.savefig(io.BytesIO())
            boxes = [each.get_tightbbox() for each in (*figure.texts, *figure.axes)]
            for box in boxes:
                self.assertEqual(figure.bbox.count_contains(box.corners()), 4)
                self.assertEqual(box.count_overlaps(boxes), 1)  # itself


class Commands(InFolder):
    def plot(self, *arguments, status=0):
        return self.execute(*PYTHON, "rungs.plot", *arguments, status=status)

    def drawn(self):
        return {path.stem for path in self.folder.glob("*.png")}

    def test_one_picture(self):
        done = self.plot(self.write("a.csv", COUNTS))
        self.assertEqual((self.drawn(), done.stderr), ({"a-counts"}, ""))

    def test_each_size_gets_a_picture_and_a_sweep_keeps_its_own(self):
        joined = self.write("b.csv", SAMPLE + COUNTS.replace("256,256,256", "64,32,16"))
        self.plot(self.write("a.csv", COUNTS), joined)
        endings = ["256-counts", "64x32x16-counts", *("throughput", "speedup", "ladder")]
        self.assertEqual(self.drawn(), {f"combined-{ending}" for ending in endings})

    def test_refusals(self):
        sizes = [NAIVE.replace("256,ok", f"{k},ok") for k in range(1, 34)]
        for rows, cause in [([WRONG], "no counts to draw"), (sizes, "33 sizes; the limit is 32")]:
            done = self.plot(self.write("a.csv", "\n".join([HEADER, *rows])), status=2)
            self.assertIn(cause, done.stderr)

    def test_compare_refuses_counts(self):
        self.write("a.csv", COUNTS.encode("utf-16"))
        timed = ROOT / "results/h100/sweep.csv"
        for files in [("a.csv", timed), (timed, "a.csv")]:
            done = self.execute(*PYTHON, "rungs.compare", *files, status=2)
            self.assertRegex(done.stderr, "^compare: a.csv: .* counts`, so it has no times")


if __name__ == "__main__":
    unittest.main()
