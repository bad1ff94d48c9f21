"""Today's headers and librungs.so keep the release's binary interface."""

import os
import re
import unittest

from release import RELEASE

from support import BUILD, ROOT, InFolder

HEADERS = ("rungs.h", "rungs_kernel.h")
RELEASED = "".join((RELEASE / "kernels/include" / name).read_text() for name in HEADERS)
RELEASED = re.sub(r"/\*.*?\*/", "", RELEASED, flags=re.S)
PROTOTYPES = re.findall(r"^RUNGS_API [^;]*;", RELEASED, re.M)
# A user's code allocates the first and returns the second, so neither can grow unnoticed.
CALLERS_SIZES = ["sizeof(rungs_kernel)", "sizeof(rungs_estimate)"]


def released_constants():
    """C expressions for each field's offset and size, and for each enum value."""
    for struct, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", RELEASED, re.S):
        body = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body)  # pointers to functions
        for field in re.findall(r"(\w+)[,;]", body):
            yield f"offsetof({struct}, {field})"
            yield f"sizeof((({struct} *)0)->{field})"
    for body in re.findall(r"enum \w* ?\{(.*?)\}", RELEASED, re.S):
        yield from re.findall(r"(\w+) =", body)


class Abi(InFolder):
    def evaluate(self, expressions, tree):
        """With that tree's headers. Repeating a prototype is an error if its type has changed."""
        lines = [f"#include <{name}>" for name in (*HEADERS, "stdio.h")]
        lines += [*PROTOTYPES, "int main(void) {"]
        lines += [f'printf("%lld\\n", (long long){expression});' for expression in expressions]
        source = self.write("values.c", "\n".join([*lines, "}"]))
        folders = [tree / "kernels/include", *os.environ["RUNGS_CUDA_HEADERS"].split(":")]
        self.execute(os.environ.get("CC", "cc"), *(f"-I{folder}" for folder in folders), source)
        return dict(zip(expressions, self.execute("./a.out").stdout.split(), strict=True))

    def assert_kept(self, expressions):
        self.assertEqual(self.evaluate(expressions, ROOT), self.evaluate(expressions, RELEASE))

    def test_fields_and_enum_values(self):
        constants = list(released_constants())
        self.assertEqual(len(constants), 2 * 41 + 15)
        self.assert_kept(constants)

    def test_structs_that_callers_allocate(self):
        if "[librungs.so.0]" not in self.execute("readelf", "-d", BUILD / "librungs.so").stdout:
            self.skipTest("the soname has been raised")
        self.assert_kept(CALLERS_SIZES)

    def test_functions_are_exported(self):
        functions = {re.search(r"(\w+)\(", prototype)[1] for prototype in PROTOTYPES}
        self.assertEqual(len(functions), 21)
        exported = self.execute("nm", "-D", "--defined-only", BUILD / "librungs.so").stdout
        self.assertEqual(functions - set(exported.split()), set())


if __name__ == "__main__":
    unittest.main()
