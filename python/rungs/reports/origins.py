"""When and on what each run was made, and a command that measures the same again."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rungs.paths import IS_WHEEL
from rungs.reports.document import Block, Code, Command, Paragraph, Table, Text
from rungs.results.checks import Check, Checked
from rungs.results.groups import MAX_SIZES
from rungs.results.rows import Result

BENCH = ["rungs", "bench"] if IS_WHEEL else ["scripts/run"]
# A user's kernel is named after its file, and then its -D values.
USERS_FILE = re.compile(r"(.+?\.(?:cu|cuh|h))(?: \w+=.*)?", re.IGNORECASE)
TO_ADD = Paragraph(
    [
        "Add the folders of your own files, and any ",
        Code("--launch"),
        " or ",
        Code("-I"),
        " that they need.",
    ]
)


def distinct(values: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str, values))))


def file_arguments(files: Iterable[str], combinations: Iterable[str]) -> list[str]:
    values = defaultdict(list)
    for defines in distinct(combinations):
        for name, value in re.findall(r"(\w+)=(.*?)(?= \w+=|$)", defines):
            values[name].append(value)
    words = [f"./{file}" if file.startswith("-") else file for file in distinct(files)]
    for name, each in values.items():
        words += ["-D", f"{name}={','.join(distinct(each))}"]
    return words


def kernel_arguments(run: list[Result]) -> list[str]:
    files, named = [], []
    for kernel in distinct(r.kernel for r in run):
        if found := USERS_FILE.fullmatch(kernel):
            files.append(found[1])
        else:
            named.append(kernel)
    words = file_arguments(files, (r.defines for r in run))
    if files and any(r.limits for r in run):
        words.append("--within-limits")
    return words + ["--kernels", ",".join(named)] * bool(named)


def problem_arguments(run: list[Result], file: str) -> list[str]:
    """Flags can give only a grid of sizes and options. For any other list, the file is its own."""
    problems = dict.fromkeys(r.problem for r in run)
    options = [problem.options for problem in problems]
    sizes = distinct(
        p.shape if p.options.routine != "sgemv" else "x".join(map(str, p.shape)) for p in problems
    )
    lists = {
        "--transa": distinct(o.transposes[:1] for o in options),
        "--transb": distinct(o.transposes[1:] for o in options),
        "--batch": distinct(o.batch for o in options if o.routine == "batched"),
        "--epilogue": distinct(o.epilogue for o in options),
    }
    single = distinct((o.routine, o.layout, o.incx, o.incy) for o in options)
    grid = len(sizes)
    for values in lists.values():
        grid *= len(values) or 1
    if (
        len(single) > 1
        or grid != len(problems)
        or len(sizes) > 2 * MAX_SIZES
        or any(r.calls > 1 for r in run)
    ):
        epilogues = ",".join(lists["--epilogue"])  # which --shapes does not read
        return ["--shapes", file, *["--epilogue", epilogues] * (epilogues != "none")]
    words, first = ["--sizes", ",".join(sizes)], options[0]
    for flag, values in lists.items():
        words += [flag, ",".join(values)] * (values not in ([], ["N"], ["none"]))
    words += ["--routine", "sgemv"] * (first.routine == "sgemv")
    # The default layout depends on whether files are named.
    words += ["--layout", first.layout] * bool(first.layout)
    for flag, increment in (("--incx", first.incx), ("--incy", first.incy)):
        words += [flag, str(increment)] * (increment != 1)
    return words


def command_for(run: list[Result], file: str) -> str:
    """The CSV holds no command line, so this one is put together from its columns."""
    words = [*BENCH, *["accuracy"] * run[0].is_accuracy, *kernel_arguments(run)]
    words += problem_arguments(run, file)
    inputs = distinct(r.distribution for r in run)
    if inputs and (run[0].is_accuracy or inputs != ["signed"]):
        words += ["--input", ",".join(inputs)]
    words += [word for flag in run[0].flags for word in flag]
    environment = {"RUNGS_GPU_LIMITS": run[0].gpu_limits, "RUNGS_TUNING": run[0].origin.tuning}
    settings = [f"{name}={shlex.quote(value)}" for name, value in environment.items() if value]
    return " ".join([*settings, shlex.join(words)])


def command_to_check(run: list[Checked]) -> str:
    files = file_arguments((row.file for row in run), (row.defines for row in run))
    flags = re.split(" (?=--)", run[0].by.flags)  # the value of --sizes may hold spaces
    words = [word for flag in flags for word in flag.split(maxsplit=1)]
    return shlex.join([*BENCH, run[0].by.command.lower(), *files, *words])


def date_of(started: str) -> str:
    """As it stands, if a spreadsheet has rewritten it."""
    found = re.fullmatch(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d):\d\dZ", started)
    return f"{found[1]} {found[2]} UTC" if found else started


def repeating(commands: dict[str, list[str]], verb: str) -> list[Block]:
    """Each command, after the names of the files that it makes again."""
    blocks: list[Block] = []
    for command, sources in commands.items():
        others = f" and {len(set(sources)) - 1} more" * (len(set(sources)) > 1)
        blocks += [
            Paragraph([f"This {verb} ", Code(sources[0]), others, " again:"]),
            Command(command),
        ]
    return blocks


def origins(results: list[Result], names: dict[Path, str], files: dict[Path, str]) -> list[Block]:
    runs = defaultdict(list)
    for r in results:
        runs[r.source, r.card, r.is_accuracy, r.origin, (r.flags, r.gpu_limits)].append(r)
    rows: list[list[Text]] = []
    commands = defaultdict(list)
    for (source, card, _, origin, _), run in runs.items():
        versions = (
            origin.rungs_version,
            origin.runtime_version,
            origin.driver_version,
            origin.cublas_version,
        )
        rows.append([Code(names[source]), card, date_of(origin.started), *versions])
        commands[command_for(run, files[source])].append(names[source])
    header = ["file", "card", "date", "Rungs", "CUDA", "driver's CUDA", "cuBLAS"]
    blocks: list[Block] = [Table("Where the figures come from", header, rows, set())]
    blocks += repeating(commands, "measures")
    if any(USERS_FILE.fullmatch(r.kernel) for r in results):
        blocks.append(TO_ADD)
    if codes := distinct(r.older_code for r in results):
        blocks.append(
            Paragraph(
                f"Code for {' or '.join(codes)} comes from a build for that architecture alone."
            )
        )
    return blocks


def origins_of_checks(checked: list[tuple[Path, Checked]], names: dict[Path, str]) -> list[Block]:
    runs: dict[tuple[Path, Check], list[Checked]] = defaultdict(list)
    for source, row in checked:
        runs[source, row.by._replace(gpu="")].append(row)  # a file that did not compile has none
    rows: list[list[Text]] = []
    commands = defaultdict(list)
    for (source, by), run in runs.items():
        card = ", ".join(distinct(r.by.gpu for r in run))
        versions = by.rungs_version, by.runtime_version
        rows.append([Code(names[source]), card, date_of(by.started), *versions])
        commands[command_to_check(run)].append(names[source])
    table = Table(
        "Where the rows come from", ["file", "card", "date", "Rungs", "CUDA"], rows, set()
    )
    return [table, *repeating(commands, "makes"), TO_ADD]
