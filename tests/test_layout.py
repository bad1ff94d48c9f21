"""Includes and imports point one way: a folder may use only itself and those listed before it."""

import ast
import re
import unittest
from fnmatch import fnmatch
from pathlib import Path, PurePath

from support import ROOT, InFolder

# Folders that match the same * may not use each other. A file that is named stands apart from its
# folder: in Python, the shared modules come first, and the commands beside them last.
ORDERS = {
    "kernels": """include device device/sm80 device/sm90 cost split ladder
                  shaped/common shaped/* api""",
    "bench": """plugin core shapes options gpu verify timing report sweep
                calibration diagnosis ptx ptx/parser ptx/engine ptx/runtime user commands""",
    "drop_in": "core cublas cublaslt",
    "python/rungs": """paths.py binding __init__.py command.py compiler results ladder_figures
                       plots reports programs .""",
}
# All that one tree may use of another, as pairs of patterns.
ACROSS_TREES = [
    ("bench/*", "kernels/include/*"),
    ("bench/*.cu", "kernels/device/*"),
    ("bench/calibration/*", "kernels/api/internals.h"),
    ("bench/calibration/*", "kernels/api/margin.h"),
    ("drop_in/*", "kernels/include/*"),
    ("drop_in/*", "kernels/api/margin.h"),
    ("drop_in/*", "kernels/api/cuda_context.h"),
]


def tree_of(path):
    return next((tree for tree in ORDERS if path.is_relative_to(tree)), None)


def rank(path):
    """The place of the file's folder in its tree's order, or None."""
    tree = tree_of(path)
    for place, entry in enumerate(ORDERS[tree].split()):
        if PurePath("/", path if entry.endswith(".py") else path.parent).match(f"/{tree}/{entry}"):
            return place
    return None


def may_use(path, used):
    if tree_of(used) != tree_of(path):
        return any(fnmatch(path, user) and fnmatch(used, offer) for user, offer in ACROSS_TREES)
    if rank(used) == rank(path):
        return used.parent == path.parent
    return rank(used) is None or rank(used) < rank(path)  # a folder with none is reported anyway


def includes(root, path):
    """For each #include, where it may be found."""
    folders = [path.parent, tree_of(path), "kernels/include", *ORDERS]
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', (root / path).read_text(), re.M):
        yield [root / folder / name for folder in folders]


def imports(root, path):
    """For each name that is imported, where it may be found: as a module, or inside one."""
    for node in ast.walk(ast.parse((root / path).read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
            start = root / (path.parents[level - 1] if level else "python")
            for alias in node.names:
                name = start.joinpath(*module.split("."), *alias.name.split("."))
                yield [p for n in (name, name.parent) for p in (Path(f"{n}.py"), n / "__init__.py")]


def files_used(root, path):
    """Leaves out what is not in the project, such as the system's headers and the build's."""
    for places in (imports if path.suffix == ".py" else includes)(root, path):
        if found := next((place for place in places if place.is_file()), None):
            yield found.resolve().relative_to(root.resolve())


def violations(root):
    sources = [file for tree in ORDERS for file in (root / tree).rglob("*")]
    found = set()
    for path in (file.relative_to(root) for file in sources):
        if path.suffix not in (".c", ".h", ".cu", ".cuh", ".cpp", ".py"):
            continue
        if rank(path) is None:
            found.add(f"{path.parent} is not in the order")
        else:
            found |= {f"{path} uses {u}" for u in files_used(root, path) if not may_use(path, u)}
    return sorted(found)


class Layout(InFolder):
    def test_the_project(self):
        for tree in ORDERS:
            self.assertTrue((ROOT / tree).is_dir(), tree)
        if found := violations(ROOT):
            self.fail("\n".join(["against the order in this file:", *found]))

    def test_each_kind_of_violation_is_found(self):
        for name, text in {
            "kernels/include/rungs.h": "#include <stddef.h>",
            "kernels/device/a.cuh": '#include "rungs.h"\n#include "sm80/b.cuh"',
            "kernels/device/sm80/b.cuh": '#include "device/a.cuh"',
            "kernels/cost/c.h": "  #  include <api/d.h>",
            "kernels/api/d.h": '#include "shaped/one/e.h"\n#include "core/h.h"',
            "kernels/shaped/one/e.h": '#include "../two/f.h"',
            "kernels/shaped/two/f.h": '#include "cost/c.h"',
            "kernels/shaped/two/deeper/g.h": "",
            "bench/core/h.h": '#include "rungs.h"\n#include "device/a.cuh"',
            "bench/gpu/i.cu": '#include "core/h.h"\n#include "device/a.cuh"',
            "bench/loose.c": "",
            "drop_in/core/h.h": '#include "api/d.h"',
            "drop_in/cublas/j.c": '#include "core/h.h"',
            "python/rungs/__init__.py": "",
            "python/rungs/command.py": "import sys\nfrom rungs import plot",
            "python/rungs/plot.py": "from rungs.plots import style\nfrom rungs import command",
            "python/rungs/plots/style.py": "def late():\n    import rungs.plot",
            "python/rungs/results/rows.py": "from ..plots.style import late",
        }.items():
            self.write(name, text)
        self.assertEqual(
            violations(self.folder),
            [
                "bench is not in the order",
                "bench/core/h.h uses kernels/device/a.cuh",
                "drop_in/core/h.h uses kernels/api/d.h",
                "kernels/api/d.h uses bench/core/h.h",
                "kernels/cost/c.h uses kernels/api/d.h",
                "kernels/device/a.cuh uses kernels/device/sm80/b.cuh",
                "kernels/shaped/one/e.h uses kernels/shaped/two/f.h",
                "kernels/shaped/two/deeper is not in the order",
                "python/rungs/command.py uses python/rungs/plot.py",
                "python/rungs/plots/style.py uses python/rungs/plot.py",
                "python/rungs/results/rows.py uses python/rungs/plots/style.py",
            ],
        )


if __name__ == "__main__":
    unittest.main()
