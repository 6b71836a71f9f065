#!/usr/bin/env python3
"""The `vramlab` command of `cmake --install`, which may be moved with its prefix."""

import sys
from pathlib import Path

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("vramlab: python3 must be 3.10 or later")
sys.path[0] = str(Path(__file__).resolve().parent.parent / "lib/vramlab/python")

from vramlab.cli import main_and_exit  # noqa: E402

main_and_exit()
