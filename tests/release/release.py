"""Where CMakeLists.txt unpacks the release's files."""

from support import BUILD

RELEASE = BUILD / "tests/release/0.1.0"
