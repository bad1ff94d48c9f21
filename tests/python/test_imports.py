"""The package's imports point one way."""

import re
import unittest

from support import ROOT

PACKAGE = ROOT / "python/rungs"
LAYERS = ["command", "results", "plots"]  # then the commands, which nothing imports


class Imports(unittest.TestCase):
    def test_a_module_imports_only_from_its_layer_and_those_below(self):
        found = 0
        for path in PACKAGE.rglob("*.py"):
            layer = path.relative_to(PACKAGE).with_suffix("").parts[0]
            allowed = LAYERS[: LAYERS.index(layer) + 1] if layer in LAYERS else LAYERS
            for name in re.findall(r"(?:from|import) rungs(?:\.| import )(\w+)", path.read_text()):
                self.assertIn(name, allowed, path)
                found += 1
        self.assertGreater(found, 0)


if __name__ == "__main__":
    unittest.main()
