"""Starts the command line from this checkout, leaving the program's own PYTHONPATH alone."""

import gc
import os
import sys

gc.disable()  # imports make many objects and no garbage, and start-up time matters

checkout = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))  # noqa: PTH100, PTH120
sys.path.insert(0, f"{checkout}/harness/python")

from vramlab.cli import main  # noqa: E402

gc.freeze()
gc.enable()
sys.exit(main())
