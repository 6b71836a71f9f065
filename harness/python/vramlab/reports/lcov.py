"""Failure-path coverage as lcov data: a site is a line, whose branches are success and failure."""

import itertools
from collections.abc import Iterator
from typing import Any

from vramlab.base.text import printable
from vramlab.results.common import Result


def _calls(rows: list[dict[str, Any]]) -> int:
    return sum(row["succeeded"] + row["failed"] for row in rows)


def _records(file: str, rows: list[dict[str, Any]]) -> Iterator[str]:
    functions: dict[str, list[dict[str, Any]]] = {}
    lines: dict[int, dict[str, list[dict[str, Any]]]] = {}
    for row in rows:
        if row["function"]:
            functions.setdefault(printable(row["function"]).replace(",", ";"), []).append(row)
        lines.setdefault(row["line"], {}).setdefault(row["point"], []).append(row)
    branches = [
        (line, block, branch, sum(row[field] for row in of_point))
        for line, points in lines.items()
        for block, of_point in enumerate(points.values())
        for branch, field in enumerate(("succeeded", "failed"))
    ]
    line_counts = {line: sum(map(_calls, points.values())) for line, points in lines.items()}
    yield from ("TN:vramlab", f"SF:{file}")
    yield from (f"FN:{sites[0]['line']},{name}" for name, sites in functions.items())
    yield from (f"FNDA:{_calls(sites)},{name}" for name, sites in functions.items())
    yield from (
        f"FNF:{len(functions)}",
        f"FNH:{sum(_calls(sites) > 0 for sites in functions.values())}",
    )
    yield from ("BRDA:{},{},{},{}".format(*branch) for branch in branches)
    yield from (f"BRF:{len(branches)}", f"BRH:{sum(branch[3] > 0 for branch in branches)}")
    yield from (f"DA:{line},{count}" for line, count in line_counts.items())
    yield from (f"LF:{len(lines)}", f"LH:{sum(map(bool, line_counts.values()))}", "end_of_record")


def render(result: Result) -> str:
    """Code that has no file, such as `python -c`, is left out; genhtml would stop at it."""
    rows = [
        row
        for row in result.get("coverage", [])
        if row["line"] and row["file"] and row["file"][0] != "<" and "\n" not in row["file"]
    ]
    rows.sort(key=lambda row: (row["file"], row["line"], row["point"]))
    files = itertools.groupby(rows, lambda row: row["file"])
    return "".join(f"{record}\n" for file, sites in files for record in _records(file, list(sites)))
