"""The command `rungs`, which pip installs."""

import os
import re
import runpy
import shlex
import shutil
import sys

from rungs import command
from rungs.paths import ROOT

USAGE = """usage: rungs COMMAND [ARGUMENT...]

  run      run a program with Rungs in cuBLAS's place
  bench    verify and time the kernels, or check a file of your own
  plot     draw a run's CSV
  report   turn runs into one HTML page, or Markdown
  compare  tell whether a run is slower than another

Each takes --help. `rungs --version` shows the version."""


def bench(arguments: list[str]) -> int:
    itself = [sys.executable, "-m", "rungs"] if sys.argv[0].endswith(".py") else [sys.argv[0]]
    if sys.argv[0] == shutil.which("rungs"):
        itself = ["rungs"]
    settings = {"RUNGS_PYTHON": sys.executable, "RUNGS_RUN": shlex.join([*itself, "bench"])}
    return command.become("rungs bench", [str(ROOT / "scripts/run"), *arguments], settings)


def print_version() -> int:
    from importlib import metadata  # here, since it is slow to load

    project = ROOT / "CMakeLists.txt"  # a checkout's own, whatever pip has installed
    found = project.is_file() and re.search(
        r"project\(rungs VERSION ([\d.]+)", project.read_text("utf-8")
    )
    try:
        print(f"rungs {found[1] if found else metadata.version('rungs')}")
    except metadata.PackageNotFoundError:
        advice = "Ask `sgemm-bench --version`"
        raise command.InputError(
            f"this copy is not a checkout or pip's, and holds no version. {advice}"
        ) from None
    return 0


def main() -> int:
    name, *arguments = sys.argv[1:] or [""]
    if name == "bench":
        return bench(arguments)
    if name in ("run", "plot", "report", "compare"):
        del sys.argv[1]
        if name != "run":  # whose program would inherit it
            os.environ["RUNGS_COMMAND"] = f"rungs {name}"
        runpy.run_module(f"rungs.{name}", run_name="__main__")
    elif name == "--version":
        return command.run("rungs", print_version)
    elif name in ("-h", "--help"):
        print(USAGE)
    else:
        print(f"rungs: {name!r} is not a command\n" * bool(name) + USAGE, file=sys.stderr)
        return command.EXIT_USAGE
    return 0


if __name__ == "__main__":
    sys.exit(main())
