"""Starts the command line from this checkout, leaving the program's own PYTHONPATH alone."""

import os
import sys

checkout = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # noqa: PTH100, PTH120
sys.path.insert(0, f"{checkout}/harness/python")

from vramlab.cli import main_and_exit  # noqa: E402

main_and_exit()
