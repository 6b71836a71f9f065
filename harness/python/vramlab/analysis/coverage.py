"""Failure-path coverage: how often the calls of each site succeeded, and how often they failed."""

from collections.abc import Callable

from vramlab.capture import symbols
from vramlab.capture.reader import Capture, Origin
from vramlab.capture.stacks import Resolver
from vramlab.results.coverage import SiteCoverage, merge_coverage


def measure(
    capture: Capture, stacks: Resolver, leave_out: Callable[[Origin], bool] = lambda _: False
) -> list[SiteCoverage]:
    origins = [
        origin
        for origin in capture.origins.values()
        if (origin.succeeded or origin.failed) and not leave_out(origin)
    ]
    stacks.prefetch(origin.stack for origin in origins)
    return merge_coverage(
        {
            "site": site.name,
            "file": site.file or None,
            "line": site.line or None,
            "function": site.function or None,
            "point": origin.point,
            "succeeded": origin.succeeded,
            "failed": origin.failed,
        }
        for origin in origins
        for site in [stacks.site(origin.stack)]
    )


def missing_lines(rows: list[SiteCoverage]) -> list[str]:
    """A warning, if no site could be given a file and a line."""
    if not rows or any(row["line"] for row in rows):
        return []
    cure = (
        "build with -g, or name installed code as yours with --own-code"
        if symbols.reader()
        else "install binutils, for addr2line"
    )
    return [f"no call site has a file and a line: {cure}"]
