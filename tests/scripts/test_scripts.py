"""The logic of the scripts that run, record and profile."""

import os
import shutil
import unittest

from support import ACCURACY_SAMPLE, HEADER, LIST_SAMPLE, ROOT, SAMPLE, InCopy, read_rows

CHARTS = ["ladder", "speedup", "throughput"]


class RunAndPlot(InCopy):
    def drawn(self, folder):
        return sorted(path.stem.split("-")[-1] for path in (self.folder / folder).glob("*.png"))

    def test_leaves_a_csv_plots_and_a_report(self):
        self.execute("scripts/run", "--kernels", "naive", "--sizes", "9")
        [csv] = self.folder.glob("runs/*.csv")
        self.assertEqual([row["outcome"] for row in read_rows(csv)], ["ok"])
        self.assertEqual(self.drawn("runs"), CHARTS)
        self.assertIn("--kernels naive --sizes 9", csv.with_suffix(".html").read_text())

    def test_a_page_in_the_report_s_way_is_kept(self):
        mine = self.write("a.html", "mine")
        done = self.execute("scripts/run", "--kernels", "naive", "--sizes", "9", "--out", "a.csv")
        self.assertIn("a.html is not an earlier report", done.stderr)
        self.assertEqual(mine.read_text(), "mine")

    def test_verdicts_get_a_report_whose_command_gives_them_again(self):
        self.add_compiler()
        self.write("a,ok,b.cu", (ROOT / "examples/my_kernel.cu").read_text())
        check = ["scripts/run", "check", "a,ok,b.cu", "--sizes", "9", "--strict", "--device", "cpu"]
        self.execute(*check)
        self.assertEqual(list(self.folder.rglob("*.html")), [])
        self.execute(*check, "--out", "right.csv")
        self.assertIn(" ".join(check), (self.folder / "right.html").read_text())
        self.write("a,ok,b.cu", "")
        self.execute(*check, "--out", "broken.csv", status=2)
        self.assertIn("not-compiled", (self.folder / "broken.html").read_text())

    def test_accuracy(self):
        self.execute("scripts/run", "accuracy", "--kernels", "naive", "--sizes", "9")
        [csv] = self.folder.glob("runs/accuracy-*.csv")
        self.assertEqual(len(read_rows(csv)), 15)
        self.assertEqual(self.drawn("runs"), ["error", "tradeoff"])

    def test_a_file_name_is_only_a_name(self):
        self.execute("scripts/run", "--kernels", "naive", "--sizes", "9", "--out=-a $(b)/list")
        self.assertEqual(self.drawn("-a $(b)"), CHARTS)


class Run(InCopy):
    """Drawing is slow, so here scripts/plot only notes its arguments."""

    def setUp(self):
        super().setUp()
        self.plots = self.write("plots", "")
        self.program("scripts/plot", 'echo "${*//"$PWD/"/}" >>plots')
        self.program("scripts/report", 'touch "${2%.csv}.html"')

    def make_ladder(self, *names):
        self.add_compiler()
        for name in names:
            self.write(f"kernels/ladder/{name}", (ROOT / "kernels/ladder" / name).read_text())

    def plotted(self):
        return self.plots.read_text().splitlines()

    def test_no_gpu_counts_the_ladder_and_draws_the_recorded_results(self):
        self.write("results/card/accuracy.csv", ACCURACY_SAMPLE)
        self.make_ladder("02_coalesced.cu", "03_tiled.cu", "11_split_fp16.cu")
        done = self.execute("scripts/run", CPU_GPU_MACHINE="no-driver")
        self.assertIn("leaving out 11_split_fp16.cu, which needs Hopper", done.stderr)
        self.assertRegex(done.stdout, r"(?s)03_tiled.cu is right.*sectors.*nothing was timed")
        [counts] = self.folder.glob("runs/ladder-*.csv")
        self.assertEqual(
            [(row["kernel"], row["outcome"]) for row in read_rows(counts)],
            [("02_coalesced.cu", "ok"), ("03_tiled.cu", "ok")],
        )
        self.assertEqual(self.plotted()[0], f"-- runs/{counts.name}")
        self.assertTrue(counts.with_suffix(".html").exists())
        self.assertEqual(
            self.plotted()[1:],
            [f"--out runs/recorded-card results/card/{name}.csv" for name in ("sweep", "accuracy")],
        )

    def test_a_first_check_with_no_gpu_builds_for_one_architecture(self):
        (self.folder / "build/sgemm-bench").unlink()
        with (self.folder / "scripts/setup.sh").open("a") as setup:
            setup.write('have() { false; }\nbuild_target() { echo "${build##*/} $*"; }\n')
        self.program("scripts/compile", 'echo "$*" >&2')
        self.program("build-cpu/sgemm-bench", '[[ $1 != once ]] || exit "$FOUND"')
        small = "build-cpu sgemm-bench -DCMAKE_CUDA_ARCHITECTURES=80-virtual\n"
        done = self.execute("scripts/run", "check", "k.cu", FOUND="3")
        self.assertEqual((done.stdout, done.stderr), (small, "--keep-going --cpu k.cu\n"))
        self.assertEqual(self.execute("scripts/run", FOUND="3").stdout, small)
        # A GPU may be there without nvidia-smi, and must get its own code.
        done = self.execute("scripts/run", "check", "k.cu", FOUND="0", status=127)
        self.assertEqual(done.stdout, f"{small}build sgemm-bench\n")

    def test_no_gpu_is_a_failure_when_a_file_was_asked_for(self):
        self.make_ladder("02_coalesced.cu")
        self.execute("scripts/record", "card", "ladder", status=3, CPU_GPU_MACHINE="no-driver")
        self.assertEqual((self.folder / "results/card/sweep.csv").read_text(), SAMPLE)

    def test_a_broken_driver_is_a_failure(self):
        for machine in ["old-driver", "mismatched-driver", "damaged-driver"]:
            self.execute("scripts/run", status=4, CPU_GPU_MACHINE=machine)
        self.assertFalse((self.folder / "runs").exists())

    def test_a_sweep_that_timed_nothing_fails_and_draws_nothing(self):
        old = self.write("old.csv", SAMPLE)
        self.execute("scripts/run", "--out", old, "--sizes", "99999", status=2)
        self.assertEqual((old.read_text(), self.plotted()), (SAMPLE, []))

    def test_refusal_draws_nothing(self):
        self.execute(
            "scripts/run", "--out", self.write("old.csv", SAMPLE), "--sizes", "0", status=2
        )
        self.assertEqual(self.plotted(), [])

    def test_a_file_behind_a_link_is_drawn(self):
        (self.folder / "latest.csv").symlink_to(self.write("old.csv", SAMPLE))
        self.execute("scripts/run", "--kernels", "naive", "--sizes", "9", "--out", "latest.csv")
        self.assertEqual(self.plotted(), ["-- latest.csv"])

    def test_rows_sent_to_a_log_are_not_drawn(self):
        for rest in ["/dev/stdout >log", "/dev/stderr 2>log"]:
            self.execute("bash", "-c", f"scripts/run --kernels naive --sizes 9 --out {rest}")
            self.assertIn(",ok,", (self.folder / "log").read_text())
        self.assertEqual(self.plotted(), [])

    def test_other_commands_pass_through(self):
        self.assertIn("register-blocked", self.execute("scripts/run", "list").stdout)

    def test_only_a_sweep_is_given_a_csv(self):
        (self.folder / "build/sgemm-bench").unlink()
        self.program("build/sgemm-bench", 'echo "$*"')
        for command in ["calibrate", "check", "host-time", "info", "once"]:
            self.assertEqual(self.execute("scripts/run", command).stdout, f"{command}\n")
        self.assertIn("--out", self.execute("scripts/run", "accuracy").stdout)


class Record(InCopy):
    def test_records_every_file_and_profiles_only_the_rungs(self):
        self.write("sweep", SAMPLE + "Card A,auto-fast,fp32,col,N,N,9,9,9,ok,1,1\n")
        self.write("accuracy", ACCURACY_SAMPLE)
        self.write("shapes", LIST_SAMPLE)
        (self.folder / "build/sgemm-bench").unlink()
        for name, script in {
            "build/sgemm-bench": """echo "$*" >>calls
                case $1 in accuracy | --shapes) sample=${1#--} ;; *) sample=sweep ;; esac
                cp "$sample" "${!#}" """,
            "scripts/profile": 'echo "$1"',
            "scripts/plot": 'touch "${2%.csv}.png"',
            "scripts/report": 'touch "${2%.csv}.html"',
        }.items():
            self.program(name, script)
        self.execute("scripts/record", "new", "shape", status=2)
        self.write("modules/torch.py", "raise ImportError")
        path = f"{self.folder}/modules:{os.environ['PYTHONPATH']}"
        refusal = self.execute("scripts/record", "new", status=1, PYTHONPATH=path)
        self.assertIn("needs PyTorch", refusal.stderr)
        self.write("modules/torch.py", "")
        (self.folder / "python").unlink()
        shutil.copytree(ROOT / "python", self.folder / "python")
        self.write("python/rungs/time_pytorch.py", "import sys; open(sys.argv[1], 'w')")
        self.execute("scripts/record", "new", PYTHONPATH=path)
        recorded = self.folder / "results/new"
        self.assertEqual(
            {path.stem for path in recorded.glob("*.csv")},
            {
                "sweep",
                "warm",
                "sustained",
                "accuracy",
                "accuracy-8192",
                "worst-inputs",
                "worst-sizes",
                "deepbench",
                "random",
                "sgemv",
                "batched",
                "tiny-batches",
                "thin-and-deep",
                "held-sm",
                "deep-gradient",
                "epilogues",
                "programs",
            },
        )
        drawn = sorted(path.stem for path in recorded.glob("*.png"))
        self.assertEqual(drawn, ["accuracy", "deepbench", "sweep"])
        self.assertEqual((recorded / "profiles.txt").read_text().split(), ["naive", "tiled"])
        self.assertIn(
            "--cache warm --kernels naive,tiled,auto ", (self.folder / "calls").read_text()
        )


class RecordInParts(InCopy):
    def record(self, *parts, status, on_sgemv=":"):
        """Every step gives the sample, except that Hopper's rungs are unsupported."""
        self.write("sample", SAMPLE)
        self.write("unsupported", f"{HEADER}\nCard A,split-fp16,,col,N,N,9,9,9,unsupported,,\n")
        (self.folder / "build/sgemm-bench").unlink()
        script = f"""#!/usr/bin/env bash
            case $* in
            *sustained*) cp unsupported "${{!#}}" && exit 2 ;;
            *sgemv*) {on_sgemv} ;;
            esac
            cp sample "${{!#}}" """
        for name in ["build/sgemm-bench", "scripts/run"]:
            self.write(name, script).chmod(0o755)
        # In a shell, which gives 130 for a death by Ctrl-C.
        line = f"scripts/record card {' '.join(parts)}; exit $?"
        return self.execute("bash", "-c", line, status=status).stderr

    def test_a_failure_or_an_interrupt_loses_nothing(self):
        for step, status in [("exit 1", 1), ("kill -INT $PPID; exit 130", 130)]:
            with self.subTest(step):
                self.setUp()
                earlier = self.write("results/card/deepbench.csv", LIST_SAMPLE)
                said = self.record("accuracy", "shapes", "ladder", status=status, on_sgemv=step)
                self.assertEqual((self.folder / "results/card/accuracy.csv").read_text(), SAMPLE)
                self.assertEqual(earlier.read_text(), LIST_SAMPLE)
                [kept] = self.folder.glob("runs/*")
                self.assertEqual({p.name for p in kept.iterdir()}, {"deepbench.csv", "random.csv"})
                self.assertIn(f"kept in {kept}", said)
                self.assertIn("scripts/record card shapes ladder\n", said)

    def test_a_card_may_lack_hoppers_rungs(self):
        self.write("scripts/profile", "#!/bin/sh\n").chmod(0o755)
        self.record("ladder", status=0)
        [row] = read_rows(self.folder / "results/card/sustained.csv")
        self.assertEqual(row["outcome"], "unsupported")
        self.assertEqual(list(self.folder.glob("runs/*")), [])

    def test_only_results_are_replaced(self):
        mine = self.write("results/card/random.csv", "m,n,k\n1,2,3\n")
        self.assertIn("random.csv is not a result file", self.record("shapes", status=1))
        self.assertEqual(mine.read_text(), "m,n,k\n1,2,3\n")
        mine.write_text(LIST_SAMPLE, encoding="utf-16")
        self.record("shapes", status=0)
        self.assertEqual(mine.read_text(), SAMPLE)


class RecordOlderCode(InCopy):
    def setUp(self):
        """Building puts a fake in the build's folder. It notes its settings and arguments."""
        super().setUp()
        self.write("sample", SAMPLE)
        self.calls = self.write("calls", "")
        fake = """echo "${0#"$PWD/"} [$RUNGS_GPU_LIMITS$RUNGS_TUNING] ${*%%/*}" >>calls
            case $1 in
            info) [[ $0 =~ sm(..)/sgemm ]]; echo "code       sm_${BASH_REMATCH[1]:-90}" ;;
            --shapes) cp sample "${!#}" && exit "${SHAPES_STATUS:-0}" ;;
            *) cp sample "${!#}" ;;
            esac"""
        self.program("fake", fake)
        self.program("scripts/plot", 'touch "${2%.csv}.png"')
        with (self.folder / "scripts/setup.sh").open("a") as setup:
            setup.write("""build_target() {
                echo "make ${build#"$root/"} $*" >>calls
                mkdir -p "$build" && cp --remove-destination fake "$build/sgemm-bench"
            }""")

    def record(self, *arguments, **settings):
        self.calls.write_text("")
        self.said = self.execute("scripts/record", *arguments, **settings).stderr
        return [line.strip() for line in self.calls.read_text().splitlines()]

    def recorded(self, folder):
        return sorted(path.name for path in (self.folder / folder).iterdir())

    def test_each_has_its_own_build_and_limits(self):
        for code, kib, kernels in [(80, 99, ""), (75, 64, " --kernels auto")]:
            make = f"make build-sm{code} sgemm-bench -DCMAKE_CUDA_ARCHITECTURES={code}-virtual"
            bench = f"build-sm{code}/sgemm-bench [shared={kib},fp64=slow]"
            self.assertEqual(
                self.record(f"card-sm{code}", RUNGS_GPU_LIMITS="sms=1", RUNGS_TUNING="mine.txt"),
                [make, f"{bench} --out", make, f"{bench} --shapes deepbench{kernels} --out"],
            )
            files = ["deepbench.csv", "deepbench.png", "sweep.csv", "sweep.png"]
            self.assertEqual(self.recorded(f"results/card-sm{code}"), files)
        self.assertTrue((self.folder / "build/sgemm-bench").is_symlink())
        self.assertFalse((self.folder / "kernels").exists())

    def test_the_files_are_recorded_one_at_a_time(self):
        self.record("card-sm80", status=1, SHAPES_STATUS="1")
        self.assertEqual(self.recorded("results/card-sm80"), ["sweep.csv", "sweep.png"])
        self.assertIn("To go on: scripts/record card-sm80 deepbench\n", self.said)
        self.assertEqual(len(self.record("card-sm80", "deepbench")), 2)
        self.assertIn("deepbench.csv", self.recorded("results/card-sm80"))

    def test_a_tuning_is_named_after_the_code(self):
        command = "calibrate --seconds 150 --out"
        calls = self.record("card-sm75", "tuning")
        self.assertEqual(calls[-1], f"build-sm75/sgemm-bench [shared=64,fp64=slow] {command}")
        calls = self.record("card", "tuning", RUNGS_GPU_LIMITS="sms=1")
        self.assertEqual(calls[-1], f"build/sgemm-bench [] {command}")
        self.assertEqual(self.recorded("kernels/cost/tunings"), ["sm_75.txt", "sm_90.txt"])
        self.assertEqual(self.recorded("results"), ["card"])

    def test_refusals(self):
        for arguments in [["card-sm86"], ["card-sm80", "ladder"], ["card", "sweep"], ["-sm80"]]:
            self.assertEqual(self.record(*arguments, status=2), [])
            self.assertIn("Usage:", self.said)


class Profile(InCopy):
    def test_runs_in_the_same_second_keep_their_own_reports(self):
        for name, script in {
            "date": "echo noon",
            "ncu": """[[ $1 != --import ]] || exec printf 'Kernel Name\\nmultiply\\n'
                while [[ $1 != --export ]]; do shift; done
                touch "$2" """,
        }.items():
            self.program(f"bin/{name}", script)
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        for _ in range(2):
            done = self.execute("scripts/profile", "naive", "9", PATH=path, CUDACXX="nvcc")
            self.assertIn("multiply\n  time", done.stdout)
        self.assertEqual(len(list(self.folder.glob("runs/*.ncu-rep"))), 2)

    def test_refusals(self):
        for arguments, cause in [
            (["tiled"], "one kernel and one size"),
            (["tiled", "1,2"], "one kernel and one size"),
            (["tiles", "9"], '"tiles" is not one of'),
        ]:
            self.assertIn(cause, self.execute("scripts/profile", *arguments, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
