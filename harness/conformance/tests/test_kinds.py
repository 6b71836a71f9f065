"""The table of kinds of bug in check.md names real rules, each with a planted defect."""

import fnmatch
import re
from pathlib import Path

from fixtures.defects import DEFECTS, adapter, dispatcher, executable, profiler

ROOT = Path(__file__).parents[3]
TABLE = (ROOT / "docs/reference/check.md").read_text().partition("| Kind | Rules |\n|---|---|\n")[2]
ROWS = re.findall(r"^\| (.*) \|(.*)\|$", TABLE.partition("\n\n")[0], re.M)
RULES = re.findall(r"^\| `([^`]+)`", (ROOT / "docs/reference/rules.md").read_text(), re.M)


def test_every_kind_has_rules_that_catch_a_defect():
    others = adapter, dispatcher, executable, profiler
    planted = [*DEFECTS, *(defect for kind in others for defect in kind.DEFECTS)]
    caught_by = {defect.case.removesuffix("/pinned") for defect in planted}
    assert len(ROWS) == 19
    for kind, cell in ROWS:
        globs = re.findall("`([^`]+)`", cell)
        assert globs, kind
        for glob in globs:
            rules = set(fnmatch.filter(RULES, glob))
            assert rules, f"{kind}: there is no rule {glob}"
            assert rules <= caught_by, f"{kind}: {rules - caught_by}"
