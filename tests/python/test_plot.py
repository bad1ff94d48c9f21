"""What the charts show, and which files plot.py writes."""

import argparse
import contextlib
import io
import itertools
import math
import os
import random
import re
import signal
import subprocess
import sys
import unittest
from xml.etree import ElementTree

from matplotlib.colors import to_rgb
from matplotlib.text import Text

from rungs import selection
from rungs.command import InputError
from rungs.plots.charts import CHARTS
from rungs.plots.style import KNOWN_STYLES, SPARE_STYLES, kernel_styles
from rungs.plots.view import View
from rungs.results.groups import group_results
from rungs.results.rows import Shape, read_results
from support import ACCURACY_SAMPLE, HEADER, LIST_SAMPLE, PYTHON, ROOT, SAMPLE, InFolder

PLOT = (*PYTHON, "rungs.plot")
SWEEP = ("throughput", "speedup", "ladder")
LIST, ACCURACY = ("shapes", "roofline"), ("error", "tradeoff")


def draw(chart, results, **choices):
    return CHARTS[chart][0](results, View(**choices))


def overlaid(results, labels=()):
    [group] = group_results(results, True, dict(labels))
    return group.results


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def ticks(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def recorded(name):
    return read_results(ROOT / "results/h100" / name)


def users(count, size=4096):
    """The nth is n times as fast as the first."""
    row = "Card A,k{0}.cu,fp32,col,N,N,{2},{2},{2},ok,{0},{1}\n"
    return "".join(row.format(n, n / 50, size) for n in range(1, count + 1))


def with_code(sample, code, card="NVIDIA H100 80GB HBM3", own="sm_90", limits=""):
    header, *rows = sample.replace("Card A", card).splitlines()
    rows = [f'{row},{code},{own},"{limits}"' for row in rows]
    return "\n".join([f"{header},code,gpu_arch,gpu_limits", *rows])


def texts(figure):
    figure.savefig(io.BytesIO())
    return [text.get_text() for text in figure.findobj(Text)]


def lines(figure, panel=0):
    return {
        line.get_label(): [None if math.isnan(y) else y for y in line.get_ydata()]
        for line in figure.axes[panel].lines
    }


class Charts(InFolder):
    def results(self, content=SAMPLE, name="in.csv"):
        return read_results(self.write(name, content))

    def test_lines_hold_the_figures_and_leave_out_wrong_kernels(self):
        self.assertEqual(
            lines(draw("throughput", self.results())),
            {
                "naive (fp32)": [0.5, 1.25],
                "tiled (fp32), 1 wrong": [8.125, None],
                "cuBLAS (fp32)": [40, 50],
            },
        )
        speedups = lines(draw("speedup", self.results()))
        self.assertEqual(speedups["naive (fp32)"], [0.0125, 0.025])
        self.assertEqual(speedups["cuBLAS (fp32)"], [1, 1])

    def test_a_label_has_the_limits_and_all_of_a_combination_s_values(self):
        name = "warp_tiled.cuh BM=128 BN=128 BK=16 WM=64 WN=32 TM=8"
        sample = SAMPLE.replace("speedup", "speedup,limits").replace("naive", name)
        sample = sample.replace("0.0125", "0.0125,finite C").replace("0.025", "0.025,finite C")
        for chart in ("throughput", "ladder"):
            self.assertIn(
                f"{name} (fp32)\nlimits: finite C", texts(draw(chart, self.results(sample)))
            )

    def test_every_title_says_when_the_code_is_older_than_the_card(self):
        for charts, sample in [(SWEEP, SAMPLE), (LIST, LIST_SAMPLE), (ACCURACY, ACCURACY_SAMPLE)]:
            for chart in charts:
                figure = draw(chart, self.results(with_code(sample, "sm_80")))
                title = figure.texts[0]
                self.assertRegex(title.get_text(), " with sm_80 code on an H100 80GB HBM3$")
                self.assertLess(title.get_window_extent().x1, figure.bbox.x1)
        native = draw("throughput", self.results(with_code(SAMPLE, "sm_90")))
        self.assertEqual(native.texts[0].get_text(), "SGEMM throughput on NVIDIA H100 80GB HBM3")

    def test_cards_are_named_as_in_the_tables(self):
        for card, own, label in [
            ("NVIDIA B200", "sm_100", "sm_86 code on a B200"),
            ("NVIDIA GeForce RTX 4090", "sm_89", "sm_86 code on a GeForce RTX 4090"),
            ("Orin", "SM_87", "sm_86 code on an Orin"),
        ]:
            self.assertEqual(self.results(with_code(SAMPLE, "sm_86", card, own))[0].card, label)
        with self.assertRaisesRegex(InputError, 'code is "80", but must be .* such as sm_80'):
            self.results(with_code(SAMPLE, "80"))

    def test_other_code_and_other_limits_are_drawn_apart(self):
        runs = [("sm_90", ""), ("sm_80", ""), ("sm_75", ""), ("sm_80", "shared=99,fp64=slow")]
        runs += [("sm_80", "fp64=slow,shared=99"), ("", "")]  # the same as two of those
        results = [r for c, s in runs for r in self.results(with_code(SAMPLE, c, limits=s))]
        groups = group_results(results, False, {})
        self.assertEqual([len(group.results) for group in groups], [8, 4, 4, 8])

    def test_cublas_alone_shows_its_measured_ratio(self):
        alone = self.results(f"{HEADER}\nCard A,cublas,fp32,col,N,N,9,9,9,ok,2,1.11")
        self.assertEqual(lines(draw("speedup", alone))["cublas (fp32)"], [1.11])

    def test_ladder(self):
        figure = draw("ladder", self.results())
        self.assertEqual([bar.get_width() for bar in figure.axes[0].patches], [1.25, 0, 50])
        self.assertIn("wrong", texts(figure))

    def test_the_ladder_leaves_out_kernels_for_certain_shapes(self):
        row = "Card A,sliced,fp64-sum,col,N,N,4096,4096,4096,ok,25,0.5"
        self.assertNotIn("sliced (fp64-sum)", texts(draw("ladder", self.results(SAMPLE + row))))
        self.assertIn("sliced (fp64-sum)", texts(draw("ladder", self.results(f"{HEADER}\n{row}"))))

    def test_no_two_kernels_share_a_colour(self):
        colours = [colour for colour, _ in [*KNOWN_STYLES.values(), *SPARE_STYLES]]
        self.assertEqual(len(set(colours)), len(colours))

    def test_new_kernels_each_get_a_style_of_their_own(self):
        names = [f"new-{number}" for number in range(16)]
        styles = kernel_styles(names)
        self.assertEqual(len({styles[name] for name in names}), len(names))

    def test_whatever_runs_other_kernels_is_a_halo(self):
        figure = draw("throughput", self.results(LIST_SAMPLE.replace("auto", "tuned")))
        self.assertLess(figure.axes[0].lines[0].get_alpha(), 1)
        self.assertIsNone(draw("throughput", self.results()).axes[0].lines[0].get_alpha())

    def test_each_names_the_card_and_the_arithmetic_and_keeps_names_as_text(self):
        name = r"_my $\kernel{$"
        for chart in SWEEP:
            shown = texts(draw(chart, self.results(SAMPLE.replace("naive", name))))
            self.assertIn(f"{name} (fp32)", shown)
            self.assertTrue(any(text.endswith(" on Card A") for text in shown))

    def test_two_runs_of_one_kernel_stay_apart(self):
        both = self.results(name="old.csv") + self.results(SAMPLE.replace("1.25", "2.5"), "new.csv")
        [(*_, both)] = group_results(both, False, {})
        naive = {
            label[-7:]: y
            for label, y in lines(draw("throughput", both)).items()
            if "naive" in label
        }
        self.assertEqual(naive, {"old.csv": [0.5, 1.25], "new.csv": [0.5, 2.5]})

    def test_a_kernel_that_chooses_is_one_line(self):
        mixed = self.results(SAMPLE.replace("naive,fp32,col,N,N,4096", "naive,wide,col,N,N,4096"))
        self.assertEqual(lines(draw("throughput", mixed))["naive (fp32, wide)"], [0.5, 1.25])
        self.assertIn("naive (wide)", texts(draw("ladder", mixed)))

    def test_a_line_far_ahead_does_not_flatten_the_others(self):
        self.assertEqual(len(draw("throughput", self.results()).axes), 1)
        ahead = self.results(SAMPLE + "Card A,fast,split-fp16,col,N,N,4096,4096,4096,ok,225,4.5")
        whole, enlarged = (axes.get_ylim()[1] for axes in draw("throughput", ahead).axes)
        self.assertTrue(whole > 225 and 50 < enlarged < 60, (whole, enlarged))

    def test_the_ladder_s_fp32_rungs_fill_most_of_their_panel(self):
        far, near = draw("ladder", recorded("sweep.csv")).axes
        seventh = near.patches[ticks(near).index("software-pipelined (fp32)")]
        self.assertGreater(seventh.get_width() / near.get_xlim()[1], 0.7)
        self.assertIn("split-fp16", ticks(far))  # and not "split-fp16 (split-fp16)"
        for axes in (far, near):  # the two scales differ, so each has its own measure
            self.assertIn("cuBLAS (fp32)", ticks(axes))

    def test_the_ladder_tells_of_a_fault_at_another_size(self):
        shown = texts(draw("ladder", self.results(), size=Shape(1000, 1000, 1000)))
        self.assertEqual(sum(text.endswith("faulty elsewhere") for text in shown), 1)

    def test_no_two_users_kernels_look_alike(self):
        drawn = draw("throughput", self.results(f"{HEADER}\n{users(12)}")).axes[0].lines[:12]
        self.assertEqual(len({line.get_marker() for line in drawn}), 12)
        for one, other in itertools.combinations(drawn, 2):
            self.assertGreater(math.dist(to_rgb(one.get_color()), to_rgb(other.get_color())), 0.25)

    def test_a_long_legend_is_whole_and_starts_with_cublas(self):
        built_in = "".join(users(1).replace("k1.cu", kernel) for kernel in KNOWN_STYLES)
        header, *rows = f"{HEADER}\n{built_in}{users(40)}".splitlines()
        content = "\n".join([f"{header},limits", *(f"{row},finite C" for row in rows)])
        figure = draw("throughput", self.results(content))
        self.assertTrue(any("Not shown: 28 others" in text for text in texts(figure)))
        self.assertEqual(legend(figure)[0], "cuBLAS (fp32)")
        self.assertIn("k40.cu (fp32)\nlimits: finite C", legend(figure))
        box = figure.legends[0].get_window_extent()
        self.assertTrue(box.y0 > 0 and box.y1 < figure.bbox.y1 and box.x1 <= figure.bbox.x1)

    def test_noise_is_drawn_where_the_file_has_it(self):
        content = f"{HEADER},spread,cublas_spread\nCard A,naive,fp32,col,N,N,9,9,9,ok,10,2,0.3,0.4"
        for chart, ends in [("throughput", [8.5, 11.5]), ("speedup", [1.5, 2.5])]:
            [bars] = draw(chart, self.results(content)).axes[0].collections
            self.assertEqual(bars.get_segments()[0][:, 1].tolist(), ends)
        self.assertIn("  10.0   2.00x   50%", texts(draw("ladder", self.results(content))))
        for unknown in (SAMPLE, content.replace("0.3,0.4", "#N/A,")):
            self.assertFalse(draw("throughput", self.results(unknown)).axes[0].collections)

    def test_roofs_are_those_of_the_card_and_the_arithmetic(self):
        row = "col,N,N,9,9,9,ok,{},2,60,3000"
        for card, math_class, tflops, roofs in [
            ("NVIDIA H100 PCIe", "split-fp16", 200, ["FP16 tensor peak / 3 = 320"]),
            ("NVIDIA A100-SXM4-40GB", "tf32", 200, ["TF32 tensor peak = 480"]),
            ("NVIDIA GeForce RTX 4090", "bf16", 90, ["BF16 tensor peak = 120"]),
            ("NVIDIA H100 PCIe", "fp64-sum", 50, []),
            ("NVIDIA H20", "split-fp16", 200, []),
            ("NVIDIA RTX A1000", "fp16", 200, []),
        ]:
            content = (
                f"{HEADER},peak_tflops,peak_gbs\n{card},k.cu,{math_class},{row.format(tflops)}"
            )
            for chart in ("throughput", "ladder"):
                shown = [
                    t.strip() for t in texts(draw(chart, self.results(content))) if "peak" in t
                ]
                self.assertEqual(shown, ["FP32 peak = 60.0", *roofs], card)

    def test_a_log_axis_holds_every_point_in_one_panel(self):
        for chart, axis in [("throughput", "y"), ("speedup", "y"), ("ladder", "x")]:
            [axes] = draw(chart, recorded("sweep.csv"), log=True).axes
            self.assertEqual(getattr(axes, f"get_{axis}scale")(), "log")
            self.assertLess(getattr(axes, f"get_{axis}lim")()[0], 0.49)


class SeveralRuns(InFolder):
    def results(self, **files):
        return [r for name, text in files.items() for r in read_results(self.write(name, text))]

    def test_two_cards_share_a_chart_and_each_has_its_own_cublas(self):
        other = SAMPLE.replace("Card A", "Card B").replace("1.25,", "2.5,")
        figure = draw("throughput", overlaid(self.results(a=SAMPLE, b=other)))
        self.assertEqual(lines(figure)["naive (fp32), Card B"], [0.5, 2.5])
        of_cublas = [line for line in figure.axes[0].lines if "cuBLAS" in line.get_label()]
        self.assertEqual([list(line.get_ydata()) for line in of_cublas], [[40, 50], [40, 100]])
        self.assertEqual([line.get_linestyle() for line in of_cublas], ["-", ":"])
        kernels = ["cuBLAS (fp32)", "tiled (fp32), some wrong", "naive (fp32)"]
        self.assertEqual(legend(figure), [*kernels, " ", "Card A", "Card B"])
        self.assertIn("SGEMM throughput on 2 cards", texts(figure))

    def test_runs_are_named_by_what_sets_them_apart(self):
        def names(results, labels=()):
            return list(dict.fromkeys(r.run for r in overlaid(results, labels)))

        both = recorded("sweep.csv") + recorded("warm.csv")
        self.assertEqual(names(both), ["cold cache", "warm cache"])
        same = self.results(**{"old/run.csv": SAMPLE, "new/run.csv": SAMPLE})
        self.assertEqual(names(same), ["old/run.csv", "new/run.csv"])
        labels = {same[0].source: "before", same[-1].source: "after"}
        self.assertEqual(names(same, labels), ["before", "after"])
        older = self.results(a=with_code(SAMPLE, "sm_90"), b=with_code(SAMPLE, "sm_80"))
        self.assertEqual(names(older), ["native code", "sm_80 code"])
        self.assertEqual(names(self.results(a=SAMPLE, b=f"{HEADER}\n{users(1)}")), [""])

    def test_runs_are_ranked_at_a_size_that_most_of_them_have(self):
        short = f"{HEADER}\n{users(1, 1000)}"
        self.assertEqual(View().shape(self.results(a=SAMPLE, b=short)).m, 1000)
        self.assertEqual(View().shape(self.results(a=SAMPLE, b=short, c=SAMPLE)).m, 4096)

    def test_a_run_that_was_cut_short_is_ranked_at_a_size_that_it_finished(self):
        results = self.results(a="\n".join(SAMPLE.splitlines()[:-1]))
        self.assertEqual(View().shape(results).m, 1000)
        shown = texts(draw("ladder", results, size=Shape(4096, 4096, 4096)))
        self.assertTrue(any("Not run at this size: 1 kernel." in text for text in shown))

    def test_long_names_that_differ_in_the_middle_stay_apart(self):
        rows = users(2).replace(",k", "," + "long/" * 12).replace(".cu", "/long" * 12)
        [axes] = draw("leaderboard", self.results(a=f"{HEADER}\n{rows}")).axes
        self.assertEqual(
            [re.findall(r"/(\d)/", t.replace("\n", "")) for t in ticks(axes)], [["1"], ["2"]]
        )

    def test_every_student_is_named_and_listed(self):
        mine = f"{HEADER}\n{users(1)}"
        alone = mine.replace("Card A", "Card B").replace("ok,1,0.02", "wrong,,")
        results = overlaid(self.results(ann=mine, bo=mine.replace("4096", "64"), cy=alone))
        [axes] = draw("leaderboard", results).axes
        self.assertEqual([label.split()[-1] for label in ticks(axes)], ["cy", "bo", "ann"])

    def test_many_runs_in_other_conditions_each_have_their_own_cublas(self):
        rows = [f"Card A,auto,fp32,col,N,N,8,8,8,ok,{b},2,{b}" for b in range(2, 8)]
        [*_, group] = group_results(self.results(a="\n".join([f"{HEADER},batch", *rows])), True, {})
        drawn = draw("throughput", group.results).axes[0].lines
        for kernel, cublas in zip(drawn[:6], drawn[6:], strict=True):
            self.assertEqual(kernel.get_color(), cublas.get_color())
            self.assertEqual(kernel.get_ydata()[0], 2 * cublas.get_ydata()[0])

    def test_every_chart_takes_two_cards(self):
        for charts, sample in [(SWEEP, SAMPLE), (LIST, LIST_SAMPLE), (ACCURACY, ACCURACY_SAMPLE)]:
            both = overlaid(self.results(a=sample, b=sample.replace("Card A", "Card B")))
            for chart in charts:
                self.assertTrue(any("Card B" in text for text in texts(draw(chart, both))), chart)

    def test_a_leaderboard_gives_no_place_to_a_kernel_that_was_ever_wrong(self):
        content = f"{SAMPLE}{users(3)}Card A,k3.cu,fp32,col,N,N,7,7,7,wrong,,"
        [axes] = draw("leaderboard", self.results(a=content)).axes
        self.assertEqual(ticks(axes)[::-1], ["1. k2.cu (fp32)", "2. k1.cu (fp32)", "k3.cu (fp32)"])
        self.assertEqual([bar.get_width() for bar in axes.patches][::-1], [2, 1, 0])

    def test_a_class_on_many_cards_is_ranked_against_each_one_s_cublas(self):
        row = "Card {0},sgemm.cu,fp32,col,N,N,64,64,64,ok,{0},{1}"
        files = {f"s{n}": f"{HEADER}\n{row.format(n, 1 / n)}" for n in range(1, 7)}
        results = overlaid(self.results(**files))
        [axes] = draw("leaderboard", results).axes
        self.assertEqual(ticks(axes)[-1], "1. sgemm.cu (fp32), Card 1, s1")
        self.assertEqual(axes.patches[-1].get_width(), 1)
        drawn = draw("speedup", results).axes[0].lines[:6]
        self.assertEqual(len({line.get_color() for line in drawn}), 6)


class ShapeCharts(InFolder):
    def results(self, content=LIST_SAMPLE):
        return read_results(self.write("in.csv", content))

    def points(self, figure):
        return {line.get_label(): line.get_xydata().tolist() for line in figure.axes[0].lines}

    def test_speedups_are_sorted_and_no_problem_hides_another(self):
        figure = draw("shapes", self.results())
        points = self.points(figure)
        self.assertEqual(points["thin (fp32): 2"], [[1, 0.5], [3, 4]])
        self.assertEqual(points["sliced (fp64-sum): 1"], [[2, 2]])
        self.assertEqual(figure.axes[0].get_yscale(), "log")
        self.assertIn("auto (fp32, fp64-sum, split-fp16), 1 wrong", texts(figure))

    def test_summary(self):
        shown = " ".join(" ".join(texts(draw("shapes", self.results()))).split())
        self.assertIn("1.59x geometric mean", shown)
        # In units of one product at 1 TFLOP/s: 4 + 1 + 3 * 8 / 2, against cuBLAS's 2 + 4 + 24.
        self.assertIn("1.76x on the total time", shown)
        self.assertIn("1 of 3 behind cuBLAS", shown)
        self.assertIn("0.50x 100x1x100 NN 2.00x 100x1x100 NN, batch of 8 4.00x", shown)

    def test_roofline(self):
        points = self.points(draw("roofline", self.results()))
        intensity = 20000 / (4 * 10200)
        self.assertEqual(points["sliced (fp64-sum): 1"], [[intensity, 2]])
        self.assertEqual(points["cuBLAS (fp32)"], [[intensity, y] for y in (0.5, 0.25, 1)])
        (left, on_slope), corner, (_, level) = points["roof"]
        self.assertEqual((on_slope, corner, level), (3 * left, [20, 60], 60))

    def test_roofline_says_what_may_pass_a_roof(self):
        content = LIST_SAMPLE.replace("wrong,,", "ok,99,3").replace("split-fp16", "split-new")
        shown = " ".join(" ".join(texts(draw("roofline", self.results(content)))).split())
        self.assertEqual(re.findall(r"(\S+) runs on tensor cores, and may", shown), ["split-new"])

    def test_roofline_invents_no_roofs(self):
        figure = draw("roofline", self.results(SAMPLE))
        self.assertNotIn("roof", self.points(figure))
        self.assertTrue(any("peak_gbs" in text for text in texts(figure)))

    def test_names_stay_text_and_a_kernel_without_a_speed_is_shown(self):
        name = r"_my $\kernel{$"
        content = LIST_SAMPLE.replace("thin", name).replace("auto,split-fp16", "bad,split-fp16")
        for chart in LIST:
            shown = texts(draw(chart, self.results(content)))
            self.assertIn(f"{name} (fp32): 2", shown)
            self.assertIn("bad (split-fp16), 1 wrong", shown)


class AccuracyCharts(InFolder):
    def results(self, content=ACCURACY_SAMPLE):
        return read_results(self.write("in.csv", content))

    def test_error_against_k_has_a_panel_for_each_distribution(self):
        figure = draw("error", self.results())
        self.assertEqual([axes.get_title("left") for axes in figure.axes], ["signed", "huge"])
        self.assertEqual([axes.get_title("right") for axes in figure.axes], ["", "wrong: rough"])
        self.assertEqual(list(figure.axes[0].lines[0].get_xdata()), [16, 64])
        self.assertEqual(lines(figure)["split (split-fp16)"], [1e-7, 2.5e-7])
        self.assertEqual(
            lines(figure, 1), {"split (split-fp16)": [None, 3e-7], "rough (tf32)": [None, 0.5]}
        )

    def test_tf32_is_named_and_rungs_that_hide_each_other_are_one_entry(self):
        figure = draw("error", recorded("accuracy.csv"))
        self.assertRegex(legend(figure)[0], r"(?s)^8 rungs alike .*naive.*warp-specialized$")
        self.assertEqual(len(legend(figure)), 8)
        self.assertEqual([text.get_text() for text in figure.axes[0].texts], ["TF32"])
        naive, tf32 = (to_rgb(KNOWN_STYLES[name][0]) for name in ("naive", "cublas-tf32"))
        self.assertGreater(math.dist(naive, tf32), 0.5)

    def test_mostly_recomputed_results_are_ringed(self):
        header, *rows = ACCURACY_SAMPLE.splitlines()
        start = f"{header},recomputed\n{rows[0]},0.01\n{rows[4]},"
        figure = draw("error", self.results(start + "1"))
        [rings] = figure.axes[0].collections
        self.assertEqual(rings.get_offsets().tolist(), [[64, 2.5e-7]])
        self.assertTrue(any("mostly recomputed" in text for text in texts(figure)))
        with self.assertRaisesRegex(InputError, "recomputed.*from 0 to 1"):
            self.results(start + "7")

    def test_speed_against_error_leaves_out_wrong_results(self):
        figure = draw("tradeoff", self.results())
        points = {tuple(point) for line in figure.axes[0].lines for point in line.get_xydata()}
        self.assertEqual(
            {point for point in points if not math.isnan(point[1])},
            {(2.5e-7, 8), (3e-7, 6), (3e-4, 16)},
        )
        self.assertIn("split (split-fp16): 2.00x, 2.5e-07", texts(figure))
        self.assertIn("rough (tf32): 4.00x, 3.0e-04, but 1 wrong", texts(figure))

    def test_speed_against_error_has_roofs_and_the_noise_of_its_large_marks(self):
        header, *rows = ACCURACY_SAMPLE.replace("Card A", "NVIDIA H100").splitlines()
        lines = [f"{header},spread,peak_tflops,peak_gbs", *(f"{row},0.5,6,3000" for row in rows)]
        figure = draw("tradeoff", self.results("\n".join(lines)))
        # TF32's roof, at 48, would flatten the marks.
        roofs = [text for text in texts(figure) if "peak" in text]
        self.assertEqual(roofs, ["FP32 peak = 6.00", "FP16 tensor peak / 3 = 32.0"])
        self.assertGreater(figure.axes[0].get_ylim()[1], 32)
        bars = [each.get_segments()[0].tolist() for each in figure.axes[0].collections[:-2]]
        self.assertEqual(bars, [[[2.5e-7, 6], [2.5e-7, 10]], [[3e-4, 12], [3e-4, 20]]])

    def test_one_kernel_of_each_math_class_is_named(self):
        rows = [
            "Card A,quick,split-fp16,8,8,64,signed,ok,9,2.25,2e-07,accuracy",
            "Card A,cublas,fp32,8,8,64,signed,ok,4,1,1e-06,accuracy",
            "Card A,mine,fp32,8,8,64,signed,ok,5,1.25,1e-06,accuracy",
        ]
        figure = draw("tradeoff", self.results(ACCURACY_SAMPLE + "\n".join(rows)))
        names = {text.get_text() for text in figure.axes[0].texts}
        self.assertEqual(names, {"quick", "rough", "cublas"})

    def test_errors_of_any_size_can_be_drawn(self):
        for error in ("1e25", "1e308", "1e-323"):
            figure = draw("error", self.results(ACCURACY_SAMPLE.replace("1e-07", error)))
            self.assertIn("split (split-fp16)", texts(figure))

    def test_a_lone_exact_result_can_be_drawn(self):
        header, _, _, exact, *_ = ACCURACY_SAMPLE.splitlines()
        for chart in ACCURACY:
            shown = texts(draw(chart, self.results(f"{header}\n{exact}")))
            self.assertTrue(any(text.startswith("split (split-fp16)") for text in shown))


class Command(InFolder):
    def plot(self, *arguments, status=0):
        return self.execute(*PLOT, *arguments, status=status)

    def test_cards_get_plots_of_their_own(self):
        other = self.write("b.csv", SAMPLE.replace("Card A", "../Card B"))
        self.plot(self.write("a.csv", SAMPLE), other, "--out", "plots")
        drawn = list(self.folder.rglob("*.png"))
        self.assertEqual(
            {str(path.relative_to(self.folder)) for path in drawn},
            {f"plots/combined-card-{card}-{chart}.png" for card in "ab" for chart in SWEEP},
        )

    def test_each_command_gets_its_own_charts(self):
        self.plot(self.write("a.csv", SAMPLE), self.write("b.csv", ACCURACY_SAMPLE))
        words = [path.stem.split("-") for path in self.folder.glob("*.png")]
        self.assertEqual(
            {(name[1], name[-1]) for name in words},
            {("sweep", chart) for chart in SWEEP} | {("accuracy", chart) for chart in ACCURACY},
        )

    def drawn(self, content):
        self.plot(self.write("a.csv", content))
        return {path.stem for path in self.folder.glob("*.png")}

    def test_a_list_is_drawn_whole_whatever_its_routines_and_transposes(self):
        self.assertEqual(self.drawn(LIST_SAMPLE), {"a-shapes", "a-roofline"})

    def test_a_list_gets_bars_for_each_problem_of_the_size_that_was_named(self):
        other = "Card A,short-k,fp32,short-k,N,N,100,1,100,sgemm,1,1,1,ok,0.75,1.5,60,3000"
        self.plot(self.write("a.csv", LIST_SAMPLE + other), "--size=100x1x100", "--format=svg")
        drawn = {path.stem: path.read_text() for path in self.folder.glob("*-bars.svg")}
        self.assertEqual(set(drawn), {"a-nn-bars", "a-n-sgemv-incx-2-bars", "a-nn-batch-of-8-bars"})
        for text in ("SGEMM at 100 x 1 x 100", "auto (fp32)", "0.50x", "short-k", "1.50x"):
            self.assertIn(text, drawn["a-nn-bars"])
        self.assertIn("SGEMV at", drawn["a-n-sgemv-incx-2-bars"])

    def test_a_sweep_of_batches_is_also_drawn_batch_by_batch(self):
        rows = [
            f"Card A,auto,fp32,col,N,N,{n},{n},{n},ok,1,2,{b}" for n in (32, 64) for b in (8, 9)
        ]
        by_size = {f"a-batch-of-{b}-{chart}" for b in (8, 9) for chart in ("throughput", "speedup")}
        self.assertEqual(
            self.drawn("\n".join([f"{HEADER},batch", *rows])), by_size | {"a-shapes", "a-roofline"}
        )

    def test_file_names_in_latin_1(self):
        paths = [self.write(os.fsdecode(name), LIST_SAMPLE) for name in (b"\xe9.csv", b"\xe8.csv")]
        done = subprocess.run(
            [*PLOT, *paths, "--out", paths[0].with_suffix("")],
            env=os.environ | {"PYTHONIOENCODING": "utf-8:strict"},  # as in most locales
            capture_output=True,
        )
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        self.assertIn(b"/\xe9/combined-shapes.png\n", done.stdout)

    def test_a_letter_that_the_font_lacks_is_a_plain_warning(self):
        done = self.plot(self.write("a.csv", LIST_SAMPLE.replace("thin", "\u8584")))
        self.assertRegex(done.stderr, r"^(plot: warning: .*\n)+$")

    def test_ctrl_c_ends_it_quietly(self):
        cards = "".join(SAMPLE.replace("Card A", f"Card {i}") for i in range(9))
        with subprocess.Popen(
            [*PLOT, self.write("a.csv", cards)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as child:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            self.assertEqual((child.communicate()[1], child.returncode), (b"", -signal.SIGINT))

    def test_a_full_disk_is_named_and_spoils_no_plot(self):
        earlier = self.write("a-throughput.png", "earlier")
        plot = (sys.executable, "-B", *PLOT[1:], self.write("a.csv", SAMPLE))
        done = self.execute("sh", "-c", 'ulimit -f 1; "$@"', "sh", *plot, status=2)
        self.assertEqual(done.stderr, f"plot: cannot write {earlier}: File too large\n")
        self.assertEqual((earlier.read_bytes(), len([*self.folder.iterdir()])), (b"earlier", 2))
        done = self.execute("sh", "-c", '"$@" >/dev/full', "sh", *plot, status=2)
        self.assertEqual(done.stderr, "plot: cannot write the output: No space left on device\n")

    def test_a_link_and_a_file_s_mode_are_kept(self):
        target = self.write("site/latest.png", "earlier")
        target.chmod(0o640)
        (self.folder / "a-shapes.png").symlink_to(target)
        self.plot(self.write("a.csv", LIST_SAMPLE))
        self.assertEqual((target.read_bytes()[1:4], target.stat().st_mode & 0o777), (b"PNG", 0o640))

    def test_a_choice_of_kernels_size_and_format(self):
        path = self.write("a.csv", SAMPLE + users(2, 1000).replace("k1", "<k--\x01>"))
        self.plot(path, "--kernels", "naive, *.cu", "--size", "1000", "--format", "svg", "--log")
        drawn = {path.name: path.read_text() for path in self.folder.glob("a-*")}
        self.assertEqual(set(drawn), {f"a-{chart}.svg" for chart in (*SWEEP, "leaderboard")})
        for image in drawn.values():
            self.assertTrue(ElementTree.fromstring(image).tag.endswith("svg"))
            self.assertTrue("k2.cu" in image and "tiled" not in image)
        self.assertIn("SGEMM at 1000 x 1000 x 1000", drawn["a-ladder.svg"])

    def test_overlay_gives_one_set_of_plots(self):
        other = self.write("b.csv", SAMPLE.replace("Card A", "Card B"))
        self.plot(self.write("a.csv", SAMPLE), other, "--overlay", "--labels", "mine,yours")
        drawn = {path.stem for path in self.folder.glob("*.png")}
        self.assertEqual(drawn, {f"combined-{chart}" for chart in SWEEP})

    def test_bad_choices_are_refused(self):
        path = self.write("a.csv", SAMPLE)
        for flags, cause in [
            (["--kernels", "naive,tile?"], 'no kernel is named "tile?". There are: naive, tiled'),
            (["--kernels", "naive,"], "has an empty name"),
            (["--size", "512"], "at the size 512. There are: 1000, 4096"),
            (["--size", "4096", "--kernels", "tiled"], "There are: 1000\n"),
            (["--size", "8x8"], "is not a size"),
            (["--labels", "a,b"], "a name for each file: 1, not 2"),
            ([path, "--labels", "a,a"], "the same name"),
            (["--format", "gif"], "invalid choice"),
        ]:
            self.assertIn(cause, self.plot(path, *flags, status=2).stderr)
        self.assertEqual([*self.folder.iterdir()], [path])

    def test_any_size_is_read_or_refused(self):
        chance = random.Random(1)
        for _ in range(2000):
            shape = Shape(*(chance.randint(1, 10 ** chance.randint(0, 9)) for _ in "mnk"))
            self.assertEqual(selection.size(str(shape)), shape)
            text = "".join(chance.choices("0019xX-., \u0663", k=chance.randint(0, 12)))
            with contextlib.suppress(argparse.ArgumentTypeError):
                found = selection.size(text)
                self.assertEqual({*found}, {*map(int, text.lower().split("x"))} - {0})

    def test_refusals(self):
        self.assertIn("none.csv: No such file", self.plot("none.csv", status=2).stderr)
        untimed = self.write("a.csv", SAMPLE.replace(",ok,", ",skipped,"))
        self.assertIn("no speed to draw", self.plot(untimed, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
