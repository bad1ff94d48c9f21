"""What a report says, and that both of its formats keep users' text as text."""

import csv
import io
import itertools
import json
import random
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from html import unescape
from html.parser import HTMLParser
from urllib.parse import unquote

from rungs.plots.view import View
from rungs.reports import as_html, as_markdown
from rungs.reports.document import Bullets, Code, Command, Heading, Picture, Table, pieces
from rungs.reports.origins import command_for
from rungs.reports.sections import blocks_of
from rungs.results.groups import group_by_file
from rungs.results.names import printable
from rungs.results.rows import read_results
from support import ACCURACY_SAMPLE, BUILD, HEADER, LIST_SAMPLE, PYTHON, ROOT, SAMPLE, InFolder

REPORT = (*PYTHON, "rungs.report")
RECORDED = ROOT / "results/h100"
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
AWKWARD = ["<script>", "|", "</td><img src=x onerror=alert(1)>", "`a\\|b`", "[x](y) @me &lt; \x1b"]
VERDICTS = """file,defines,verdict,finding,other_findings,math,rungs_version,command
ann/k.cu,,right,,,fp32,0.2.0,check
<b>.cu,BM=8,wrong,a race on tile[3],,fp32,0.2.0,check
"""


def with_names(names):
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*HEADER.split(","), "detail", "limits", "started", "cublas_version"])
    for number, name in enumerate(names, 1):
        start = [names[0], name, name, "col", "N", "N"]
        writer.writerow([*start, 8, 8, 8, "ok", number, number / 10, "", *[name] * 3])
        outcome = "wrong" if number % 2 else "skipped"
        writer.writerow([*start, 9, 9, 9, outcome, "", "", *[name] * 4])
    return text.getvalue()


class Page(HTMLParser):
    """The tags of some HTML, and the text of its cells."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.rows, self.in_cell = set(), [], False
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)
        self.rows += [[]] * (tag == "tr")
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.in_cell &= tag not in ("td", "th")

    def handle_data(self, text):
        if self.in_cell:
            self.rows[-1][-1] += text


def from_markdown(text):
    """As GitHub renders it, but with any raw HTML let through."""
    command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "strikethrough", "-e", "autolink"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


class Content(InFolder):
    def blocks(self, *files):
        paths = [
            self.write(f"{n}.csv", f) if isinstance(f, str) else f for n, f in enumerate(files)
        ]
        results = [r for path in paths for r in read_results(path)]
        return blocks_of(paths, results, group_by_file(results, {}), [], [], View())

    def findings(self, *files):
        found = [item for b in self.blocks(*files) if isinstance(b, Bullets) for item in b.items]
        return " ".join("".join(pieces(item)) for item in found)

    def tables(self, *files):
        return [
            [["".join(pieces(cell)) for cell in row] for row in block.without_empty_columns().rows]
            for block in self.blocks(*files)
            if isinstance(block, Table)
        ]

    def test_a_kernel_that_was_ever_wrong_has_no_rank_and_no_praise(self):
        content = SAMPLE.replace("4096,wrong,,", "4096,ok,9,0.18").replace("ok,8.125", "wrong,")
        ranking, by_size, untimed, _ = self.tables(content)
        self.assertEqual(ranking[0], ["1", "naive", "1.25", "0.025x", "fp32", ""])
        self.assertEqual(ranking[1], ["", "tiled", "9.00", "0.18x", "fp32", "1 wrong"])
        self.assertEqual(by_size[1], ["tiled", "wrong", "0.18x"])
        self.assertEqual(untimed, [["tiled", "wrong", "1", "1000"]])
        self.assertNotIn("tiled", self.findings(content))

    def test_a_run_with_no_figure_at_all_is_still_reported(self):
        untimed, origin = self.tables(SAMPLE.replace(",ok,", ",skipped,"))
        self.assertEqual(untimed[0], ["tiled", "wrong", "1", "4096"])
        self.assertEqual(untimed[1], ["naive", "skipped", "2", "1000, 4096"])
        self.assertEqual(origin, [["0.csv", "Card A"]])

    def test_findings_of_a_sweep(self):
        rows = [
            "split-fp16,split-fp16,200,4,0.01",
            "auto-fast,split-fp16,199,3.98,0.01",
            "pipelined,fp32,45,0.9,0.2",
            "mine.cu,fp32,20,0.4,0",
            "tiled,fp32,8,0.16,0",
        ]
        header = "kernel,math,tflops,speedup,spread,gpu,m,n,k,outcome,peak_tflops,peak_gbs\n"
        content = header + "".join(f"{row},NVIDIA H100,64,64,64,ok,60,3000\n" for row in rows)
        said = self.findings(content)
        for sentence in [
            "At 64, the fastest is split-fp16, with 200 TFLOP/s, which is 4.00x cuBLAS's speed and",
            "auto-fast is within the noise of it.",
            "In plain FP32, the fastest is pipelined, with 45.0 TFLOP/s",
            "75% of the card's roof (FP32 peak = 60.0)",
            "The best of your own kernels is mine.cu, with 20.0",
            "It is ahead of tiled. The next rung above it is pipelined.",
            "The noise is over 5% in 1 of the 5 timed rows",
        ]:
            self.assertIn(sentence, said)
        self.assertNotIn("within the noise", self.findings(content.replace("199,", "190,")))

    def test_findings_of_a_list_and_of_accuracy(self):
        said = self.findings(LIST_SAMPLE.replace("wrong", "skipped"))
        self.assertIn("1.59x cuBLAS's speed, and 1.76x on the total time", said)
        self.assertIn("behind cuBLAS on 1, and its worst is 0.50x, at 100x1x100 NN.", said)
        said = self.findings(ACCURACY_SAMPLE)
        self.assertIn("smallest RMS error is that of split: 2.5e-07, at 2.00x", said)
        self.assertIn("the slowest for split is huge, at 1.50x", said)

    def test_runs_of_the_same_sizes_are_compared(self):
        mine = "Card A,mine.cu,fp32,col,N,N,4096,4096,4096,ok,{},1"
        after = SAMPLE.replace("1.25,0.025", "10,0.2") + mine.format(15)
        said = self.findings(SAMPLE + mine.format(5), after)
        self.assertIn(
            "In 1.csv, mine.cu is 3.00x as fast as in 0.csv, as a geometric mean of 1", said
        )
        self.assertIn("the library's kernels are 2.00x as fast as in 0.csv", said)
        self.assertIn("The largest difference is 8.00x, for naive at 4096.", said)

    def test_the_best_mean_is_over_the_sizes_that_all_were_timed_on(self):
        row = "Card A,{0},fp32,col,N,N,{1},{1},{1},ok,{2},{2}"
        rows = [row.format("naive", n, 1) for n in (8, 9, 10)]
        rows += [row.format("tiled", n, 4) for n in (8, 9)]
        said = self.findings("\n".join([HEADER, *rows]))
        self.assertRegex(said, "Over the 2 sizes that every .* that of tiled: 4.00x")

    def test_a_fault_in_other_conditions_costs_the_rank_too(self):
        content = SAMPLE.replace("N,N,4096,4096,4096,wrong", "T,N,1000,1000,1000,wrong")
        self.assertNotIn("tiled", self.findings(content))
        self.assertEqual(self.tables(content)[0][1][-1], "in other conditions wrong or failed")

    def test_the_opening_tells_of_repeats_and_faults_but_not_of_cublas_s_expected_ones(self):
        def opening(content):
            blocks = itertools.takewhile(lambda b: not isinstance(b, Heading), self.blocks(content))
            return " ".join("".join(pieces(block.text)) for block in blocks)

        self.assertRegex(opening(SAMPLE * 2), "6 ok, 2 wrong. .* repeat 4 of .* problem: tiled\\.")
        self.assertNotIn("cublas", opening(ACCURACY_SAMPLE.replace("rough", "cublas-tf32")))

    def test_lists_of_other_shapes_share_no_mean(self):
        blocks = self.blocks(RECORDED / "deepbench.csv", RECORDED / "random.csv")
        self.assertEqual(sum(isinstance(block, Bullets) for block in blocks), 2)
        names = [block.name for block in blocks if isinstance(block, Picture)]
        self.assertEqual((len(names), len(set(names))), (4, 4))

    def test_it_gives_the_card_the_date_and_the_versions(self):
        [row] = self.tables(RECORDED / "sustained.csv")[-1]
        first = read_results(RECORDED / "sustained.csv")[0]
        self.assertEqual(row[:2], ["sustained.csv", first.gpu])
        self.assertRegex(" ".join(row[2:]), r"^20\d\d-\d\d-\d\d \d\d:\d\d UTC( \d+\.\d+\.\d+){4}$")

    def test_the_command_gives_each_recorded_run_s_problems_again(self):
        columns = ["layout", "transa", "transb", "m", "n", "k", "input", "seed", "routine", "batch"]

        def problems(lines):
            rows = ({"epilogue": "none"} | row for row in csv.DictReader(lines))
            return {tuple(row[c] for c in [*columns, "calls", "epilogue"]) for row in rows}

        paths = [path for path in RECORDED.glob("*.csv") if path.stem != "programs"]
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                _, *words = shlex.split(command_for(read_results(path), str(path)))
                listed = self.execute(BUILD / "sgemm-bench", *words, "--dry-run").stdout
                self.assertEqual(
                    problems(listed.split("\n")), problems(path.read_text().split("\n"))
                )

    def test_the_command_has_the_epilogue_of_a_grid_and_of_a_list(self):
        row = "Card A,auto,fp32,col,{},N,{},8,8,ok,1,1,Gelu-bias"
        for second, start in [("N", "--sizes"), ("T", "--shapes")]:
            rows = [f"{HEADER},epilogue", row.format("N", 8), row.format(second, 9)]
            [command] = (b.text for b in self.blocks("\n".join(rows)) if isinstance(b, Command))
            self.assertRegex(command, f"{start} .* --epilogue gelu-bias")

    def test_the_command_has_users_files_their_values_and_the_settings(self):
        row = (
            'Card A,my k.cuh BM={0},fp32,row,N,N,8,8,8,ok,1,1,"BM={0} T=f(1, 2)",Warm,1.0,0.0,sms=8'
        )
        header = f"{HEADER},defines,cache,beta,pad,gpu_limits"
        content = "\n".join([header, row.format(64), row.format(128)])
        [command] = (block.text for block in self.blocks(content) if isinstance(block, Command))
        self.assertEqual(
            command,
            "RUNGS_GPU_LIMITS=sms=8 scripts/run 'my k.cuh' -D BM=64,128 -D 'T=f(1, 2)' --sizes 8 "
            "--layout row --cache warm --beta 1",
        )


class Escaping(unittest.TestCase):
    def check(self, render):
        chance = random.Random(1)
        parts = [
            *"\\`|*_[]()<>&#!~$@:/\"'a1 \x00\u202e\u00e9",
            "<script>",
            "&amp;",
            "http://a.b",
            "```",
        ]
        texts = [
            "".join(chance.choices(parts, k=chance.randint(1, 6))).strip() for _ in range(3000)
        ]
        texts = AWKWARD + [" ".join(text.split()) for text in texts if text]
        rows = [[Code(text), text, "end"] for text in texts]
        blocks = [Table("x", ["a", "b", "c"], rows, set())]
        for text in texts[:300]:
            blocks += [
                Heading(2, ["On ", text]),
                Bullets([["The ", Code(text)]]),
                Command(f"a {text}"),
            ]
        page = Page(render(blocks))
        self.assertEqual(page.rows[1:], [[*map(printable, row)] for row in rows])
        ours = {"h1", "h2", "p", "ul", "li", "pre", "code", "div"}
        self.assertLessEqual(page.tags, ours | {"table", "thead", "tbody", "tr", "th", "td"})

    def test_html(self):
        self.check(lambda blocks: as_html.page("x", blocks).partition("<body>")[2])

    @unittest.skipUnless(shutil.which("cmark-gfm"), "needs cmark-gfm")
    def test_markdown(self):
        self.check(lambda blocks: from_markdown(as_markdown.page("x", blocks, "charts")))


class CommandLine(InFolder):
    def report(self, *arguments, status=0):
        return self.execute(*REPORT, *arguments, status=status)

    @unittest.skipUnless(shutil.which("cmark-gfm"), "needs cmark-gfm")
    def test_markdown_has_whole_tables_and_its_charts_beside_it(self):
        self.report(self.write("a.csv", with_names(AWKWARD)), "--out", "new/my (1).md")
        html = from_markdown((self.folder / "new/my (1).md").read_text())
        cells = {cell for row in Page(html).rows for cell in row}
        self.assertLessEqual({*map(printable, AWKWARD), "wrong", "skipped"}, cells)
        self.assertFalse(Page(html).tags & {"script", "a"})
        pictures = [self.folder / "new" / unquote(s) for s in re.findall('<img src="(.*?)"', html)]
        self.assertEqual([path.read_bytes()[1:4] for path in pictures], [b"PNG"] * 4)

    def test_verdicts_and_counts(self):
        counts = ROOT / "results/counts/ladder.csv"
        self.report(self.write("class.csv", VERDICTS), counts)
        rows = Page((self.folder / "class.html").read_text()).rows
        self.assertIn(["<b>.cu", "BM=8", "wrong", "a race on tile[3]"], rows)
        self.assertIn("global sectors", rows[0])

    def test_verdicts_alone_give_the_card_the_date_the_versions_and_the_command(self):
        run = 'check,2026-01-02T03:04:05Z,0.2.0,13.0.0,"\'--sizes 8,9 --strict --alpha -1"'
        rows = [
            "file,defines,verdict,finding,gpu,command,started,rungs_version,runtime_version,flags",
            f"'-a $(b).cu,BM=8,not-compiled,an error,,{run}",
            f"'-a $(b).cu,BM=16,right,,Card A,{run}",
        ]
        self.report(self.write("a.csv", "\n".join(rows)))
        page = (self.folder / "a.html").read_text()
        origin = ["a.csv", "Card A", "2026-01-02 03:04 UTC", "0.2.0", "13.0.0"]
        self.assertEqual(Page(page).rows[-1], origin)
        command = "scripts/run check './-a $(b).cu' -D BM=8,16 --sizes 8,9 --strict --alpha -1<"
        self.assertIn(command, unescape(page))

    def test_counts_alone_give_the_date_the_versions_and_the_command(self):
        self.report(ROOT / "results/counts/ladder.csv", "--out", "a.html")
        page = (self.folder / "a.html").read_text()
        origin = " ".join(Page(page).rows[-1])
        self.assertRegex(origin, r"^ladder.csv 20\S+ \d\d:\d\d UTC( \d+\.\d+\.\d+){2}$")
        self.assertIn("scripts/run counts 01_naive.cu 02_coalesced.cu ", page)

    def test_a_wheel_s_report_names_rungs_bench(self):
        shutil.copytree(ROOT / "python", self.folder / "python")
        (self.folder / "python/rungs/files").mkdir()
        files = (
            self.write("a.csv", SAMPLE.replace(",ok,", ",skipped,")),
            self.write("b.csv", VERDICTS),
        )
        self.execute(sys.executable, "python", "rungs.report", *files)
        page = (self.folder / "a.html").read_text()
        self.assertEqual((page.count("rungs bench "), page.count("scripts/run")), (2, 0))

    def test_a_list_is_also_ranked_at_the_size_that_was_named(self):
        self.report(self.write("a.csv", LIST_SAMPLE), "--size", "100x1x100")
        self.assertEqual((self.folder / "a.html").read_text().count("Ranked at 100x1x100"), 3)

    def test_a_pipe_is_read_whole_with_a_row_above_its_header(self):
        header, first, *rest = SAMPLE.replace(",ok,", ",skipped,").splitlines()
        self.write("a.csv", "\n".join([first, header, *rest]))
        self.execute("sh", "-c", 'cat a.csv | "$@" /dev/stdin --out a.md', "sh", *REPORT)
        self.assertIn("4 rows: 3 skipped", (self.folder / "a.md").read_text())

    def test_it_replaces_only_an_earlier_report(self):
        path = self.write("a.csv", SAMPLE.replace(",ok,", ",skipped,"))
        for name in ("notes.md", "a.html"):
            mine = self.write(name, "mine")
            self.assertIn(
                "not an earlier report", self.report(path, "--out", mine, status=2).stderr
            )
            self.assertEqual(mine.read_text(), "mine")
            mine.write_text("")
            for _ in range(2):
                self.report(path, "--out", mine)

    def test_refusals_write_nothing(self):
        path = self.write("a.csv", SAMPLE)
        for arguments, cause in [
            ([path, "--out", path], "must end in .html or .md"),
            ([path, "none.csv"], "none.csv: No such file"),
            ([self.write("b.csv", SAMPLE.replace("1.25", "fast"))], 'line 4: tflops is "fast"'),
            ([self.write("c.csv", VERDICTS + SAMPLE)], "joins files with different columns"),
            ([path, "--kernels", "mine"], "no kernel is named"),
            ([path, "--out", "a.csv/b.html"], "cannot write a.csv"),
        ]:
            self.assertIn(cause, self.report(*arguments, status=2).stderr)
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"a.csv", "b.csv", "c.csv"})


@unittest.skipUnless(BROWSER, "needs Chromium")
class InBrowser(InFolder):
    FRAMES = """<!doctype html><link rel="icon" href="data:,"><body>
        <iframe src="a.html" width="320"></iframe><iframe src="a.html" width="1400"></iframe>
        <script>onload = () => document.title = JSON.stringify([0, 1].map(i => {
            const page = frames[i].document, images = [...page.images];
            return {
                overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
                drawn: images.map(image => image.naturalWidth > 0),
                scripts: page.scripts.length,
                fetched: frames[i].performance.getEntriesByType("resource").length,
            };
        }))</script>"""

    def look(self):
        """What a narrow window and a wide one show, and the console's lines."""
        done = self.execute(
            BROWSER,
            *("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"),
            "--host-resolver-rules=MAP * ~NOTFOUND",
            f"--user-data-dir={self.folder}/profile",
            *("--allow-file-access-from-files", "--enable-logging=stderr", "--dump-dom"),
            self.write("frames.html", self.FRAMES).as_uri(),
        )
        seen = json.loads(re.search("<title>(.*?)</title>", done.stdout)[1])
        return seen, re.findall(r".*:CONSOLE\b.*", done.stderr)

    def check(self, path, charts):
        self.execute(*REPORT, path, "--out", "a.html")
        well = {"overflows": False, "drawn": [True] * charts, "scripts": 0, "fetched": 0}
        self.assertEqual(self.look(), ([well, well], []))

    def test_the_recorded_sweep(self):
        self.check(RECORDED / "sweep.csv", 3)
        page = self.folder / "a.html"
        self.assertLess(page.stat().st_size, 2_000_000)

        page.write_text(page.read_text() + '<img src="missing.png"><p style="width: 500px">x')
        (narrow, wide), console = self.look()  # to show that these faults would be seen
        self.assertTrue(console)
        self.assertEqual((narrow["overflows"], wide["overflows"]), (True, False))
        self.assertFalse(wide["drawn"][-1])

    def test_awkward_names(self):
        self.check(self.write("a.csv", with_names([*AWKWARD, "w" * 300])), 4)


if __name__ == "__main__":
    unittest.main()
