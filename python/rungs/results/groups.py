"""Which rows share a chart, and the names that tell their runs apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from rungs.command import InputError
from rungs.results.names import BUILT_IN, file_names
from rungs.results.rows import CountsRow, Result, Shape

MAX_GROUPS = 32
MAX_OPTION_SETS, MAX_SIZES = 8, 20  # with more, a run is too large to draw size by size

Key = tuple[str, ...]  # what a group's rows share
Setup = Callable[[Result], Key]
Labels = dict[Path, str]  # the user's names for the files
Row = TypeVar("Row", Result, CountsRow)


class Group(NamedTuple):
    kind: Literal["sweep", "list", "shape", "accuracy"]
    suffix: str  # for its files' names
    results: list[Result]


def setup_of_list(r: Result) -> Key:
    return (r.card, *r.settings)


def setup_by_size(r: Result) -> Key:
    return (r.card, *r.conditions)


def differences(keys: list[Key]) -> dict[Key, list[str]]:
    """For each key, the parts that some other key lacks."""
    shared = set(keys[0]).intersection(*keys) if keys else set()
    return {key: [part for part in key if part not in shared] for key in keys}


def name_runs(results: list[Result], setup: Setup, labels: Labels) -> list[Result]:
    """By card and conditions, and by file where two hold one measurement or one user's kernel."""
    sources, setups, owners = defaultdict(set), defaultdict(set), defaultdict(set)
    for r in results:
        sources[setup(r), r.kernel, r.problem, r.distribution].add(r.source)
        setups[r.source].add(setup(r))
        owners[r.kernel].add(r.source)
    distinct = differences(list(set().union(*setups.values())))
    repeated = {key[0] for key, files in sources.items() if len(files) > 1}
    # As in a class, whose files may all be called sgemm.cu.
    namesakes = {
        f for k, files in owners.items() if k not in BUILT_IN and len(files) > 1 for f in files
    }
    files, is_one_gpu = file_names(list(setups)), len({r.gpu for r in results}) == 1

    def name(r: Result) -> str:
        if labels and len(setups) > 1:  # a label says all that sets its file apart
            parts = [labels[r.source], *distinct[setup(r)] * (len(setups[r.source]) > 1)]
        else:
            needs_file = setup(r) in repeated or r.source in namesakes
            parts = [*distinct[setup(r)], *[files[r.source]] * needs_file]
        if is_one_gpu:
            parts = [
                f"{r.older_code or 'native'} code" if part == r.card else part for part in parts
            ]
        return ", ".join(parts).removeprefix("NVIDIA ") or "default" * (len(distinct) > 1)

    return [replace(r, run=name(r)) for r in results]


def grouped(results: list[Result], shared: Setup) -> dict[Key, list[Result]]:
    groups = defaultdict(list)
    for r in results:
        groups[("accuracy" if r.is_accuracy else "sweep", *shared(r))].append(r)
    return groups


def timed_groups(results: list[Result], shared: Setup) -> dict[Key, list[Result]]:
    groups = grouped(results, shared)
    return {key: group for key, group in groups.items() if any(r.speed for r in group)}


def is_square_sweep(results: list[Result]) -> bool:
    return all(r.problem.is_square and r.problem.options.routine == "sgemm" for r in results)


def is_small_grid(results: list[Result]) -> bool:
    """Whether the same few sizes, or the same squares, ran with each of a few sets of options."""
    problems = {r.problem for r in results}
    shapes, options = {p.shape for p in problems}, {p.options for p in problems}
    if len(options) > MAX_OPTION_SETS or len(problems) < len(shapes) * len(options):
        return False
    return len(shapes) <= MAX_SIZES or all(p.is_square for p in problems)


def with_suffixes(groups: dict[Key, list[Row]]) -> Iterator[tuple[str, list[Row]]]:
    """Each group, with a suffix for its file names that tells it from the others."""
    uses: Counter[str] = Counter()
    for key, parts in differences(list(groups)).items():
        words = re.findall(r"[a-z0-9]+", " ".join(parts).lower())
        suffix = "".join(f"-{word}" for word in words)[:80]
        uses[suffix] += 1
        yield suffix + (f"_{uses[suffix]}" if uses[suffix] > 1 else ""), groups[key]


def group_results(
    results: list[Result], overlay: bool, labels: Labels, size: Shape | None = None
) -> list[Group]:
    """Each is drawn as a list or size by size, and a row may be in one of each.

    With `overlay`, other cards and conditions stay in one group, as its runs. A list's rows at
    `size` also get groups of their own, unless they have a ladder.
    """
    as_list, by_size, at_size = [], [], []
    faulty = {(r.source, r.card, r.kernel) for r in results if r.is_unexpected_fault}
    marked = [replace(r, kernel_is_faulty=(r.source, r.card, r.kernel) in faulty) for r in results]
    for run in grouped(marked, setup_of_list).values():
        is_list = not (run[0].is_accuracy or is_square_sweep(run))
        as_list += run * is_list
        is_by_size = not is_list or is_small_grid(run)
        by_size += run * is_by_size
        no_ladder = (r for r in run if not is_by_size or r.problem.options.routine != "sgemm")
        at_size += [r for r in no_ladder if is_list and r.shape == size]
    lists = timed_groups(as_list, (lambda _: ()) if overlay else setup_of_list)
    shared: Setup = (lambda r: (r.problem.options.routine,)) if overlay else setup_by_size
    sweeps, shapes = timed_groups(by_size, shared), timed_groups(at_size, shared)
    if (count := max(len(lists), len(sweeps), len(shapes))) > MAX_GROUPS:
        raise InputError(f"{count} sets of card and conditions; the limit is {MAX_GROUPS}")

    groups = [
        Group("list", suffix, name_runs(rows, setup_of_list, labels))
        for suffix, rows in with_suffixes(lists)
    ]
    for suffix, rows in with_suffixes(shapes):
        groups.append(Group("shape", suffix, name_runs(rows, setup_by_size, labels)))
    for suffix, rows in with_suffixes(sweeps):
        named = name_runs(rows, setup_by_size, labels)
        groups.append(Group("accuracy" if rows[0].is_accuracy else "sweep", suffix, named))
    return groups


def is_one_run(results: list[Result]) -> bool:
    return len(set(map(setup_by_size if is_small_grid(results) else setup_of_list, results))) == 1


def are_alike(first: list[Result], second: list[Result]) -> bool:
    """Whether two files are of one command, and one has at least half of the other's shapes."""
    one, other = (
        {(r.is_accuracy, r.problem.options.routine, r.shape) for r in rows}
        for rows in (first, second)
    )
    return 2 * len(one & other) >= min(len(one), len(other))


def group_by_file(results: list[Result], labels: Labels, size: Shape | None = None) -> list[Group]:
    """Files that each hold one run on much the same shapes are overlaid. Any other stands alone."""
    files = defaultdict(list)
    for r in results:
        files[r.source].append(r)
    single = {source for source, rows in files.items() if is_one_run(rows)}
    sets: list[list[list[Result]]] = []
    for source, rows in files.items():
        alike = (each for each in sets if each[0][0].source in single and are_alike(each[0], rows))
        if source in single and (found := next(alike, None)):
            found.append(rows)
        else:
            sets.append([rows])
    groups = []
    for number, each in enumerate(sets, 1):
        rows, start = [r for file in each for r in file], f"-{number}" * (len(sets) > 1)
        for group in group_results(rows, len(each) > 1, labels, size):
            groups.append(group._replace(suffix=start + group.suffix))
    if len(groups) > 2 * MAX_GROUPS:
        raise InputError(
            f"{len(groups)} sets of file and conditions; the limit is {2 * MAX_GROUPS}"
        )
    return groups


def group_counts(rows: list[CountsRow]) -> list[tuple[str, list[CountsRow]]]:
    """One group for each size, with its suffix."""
    groups: dict[Key, list[CountsRow]] = defaultdict(list)
    for row in rows:
        groups[(str(row.shape),)].append(row)
    if len(groups) > MAX_GROUPS:
        raise InputError(f"counts at {len(groups)} sizes; the limit is {MAX_GROUPS}")
    counted = {key: group for key, group in groups.items() if any(row.counts for row in group)}
    return list(with_suffixes(counted))


def with_files(rows: list[CountsRow], labels: Labels) -> list[tuple[CountsRow, str]]:
    """The last row of each kernel in each file, and the file's name if two have the kernel."""
    last = {(row.kernel, row.source): row for row in rows}.values()
    files, names = Counter(row.kernel for row in last), file_names([row.source for row in last])
    return [(row, (labels or names)[row.source] * (files[row.kernel] > 1)) for row in last]
