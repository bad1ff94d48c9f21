"""What the charts show, and which files plot.py writes."""

import io
import math
import sys
import unittest

from matplotlib.text import Text

import charts
from results import read_results
from support import HEADER, ROOT, SAMPLE, InFolder


def texts(figure):
    figure.savefig(io.BytesIO())
    return [text.get_text() for text in figure.findobj(Text)]


def lines(figure):
    return {
        line.get_label(): [None if math.isnan(y) else y for y in line.get_ydata()]
        for line in figure.axes[0].lines
    }


class Charts(InFolder):
    def results(self, content=SAMPLE, name="in.csv"):
        return read_results(self.write(name, content))

    def test_lines_hold_the_figures_and_leave_out_wrong_kernels(self):
        self.assertEqual(
            lines(charts.throughput(self.results())),
            {
                "naive (fp32)": [0.5, 1.25],
                "tiled (fp32), 1 wrong": [8.125, None],
                "cuBLAS (fp32)": [40, 50],
            },
        )
        speedups = lines(charts.speedup(self.results()))
        self.assertEqual(speedups["naive (fp32)"], [0.0125, 0.025])
        self.assertEqual(speedups["cuBLAS (fp32)"], [1, 1])

    def test_cublas_alone_shows_its_measured_ratio(self):
        alone = self.results(f"{HEADER}\nCard A,cublas,fp32,col,N,N,9,9,9,ok,2,1.11")
        self.assertEqual(lines(charts.speedup(alone))["cublas (fp32)"], [1.11])

    def test_ladder(self):
        figure = charts.ladder(self.results())
        self.assertEqual([bar.get_width() for bar in figure.axes[0].patches], [1.25, 0, 50])
        self.assertIn("wrong", texts(figure))

    def test_each_names_the_card_and_the_arithmetic_and_keeps_names_as_text(self):
        name = r"_my $\kernel{$"
        for chart in charts.CHARTS.values():
            shown = texts(chart(self.results(SAMPLE.replace("naive", name))))
            self.assertIn(f"{name} (fp32)", shown)
            self.assertTrue(any(text.endswith(" on Card A") for text in shown))

    def test_two_runs_of_one_kernel_stay_apart(self):
        both = self.results(name="old.csv") + self.results(SAMPLE.replace("1.25", "2.5"), "new.csv")
        naive = {
            label[-7:]: y for label, y in lines(charts.throughput(both)).items() if "naive" in label
        }
        self.assertEqual(naive, {"old.csv": [0.5, 1.25], "new.csv": [0.5, 2.5]})


class Command(InFolder):
    def plot(self, *arguments, status=0):
        return self.execute(sys.executable, ROOT / "scripts/plot.py", *arguments, status=status)

    def test_cards_get_plots_of_their_own(self):
        other = self.write("b.csv", SAMPLE.replace("Card A", "../Card B"))
        self.plot(self.write("a.csv", SAMPLE), other, "--out", "plots")
        drawn = list(self.folder.rglob("*.png"))
        self.assertEqual(
            {str(path.relative_to(self.folder)) for path in drawn},
            {f"plots/combined-card-{card}-{chart}.png" for card in "ab" for chart in charts.CHARTS},
        )

    def test_refusals(self):
        self.assertIn("none.csv: No such file", self.plot("none.csv", status=2).stderr)
        untimed = self.write("a.csv", SAMPLE.replace(",ok,", ",skipped,"))
        self.assertIn("no speed to draw", self.plot(untimed, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
