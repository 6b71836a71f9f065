"""Finds a sanitizer's report among what a program wrote."""

import contextlib
import functools
import mmap
import re
from collections.abc import Iterable
from pathlib import Path

# What each report looks like, by a name that any file with that sanitizer's runtime holds.
_REPORTS = {
    b"__sanitizer_set_report_path": re.compile(
        r"(?<===)(?:ERROR|WARNING): (?:Address|Leak|Thread|Memory|UndefinedBehavior)Sanitizer: .*"
        r"|^(?:ERROR|WARNING): ThreadSanitizer: .* \(pid=\d+\)",
        re.MULTILINE,
    ),
    b"__ubsan_handle_": re.compile(r"^\S[^\n:]*:\d+:\d+: runtime error: .*", re.MULTILINE),
}
_RUNTIME = re.compile(r"/lib((a|l|t|ub)san\.|clang_rt\.)[^/]*$")
_INSTALLED = re.compile(r"/(site|dist)-packages/|^/(usr/)?lib(64)?/|\.py$")


@functools.cache
def _holds(path: str, name: bytes) -> bool:
    with (
        contextlib.suppress(OSError, ValueError),
        Path(path).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.find(name) >= 0
    return False


def sanitizer_report(stderr: str, loaded: Iterable[str]) -> str | None:
    """A program may use the same words, so they count only if it has loaded that sanitizer."""
    if "Sanitizer: " not in stderr and "runtime error: " not in stderr:
        return None
    files = [path for path in loaded if _RUNTIME.search(path) or not _INSTALLED.search(path)]
    for name, pattern in _REPORTS.items():
        if (found := pattern.search(stderr)) and any(_holds(path, name) for path in files):
            return found[0][:300]
    return None
