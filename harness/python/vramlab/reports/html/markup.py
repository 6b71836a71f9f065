"""Builds HTML. Only an `Html` is markup; any other value is escaped, wherever it goes."""

import html
import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vramlab.base.text import printable

_VOID = ("meta", "link", "input", "br")


class Html(str):
    __slots__ = ()


class Section(NamedTuple):
    title: str
    body: Html


def join(*children: object) -> Html:
    """Lists and generators are flattened, and None and False are nothing."""
    pieces = []
    for child in children:
        if isinstance(child, Html):
            pieces.append(child)
        elif isinstance(child, Iterable) and not isinstance(child, str):
            pieces.append(join(*child))
        elif child is not None and child is not False:
            pieces.append(Html(html.escape(printable(str(child)), quote=False)))
    return Html("".join(pieces))


def tag(spec: str, *children: object, **attributes: object) -> Html:
    """`spec` is a name with any classes, as in "td.figure". `aria_label` is written aria-label."""
    name, *classes = spec.split(".")
    start = name
    for key, value in ({"class": " ".join(classes) or None} | attributes).items():
        if value is not None and value is not False:
            text = "" if value is True else html.escape(printable(str(value)))
            start += f' {key.strip("_").replace("_", "-")}="{text}"'
    return Html(f"<{start}>" if name in _VOID else f"<{start}>{join(*children)}</{name}>")


def data(name: str, value: object) -> Html:
    """For the page's script to read. With no "<" in it, nothing can end the element early."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return tag(f"script.{name}", Html(text), type="application/json")


def table(label: str, columns: Sequence[str], rows: Iterable[Html], scrolls: bool = False) -> Html:
    """A column that begins with ">" holds figures."""
    heads = [
        tag("th.figure" if one.startswith(">") else "th", one.removeprefix(">"), scope="col")
        for one in columns
    ]
    whole = tag("table", tag("thead", tag("tr", heads)), tag("tbody", rows))
    frame = "div.frame.scrolls" if scrolls else "div.frame"
    return tag(frame, whole, role="region", aria_label=label, tabindex=0 if scrolls else None)
