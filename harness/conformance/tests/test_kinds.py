"""The table of kinds of bug in docs/check.md names real rules, each with a planted defect."""

import fnmatch
import re
from pathlib import Path

from fixtures.defects import DEFECTS, adapter, dispatcher, executable

ROOT = Path(__file__).parents[3]
ROWS = re.findall(r"^\| (K\d+) .*\|(.*)\|$", (ROOT / "docs/check.md").read_text(), re.M)
RULES = re.findall(r"^\| `([^`]+)`", (ROOT / "docs/rules.md").read_text(), re.M)


def test_every_kind_has_rules_that_catch_a_defect():
    planted = [*DEFECTS, *adapter.DEFECTS, *dispatcher.DEFECTS, *executable.DEFECTS]
    caught_by = {defect.case.removesuffix("/pinned") for defect in planted}
    assert [kind for kind, _ in ROWS] == [f"K{number}" for number in range(1, 20)]
    for kind, cell in ROWS:
        globs = re.findall("`([^`]+)`", cell)
        assert globs, kind
        for glob in globs:
            rules = set(fnmatch.filter(RULES, glob))
            assert rules, f"{kind}: there is no rule {glob}"
            # The profiler's own tests hold its rules to their defects.
            assert rules <= caught_by or glob.startswith("prof."), f"{kind}: {rules - caught_by}"
