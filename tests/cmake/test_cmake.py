"""What CMake makes of the options, the toolkit and the GPUs."""

import json
import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from support import BUILD, ROOT, InFolder

CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
CMAKE, NVCC = CACHE["CMAKE_COMMAND"], CACHE["CMAKE_CUDA_COMPILER"]
HOST = CACHE.get("CMAKE_CUDA_HOST_COMPILER", "")

# 64 accumulators, in the 32 registers that two such blocks leave a thread.
SPILLS = """
__global__ void __launch_bounds__(1024, 2) spills(volatile float *x) {
    float accumulators[64];
#pragma unroll
    for (int i = 0; i < 64; i++) accumulators[i] = x[i];
#pragma unroll
    for (int i = 0; i < 64; i++) x[i] = accumulators[63 - i];
}
"""


class WithGpus(InFolder):
    def with_gpus(self, gpus, *command, **environment):
        listing = f"printf '%s\\n' {gpus}" if gpus else "echo 'No driver 1.2'; exit 9"
        self.program("bin/nvidia-smi", listing)
        path = os.pathsep.join([f"{self.folder}/bin", str(Path(CMAKE).parent), os.environ["PATH"]])
        return self.execute(*command, PATH=path, **environment)


class Keywords(WithGpus):
    CUDA_12_4 = "50 52 60 70 75 80 86 89 90"
    CUDA_13 = "75 80 86 89 90 100 110 103 120 121"

    def expand(self, keyword, known, gpus=""):
        nvcc = self.program("nvcc", f"printf 'sm_%s\\n' {known}")
        script = f"""cmake_minimum_required(VERSION 3.25)
            include([[{ROOT}/cmake/architectures.cmake]])
            set(CMAKE_CUDA_COMPILER [[{nvcc}]])
            rungs_expand_architectures(targets {keyword})
            rungs_use_90a(targets)
            message(STATUS "${{targets}}")"""
        done = self.with_gpus(gpus, CMAKE, "-P", self.write("expand.cmake", script))
        self.warnings = done.stderr
        return done.stdout.removeprefix("-- ").strip().replace("-real", "r").replace(";", " ")

    def test_all_and_all_major(self):
        for keyword, known, expected in [
            ("all-major", self.CUDA_13, "75r 80r 90ar 100r 110r 120"),
            ("all-major", self.CUDA_12_4, "50r 60r 70r 80r 90ar 80-virtual"),
            ("all", self.CUDA_13, "75r 80r 86r 89r 90ar 100r 103r 110r 120r 121"),
        ]:
            self.assertEqual(self.expand(keyword, known), expected)

    def test_native(self):
        for known, gpus, expected in [
            (self.CUDA_13, "", "75r 80r 86r 90ar 100r 120"),
            (self.CUDA_13, "12.0 8.6 8.6", "86r 120"),
            (self.CUDA_13, "9.0", "90ar 80-virtual"),
            (self.CUDA_13, "10.7", "100"),
            (self.CUDA_12_4, "7.0", "70"),
            (self.CUDA_12_4, "7.0 12.0", "70r 90ar 80-virtual"),
        ]:
            self.assertEqual(self.expand("native", known, gpus), expected, gpus)
            self.assertEqual(self.warnings, "")

    def test_card_that_the_toolkit_has_dropped_is_named(self):
        self.assertEqual(self.expand("native", self.CUDA_13, "6.1 8.9"), "89")
        self.assertIn("6.1", self.warnings)


class Project(WithGpus):
    """With the real toolkit, in a copy of the project that has one more kernel."""

    @classmethod
    def setUpClass(cls):
        cls.folder, cls.configured = cls.class_folder(), cls.class_folder() / "build"
        for name in ("kernels", "scripts"):
            shutil.copytree(ROOT / name, cls.folder / name)
        for name in ("CMakeLists.txt", "bench", "cmake", "data", "drop_in"):
            (cls.folder / name).symlink_to(ROOT / name)
        (cls.folder / "kernels/ladder/99_spills.cu").write_text(SPILLS)

    def setUp(self):
        """Each test gets a copy of one configured build, since finding the compilers is slow."""
        build = self.folder / "build"
        shutil.rmtree(build, ignore_errors=True)
        if self.configured.exists():
            shutil.copytree(self.configured, build, symlinks=True)
        else:
            self.configure()
            shutil.copytree(build, self.configured, symlinks=True)

    def configure(self, *options, gpus="", nvcc=NVCC, status=0):
        """As the scripts do it. Gives the targets, or else the errors."""
        script = 'source scripts/setup.sh; configure "$@"'
        tools = {"CUDACXX": str(nvcc), "CUDAHOSTCXX": HOST, "CUDAARCHS": ""}
        tools["CMAKE_GENERATOR"] = CACHE["CMAKE_GENERATOR"]
        done = self.with_gpus(gpus, "bash", "-c", script, "bash", *options, status=status, **tools)
        return done.stderr if status else re.search(r"compiling for (\S+)", done.stdout)[1]

    def command(self):
        commands = json.loads((self.folder / "build/compile_commands.json").read_text())
        [entry] = [entry for entry in commands if entry["file"].endswith("99_spills.cu")]
        return entry

    def compile(self, *extra, fails=False):
        entry = self.command()
        script = f"cd {shlex.quote(entry['directory'])}; {entry['command']} {' '.join(extra)}"
        return self.execute("bash", "-c", f"{script} || exit 1", status=int(fails)).stderr

    def test_spill_fails_only_a_build_with_warnings_as_errors(self):
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=80")
        self.assertRegex(self.compile(), "warning.*spilled")
        self.configure("-DRUNGS_WERROR=ON")
        self.assertRegex(self.compile(fails=True), "error.*spilled")

    def test_nvcc_takes_what_each_keyword_gives(self):
        for keyword in ("all-major", "all", "native"):
            self.assertIn("90a-real", self.configure(f"-DCMAKE_CUDA_ARCHITECTURES={keyword}"))
            self.compile("--dryrun")

    def test_build_follows_the_gpu_and_the_toolkit_and_keeps_its_options(self):
        self.assertEqual(self.configure("-DCMAKE_BUILD_TYPE=Debug", gpus="8.6"), "86")
        other = self.program("other/nvcc", f'exec {shlex.quote(NVCC)} "$@"')
        self.assertEqual(self.configure(gpus="7.5", nvcc=other), "75")
        words = shlex.split(self.command()["command"])
        self.assertEqual(words[0], str(other))
        self.assertIn("-g", words)

    def test_libraries_go_in_lib_where_the_system_s_go_in_lib64(self):
        module = """if(NOT DEFINED CMAKE_INSTALL_LIBDIR)
            set(CMAKE_INSTALL_LIBDIR lib64 CACHE PATH "")
            endif()
            include(${CMAKE_ROOT}/Modules/GNUInstallDirs.cmake)"""
        self.write("fedora/GNUInstallDirs.cmake", module)
        for options, folder in [
            ([f"-DCMAKE_MODULE_PATH={self.folder}/fedora"], "lib"),
            (["-DCMAKE_INSTALL_PREFIX=/usr"], "lib64"),
        ]:
            self.configure("-UCMAKE_INSTALL_LIBDIR", *options)
            rules = (self.folder / "build/cmake_install.cmake").read_text()
            self.assertIn(f"PREFIX}}/{folder}/pkgconfig", rules)

    def test_missing_sanitizers_are_named_before_the_tests_are_built(self):
        cc = shlex.quote(CACHE["CMAKE_C_COMPILER"])
        lacking = self.program("cc", f'case "$*" in *-fsanitize*) exit 1 ;; esac; exec {cc} "$@"')
        shutil.rmtree(self.folder / "build")
        errors = self.configure(f"-DCMAKE_C_COMPILER={lacking}", "-DRUNGS_TESTS=ON", status=1)
        self.assertIn("libasan", errors)


if __name__ == "__main__":
    unittest.main()
