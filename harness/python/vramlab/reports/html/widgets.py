"""The small parts that the sections of a page share."""

from collections.abc import Iterable, Mapping, Sequence

from vramlab.base.text import printable
from vramlab.reports.html.markup import Html, Section, data, join, table, tag
from vramlab.reports.overview.holders import holder_name
from vramlab.reports.overview.parts import Table, how_short
from vramlab.reports.text.terminal import outer_callers
from vramlab.results.rows import Holder, Reproducer, StackFrame, StackTable

# Each tone has a sign and goes with a word, so that colour only repeats them.
SIGNS = {"good": "\u2713", "bad": "\u2715", "warn": "!", "plain": "\u2013"}

_MOST_FRAMES = 100
_MOST_OUTPUT = 4000
_MOST_ROWS = 300


def badge(tone: str, word: str) -> Html:
    return tag(f"span.badge.{tone}", tag("span", SIGNS[tone], aria_hidden="true"), " ", word)


def lead(*children: object) -> Html:
    return tag("p.lead", *children)


def prose(text: str) -> Html:
    """Our own messages put commands between backticks."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0 or not all(piece.startswith("vramlab ") for piece in pieces[1::2]):
        return join(text)
    return join(tag("code", piece) if index % 2 else piece for index, piece in enumerate(pieces))


def command(line: str) -> Html:
    button = tag("button.copy", "Copy", type="button", aria_label="Copy the command")
    return tag("div.command", tag("pre", tag("code", line)), button)


def output(title: str, text: str) -> Html | None:
    if not text.strip():
        return None
    shown = ("..." if len(text) > _MOST_OUTPUT else "") + text[-_MOST_OUTPUT:]
    return tag("details.more", tag("summary", title), tag("pre.output", shown))


def bar(whole: float, *parts: tuple[str, float]) -> Html:
    """Each part is a class and an amount. It repeats figures that stand beside it."""
    spans = [
        tag(f"span.{kind}", style=f"width:{min(amount / whole, 1):.2%}")
        for kind, amount in parts
        if amount > 0 and whole > 0
    ]
    return tag("span.bar", spans, aria_hidden="true")


def share(whole: int, kind: str, amount: int) -> Html:
    return tag("td.share", bar(whole, (kind, amount)), tag("span", f"{amount / whole:.0%}"))


def facts(rows: Iterable[tuple[str, object]]) -> Html:
    return tag("dl.facts", ((tag("dt", name), tag("dd", value)) for name, value in rows if value))


def left_out(count: int, what: str) -> Html | None:
    return tag("p.lead", f"{count:,} more {what} are in the JSON result.") if count > 0 else None


def filterable(noun: str, only: str, *body: object) -> Html:
    """Filters what has the attribute data-row; "bad" as its value keeps it under `only`."""
    controls = tag(
        "div.controls",
        tag(
            "input.search", type="search", placeholder=f"Filter {noun}", aria_label=f"Filter {noun}"
        ),
        tag("label", tag("input.only", type="checkbox"), " ", only),
        tag("span.shown", role="status"),
    )
    return tag("div.filterable", controls, *body)


def chart(label: str, content: Mapping[str, object]) -> Html:
    """page.js draws it. Its texts must be printable already."""
    return tag("figure.chart", data("content", content), aria_label=label)


def shrunk(cut: Reproducer | None) -> Html | None:
    """A failure that has been cut down to a short trace."""
    if not cut:
        return None
    about = [
        ("What happens", cut["message"]),
        ("Trace", cut.get("trace_file") and tag("code", cut["trace_file"])),
        ("As a C program", cut.get("c_file") and tag("code", cut["c_file"])),
        ("Note", cut.get("note")),
    ]
    return join(
        tag("p.subhead", "The short reproducer ", tag("span", how_short(cut))),
        facts(about),
        cut["trace"] and tag("pre.output", cut["trace"]),
        cut.get("repro") and command(cut["repro"]),
    )


def plain_table(shown: Table) -> Section:
    """The longest column of text takes the spare width."""
    columns, rows = list(shown.columns), shown.rows[:_MOST_ROWS]
    texts = [index for index, name in enumerate(columns) if not name.startswith(">")]
    widest = max(texts, key=lambda index: sum(len(row[index]) for row in rows), default=0)
    specs = ["td" if index in texts else "td.figure" for index in range(len(columns))]
    specs[0 if shown.weights else widest] = "td.name"
    cells = [list(map(tag, specs, row)) for row in rows]
    if whole := sum(shown.weights):
        columns.insert(1, "Share")
        for line, weight in zip(cells, shown.weights, strict=False):
            line.insert(1, share(whole, "h0", weight))
    body = table(shown.title, columns, [tag("tr", line) for line in cells], len(cells) > 15)
    return Section(shown.title, join(body, left_out(len(shown.rows) - len(rows), "rows")))


def item(head: object, body: object, is_open: bool = False, **attributes: object) -> Html:
    """One row of a `div.items`, which opens."""
    parts = tag("summary.columns", head), tag("div.body", body)
    return tag("details.item", parts, open=is_open, **attributes)


def tabs(label: str, panels: Sequence[tuple[object, object]], chosen: int = 0) -> Html:
    """Each has a name and a body."""
    buttons = [tag("button", name, type="button", role="tab") for name, _ in panels]
    bodies = [
        tag("div", body, role="tabpanel", hidden=index != chosen)
        for index, (_, body) in enumerate(panels)
    ]
    return join(tag("div.tabs", buttons, role="tablist", aria_label=label), bodies)


def short_site(site: str) -> str:
    """With at most one folder. The whole stack gives the rest."""
    path, bracket, rest = site.partition(" (")
    parts = path.split("/")
    return "/".join(["\u2026", *parts[-2:]]) + bracket + rest if len(parts) > 3 else site


class Stacks:
    """Names the stacks of one result. Their frames are kept once, and shown when asked for."""

    def __init__(self, table: StackTable) -> None:
        self._table = table
        self._names: dict[tuple[object, ...], str] = {}
        self._frames: dict[tuple[str, bool], int] = {}
        self._stacks: dict[str, list[int]] = {}

    def plain_name(self, row: Holder) -> str:
        key = row["site"], row["stack"], row.get("process"), row["count"] is None
        if key not in self._names:
            self._names[key] = holder_name(self._table, row)
        return self._names[key]

    def _keep(self, key: str, frames: list[StackFrame]) -> None:
        rows = [(printable(frame["text"]), bool(frame["own"])) for frame in frames[:_MOST_FRAMES]]
        rows += (
            [(f"and {len(frames) - _MOST_FRAMES} more", False)]
            if len(frames) > _MOST_FRAMES
            else []
        )
        self._stacks[key] = [self._frames.setdefault(row, len(self._frames)) for row in rows]

    def site(self, site: str | None, stack: str | None) -> Html | None:
        if not site:
            return None
        if not stack or not (frames := self._table.get(stack)):
            return tag("div.unstacked", tag("code", site))
        if (key := printable(stack)) not in self._stacks:
            self._keep(key, frames)
        outer = tag("span.callers", outer_callers(self._table, stack))
        summary = tag("summary", tag("code", short_site(site)), outer)
        return tag("details.stack", summary, data_stack=key)

    def holder(self, row: Holder) -> Html:
        return self.site(row["site"], row["stack"]) or tag("div.unstacked", self.plain_name(row))

    def frames(self) -> Html:
        return data("frames", {"frames": list(self._frames), "stacks": self._stacks})
