"""What plain-text reports share. Colour only repeats what the words say."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, TextIO

from vramlab.base.text import plural, printable, size
from vramlab.results.common import Summarised

if TYPE_CHECKING:  # every run would pay for making these types
    from vramlab.results.coverage import SiteCoverage
    from vramlab.results.rows import Finding, Holder, Place, Refusal, StackTable

GREEN, RED, YELLOW = "32", "31", "33"
MOST_LINES = 30  # of a summary, with its headline, unless it is --verbose

_SHOWN_ROWS = 20
_SHOWN_HOLDERS = 5
_SHOWN_CALLERS = 2

Row = tuple[str, str]  # a label and its text


def paint(text: str, colour: str, stream: TextIO) -> str:
    plain = not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else f"\033[{colour}m{text}\033[0m"


def listed(label: str, messages: list[str], count: int) -> Iterator[Row]:
    shown = messages[:_SHOWN_ROWS]
    yield from ((label, message) for message in shown)
    if count > len(shown):
        yield label, f"and {count - len(shown)} more; --json lists them"


def finding_text(row: Finding) -> str:
    return f"{row['kind']}: {row['message']}" + (f", at {row['site']}" if row.get("site") else "")


def callers(stacks: StackTable, stack: str | None) -> list[str]:
    """The user's own frames beyond the site."""
    return [
        frame["text"]
        for frame in stacks.get(stack or "", [])
        if frame["own"] and "function" in frame and frame["function"] != "_start"
    ][1:]


def outer_callers(stacks: StackTable, stack: str | None) -> str:
    """What follows a site's name: its nearest callers, with no folders."""
    nearest = callers(stacks, stack)[:_SHOWN_CALLERS]
    return "".join(f" < {re.sub('^[^(]*/', '', text)}" for text in nearest)


def place(stacks: StackTable, row: Place) -> str:
    return f"{row['site']}{outer_callers(stacks, row['stack'])}"


def process_name(process: object, ranks: Mapping[str, str] | None) -> str:
    return (
        f"rank {ranks[str(process)]}" if ranks and str(process) in ranks else f"process {process}"
    )


def holder_rows(
    stacks: StackTable, holders: list[Holder], total: int, ranks: Mapping[str, str] | None = None
) -> Iterator[Row]:
    """Stacks that look the same are shown as one."""
    blocks, held = Counter[str](), Counter[str]()
    for row in holders:
        where = (
            f"from {place(stacks, row)}"
            if row["site"]
            else f"in {process_name(row.get('process', '?'), ranks)}"
        )
        blocks[where] += row["count"] or 0
        held[where] += row["bytes"]
    shown = held.most_common(_SHOWN_HOLDERS)
    for where, amount in shown:
        count = f"in {plural(blocks[where], 'block')} " if blocks[where] else ""
        yield "", f"  {size(amount)} {count}{where}"
    if shown and (rest := total - sum(amount for _, amount in shown)) > 0:
        others = "from other stacks, or " if len(held) > len(shown) else ""
        yield "", f"  {size(rest)} {others}in rounding, idle pools and contexts"


def refusal_rows(
    stacks: StackTable,
    refusals: list[Refusal],
    count: int = 0,
    ranks: Mapping[str, str] | None = None,
) -> Iterator[Row]:
    """A retry that meets the same holders does not repeat them."""
    explained = None
    for row in refusals[:_SHOWN_ROWS]:
        yield "refused", row["message"]
        where = [f"at {place(stacks, row)}"] if row["site"] else []
        if needed := row["needed_limit_bytes"]:
            bound = "limit" if row["reason"] == "limit" else "card"
            where.append(f"it needed a {bound} of {-(-needed >> 20)} MiB")
        yield from [("", "; ".join(where))] if where else []
        if (needed or row["reason"] == "framework") and row["holders"] != explained:
            explained = row["holders"]
            yield from holder_rows(stacks, explained, row["held_bytes"] or 0, ranks)
    if (more := count - min(len(refusals), _SHOWN_ROWS)) > 0:
        yield "refused", f"and {more} more; --json lists them"


def coverage_rows(rows: list[SiteCoverage], name_sites: bool = True) -> Iterator[Row]:
    spared = [f"{row['site']}: {row['point']}" for row in rows if not row["failed"]]
    if rows:
        yield (
            "coverage",
            f"{len(rows) - len(spared)} of {plural(len(rows), 'call site')} made to fail",
        )
    if name_sites:
        yield from listed("never failed", spared, len(spared))


def print_rows(result: Summarised, backend: str, rows: Iterable[Row], stream: TextIO) -> None:
    """The result's summary as a headline, and then the rows."""
    colour = RED if result["exit_code"] else GREEN
    lines = [f"vramlab: {paint(printable(result['summary']), colour, stream)}, on {backend}"]
    lines += [f"  {label:<13}{printable(text)}" for label, text in rows]
    print("\n".join(lines), file=stream, flush=True)
