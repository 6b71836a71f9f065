"""A failure that has been cut down, by `check` or `replay --minimize`."""

from vramlab.base.text import plural
from vramlab.results.rows import Reproducer


def shrunk_lines(shrunk: Reproducer | None, most_rows: int = 31) -> list[str]:
    if not shrunk:
        return []
    lines = [
        f"cut:   from {shrunk['from_events']:,} to {plural(shrunk['events'], 'event')}"
        + ("" if shrunk["minimal"] else ", when time ran out")
        + f": {shrunk['message']}"
    ]
    if len(rows := (shrunk["trace"] or "").splitlines()) <= most_rows:
        lines += [f"         {row}" for row in rows]
    labelled = {
        "trace:": shrunk.get("trace_file"),
        "C:": shrunk.get("c_file"),
        "again:": shrunk.get("repro"),
        "note:": shrunk.get("note"),
    }
    return lines + [f"{label:<7}{text}" for label, text in labelled.items() if text]
