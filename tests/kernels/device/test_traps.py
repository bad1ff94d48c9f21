"""A kernel that needs Hopper must fail on another GPU, and not return with C unwritten."""

import re
import subprocess
import unittest

from support import ROOT, nvcc_command

KERNELS = ROOT / "kernels"


def kernels_for_ampere(source):
    """Each kernel's name and PTX."""
    nvcc, _ = nvcc_command()
    flags = ["-std=c++17", "-ptx", "-arch=compute_80", f"-I{KERNELS}", f"-I{KERNELS}/include"]
    ptx = subprocess.check_output([*nvcc, *flags, source, "-o", "-"], text=True)
    return re.findall(r"\.entry (\w+)(.*?)^}", ptx, re.S | re.M)


class Traps(unittest.TestCase):
    def test_every_kernel_stores_or_traps(self):
        sources = [path for path in KERNELS.rglob("*.cu") if "sm90/" in path.read_text()]
        trapping = 0
        for source in sources:
            for name, body in kernels_for_ampere(source):
                with self.subTest(name):
                    self.assertRegex(body, r"\b(st\.global|trap;)")
                    trapping += "st.global" not in body
        self.assertGreaterEqual(trapping, 9)


if __name__ == "__main__":
    unittest.main()
