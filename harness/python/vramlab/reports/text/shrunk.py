"""A failure that has been cut down, by `check` or `replay --minimize`."""

from typing import Any

from vramlab.base.text import plural

_MOST_SHOWN_ROWS = 31


def shrunk_lines(shrunk: dict[str, Any] | None) -> list[str]:
    if not shrunk:
        return []
    lines = [
        f"cut:   from {shrunk['from_events']:,} to {plural(shrunk['events'], 'event')}"
        + ("" if shrunk["minimal"] else ", when time ran out")
        + f": {shrunk['message']}"
    ]
    if len(rows := (shrunk["trace"] or "").splitlines()) <= _MOST_SHOWN_ROWS:
        lines += [f"         {row}" for row in rows]
    labels = {"trace_file": "trace:", "c_file": "C:", "repro": "again:", "note": "note:"}
    return lines + [f"{label:<7}{shrunk[name]}" for name, label in labels.items() if name in shrunk]
