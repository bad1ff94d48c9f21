"""The command `rungs`, and `rungs run` above all."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import unittest

from support import BUILD, PYTHON, ROOT, InFolder

RUNGS = (*PYTHON, "rungs")
SHOW = """import json, os, sys
print(json.dumps([sys.argv[1:], dict(os.environ), open("/proc/self/maps").read()]))"""


class Run(InFolder):
    def seen(self, *flags, arguments=(), **environment):
        """The program's arguments, its environment, and the files that it has loaded."""
        program = [sys.executable, "-c", SHOW, *arguments]
        return json.loads(self.execute(*RUNGS, "run", *flags, *program, **environment).stdout)

    def test_flags_become_the_drop_in_s_variables(self):
        self.write("card.txt", "")
        _, plain, loaded = self.seen("--")
        self.assertIn("librungs_cublas.so", loaded)
        flags = ["--fast", "--report", "--shapes", "list.csv", "--tuning=card.txt"]
        added = {name: value for name, value in self.seen(*flags)[1].items() if name not in plain}
        folder = self.folder.resolve()
        self.assertEqual(
            added,
            {"RUNGS_MATH": "fast", "RUNGS_REPORT": "1"}
            | {"RUNGS_SHAPES": f"{folder}/list.csv", "RUNGS_TUNING": f"{folder}/card.txt"},
        )

    def test_seeded_arguments_reach_the_program_as_they_are(self):
        words = ["--", "--fast", "-h", "", " ", "$(touch x)", "*", "'", "a\nb", "é", "@file", "run"]
        pick = random.Random(1)
        for flags in [[], ["--"], ["--fast"], ["--fast", "--"]] * 3:
            arguments = pick.choices(words, k=8)
            self.assertEqual(self.seen(*flags, arguments=arguments)[0], arguments)

    def test_the_user_s_own_preload_stays_and_a_path_may_have_spaces(self):
        build = self.folder / "a b"
        build.mkdir()
        (build / "librungs_cublas.so").symlink_to(BUILD / "librungs_cublas.so")
        _, environment, loaded = self.seen(RUNGS_BUILD=str(build), LD_PRELOAD="libm.so.6")
        self.assertEqual(environment["LD_PRELOAD"], "libm.so.6:librungs_cublas.so")
        self.assertIn("librungs_cublas.so", loaded)

        colon = build.rename(self.folder / "a:b")
        done = self.execute(*RUNGS, "run", "true", status=2, RUNGS_BUILD=str(colon))
        self.assertIn("would misread the path", done.stderr)

    def test_the_exit_status_and_signals_are_the_program_s(self):
        self.execute(*RUNGS, "run", "sh", "-c", "exit 7", status=7)
        self.execute(*RUNGS, "run", "sh", "-c", "kill -PIPE $$", status=-signal.SIGPIPE)
        script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
        with subprocess.Popen([*RUNGS, "run", "sh", "-c", script], stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            child.terminate()
            self.assertEqual(child.wait(30), 9)

    def test_a_program_that_never_loads_cublas_gets_one_report(self):
        code = "import subprocess, sys; subprocess.run([sys.executable, '-c', ''])"
        report = self.execute(*RUNGS, "run", "--report", sys.executable, "-c", code).stderr
        self.assertEqual(len(report.splitlines()), 1)
        self.assertIn("did not load libcublas.so", report)
        self.assertIn("linked statically", report)

    def test_what_cannot_run_is_named(self):
        self.write("plain", "")
        for arguments, status, cause in [
            (["run"], 2, "name a program"),
            (["run", "--", ""], 2, "name a program"),
            (["run", "--quick", "true"], 2, "--quick"),
            (["run", "--tuning", "absent", "true"], 2, "no file absent"),
            (["run", "--shapes", "absent/list.csv", "true"], 2, "no folder absent"),
            (["run", "./absent"], 127, "cannot run ./absent: No such file"),
            (["run", "./plain"], 126, "cannot run ./plain: Permission denied"),
            (["walk"], 2, "'walk' is not a command"),
            ([], 2, "usage: rungs COMMAND"),
        ]:
            self.assertIn(cause, self.execute(*RUNGS, *arguments, status=status).stderr)
        unbuilt = self.execute(*RUNGS, "run", "true", status=2, RUNGS_BUILD=os.devnull)
        self.assertIn("librungs_cublas.so is missing", unbuilt.stderr)


class Version(InFolder):
    def test_a_checkout_gives_its_own(self):
        version = re.search(r"project\(rungs VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
        self.assertEqual(self.execute(*RUNGS, "--version").stdout, f"rungs {version[1]}\n")

    def test_a_bare_copy_says_that_it_has_none(self):
        shutil.copytree(ROOT / "python", self.folder / "python")
        command = [sys.executable, "-S", "python", "rungs", "--version"]  # -S hides pip's installs
        said = self.execute(*command, status=2, PYTHONPATH="").stderr
        self.assertRegex(said, r"^rungs: .* holds no version.*\n$")


if __name__ == "__main__":
    unittest.main()
