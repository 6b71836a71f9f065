"""Failure-path coverage as lcov data. A site is a line, whose branches are success and failure.

Many tools show lines alone, so a line counts its failures, and is covered only if it has any.
"""

import itertools
from collections.abc import Iterator

from vramlab.base.text import printable
from vramlab.results.coverage import SiteCoverage
from vramlab.results.kinds import Result, coverage_of, parts_of


def _failures(rows: list[SiteCoverage]) -> int:
    return sum(row["failed"] for row in rows)


def _records(file: str, rows: list[SiteCoverage]) -> Iterator[str]:
    functions: dict[str, list[SiteCoverage]] = {}
    lines: dict[int, dict[str, list[SiteCoverage]]] = {}
    for row in rows:
        if row["function"]:
            functions.setdefault(printable(row["function"]).replace(",", ";"), []).append(row)
        lines.setdefault(row["line"] or 0, {}).setdefault(row["point"], []).append(row)
    branches = [
        (line, block, branch, count)
        for line, points in lines.items()
        for block, of_point in enumerate(points.values())
        for branch, count in enumerate(
            (sum(row["succeeded"] for row in of_point), sum(row["failed"] for row in of_point))
        )
    ]
    line_counts = {line: min(map(_failures, points.values())) for line, points in lines.items()}
    yield from ("TN:vramlab", f"SF:{file}")
    yield from (f"FN:{sites[0]['line']},{name}" for name, sites in functions.items())
    yield from (f"FNDA:{_failures(sites)},{name}" for name, sites in functions.items())
    yield from (
        f"FNF:{len(functions)}",
        f"FNH:{sum(_failures(sites) > 0 for sites in functions.values())}",
    )
    yield from ("BRDA:{},{},{},{}".format(*branch) for branch in branches)
    yield from (f"BRF:{len(branches)}", f"BRH:{sum(branch[3] > 0 for branch in branches)}")
    yield from (f"DA:{line},{count}" for line, count in line_counts.items())
    yield from (f"LF:{len(lines)}", f"LH:{sum(map(bool, line_counts.values()))}", "end_of_record")


def _tested(result: Result) -> Iterator[SiteCoverage]:
    """A run that proves nothing has tested no failure path."""
    for part in parts_of(result):
        is_void = "program_exit_code" in part and part["obstacles"]
        yield from (row | {"failed": 0} if is_void else row for row in coverage_of(part))


def render(result: Result) -> str:
    """Code that has no file, such as `python -c`, is left out; genhtml would stop at it."""
    rows = [
        row
        for row in _tested(result)
        if row["line"] and row["file"] and row["file"][0] != "<" and "\n" not in row["file"]
    ]
    rows.sort(key=lambda row: (row["file"], row["line"], row["point"]))
    files = itertools.groupby(rows, lambda row: row["file"] or "")
    return "".join(f"{record}\n" for file, sites in files for record in _records(file, list(sites)))
