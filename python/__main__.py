"""`python3 python/ MODULE ARGUMENT...` is `python3 -m MODULE ARGUMENT...`, with this folder on the
import path in place of the current one, whose files could shadow any module."""

import runpy
import sys

runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
