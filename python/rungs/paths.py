"""Where the project's other files are. A wheel's package holds them, laid out as in a checkout."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parent
IS_WHEEL = (PACKAGE / "files").is_dir()
ROOT = PACKAGE / "files" if IS_WHEEL else PACKAGE.parents[1]
BUILD = Path(os.environ.get("RUNGS_BUILD") or ROOT / "build").absolute()
