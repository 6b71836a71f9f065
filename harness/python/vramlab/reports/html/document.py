"""The file around a page: its styles, its scripts, and a policy that lets it load nothing else."""

import base64
import hashlib
import re
from pathlib import Path

from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.reports.html.markup import Html, tag

_ASSETS = Path(__file__).with_name("assets")


def _own(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _plotting_library() -> str:
    folder = native.directory() / "share/dygraphs"
    try:
        code, licence = (
            (folder / name).read_text(encoding="utf-8") for name in ("dygraph.min.js", "LICENSE")
        )
    except OSError as error:
        raise VramlabError(f"{error.filename} is missing; reinstall vramlab") from error
    return f"/*\n{licence}*/\n" + re.sub("//# sourceMappingURL=.*", "", code)


def _allowance(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def document(title: str, body: Html) -> str:
    scripts = [_own("page.js")]
    if '<figure class="chart"' in body:
        scripts += [_plotting_library(), _own("chart.js")]
    if '<figure class="map"' in body:
        scripts.append(_own("map.js"))
    policy = (
        "default-src 'none'; base-uri 'none'; img-src data:; style-src 'unsafe-inline'; "
        f"script-src {' '.join(map(_allowance, scripts))}"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", Html(_own("page.css"))),
    )
    advice = tag("noscript", tag("p.lead", "The charts and whole stacks need JavaScript."))
    page = tag(
        "html",
        head,
        tag("body", body, advice, [tag("script", Html(one)) for one in scripts]),
        lang="en",
    )
    return f"<!DOCTYPE html>\n{page}\n"
