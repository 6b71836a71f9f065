"""The seeds of each Python target, and every input with which fuzzing once found a fault."""

from pathlib import Path

import pytest

from harness.fuzz import readers

INPUTS = Path(__file__).parents[1] / "inputs"
KEPT = [path for name in readers.TARGETS for path in sorted((INPUTS / name).iterdir())]


@pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_kept_input_is_read_or_refused_with_a_message(path, tmp_path):
    readers.fuzz(path.parent.name, path.read_bytes(), tmp_path)
