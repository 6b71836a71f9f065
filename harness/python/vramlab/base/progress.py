"""A progress bar on a terminal, and a line now and then in a log."""

import os
import time
from typing import TextIO

from vramlab.base.text import plural

_BAR_CELLS = 24
_REDRAW_SECONDS, _LOG_SECONDS = 0.1, 15


def duration(seconds: float) -> str:
    return f"{max(round(seconds), 1)} s" if seconds < 90 else f"{round(seconds / 60)} min"


class Progress:
    def __init__(self, total: int, done: int, noun: str, stream: TextIO) -> None:
        self._total, self._done, self._done_before = total, done, done
        self._noun = noun
        self._stream = stream
        self._draws = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._started = self._shown = time.monotonic()

    def __enter__(self) -> "Progress":
        if self._draws:
            self._show("")
        return self

    def __exit__(self, *_: object) -> None:
        if self._draws:
            print("\r\033[K", end="", file=self._stream, flush=True)

    def advance(self, remark: str) -> None:
        self._done += 1
        if time.monotonic() - self._shown >= (_REDRAW_SECONDS if self._draws else _LOG_SECONDS):
            self._show(remark)

    def _show(self, remark: str) -> None:
        self._shown = time.monotonic()
        parts = [f"{self._done} of {plural(self._total, self._noun)}", remark]
        if fresh := self._done - self._done_before:
            left = (self._shown - self._started) / fresh * (self._total - self._done)
            parts.append(f"{left // 60:.0f}:{int(left % 60):02} left")
        text = ", ".join(filter(None, parts))
        if self._draws:
            bar = ("#" * (_BAR_CELLS * self._done // max(self._total, 1))).ljust(_BAR_CELLS, ".")
            print(f"\r[{bar}] {text}\033[K", end="", file=self._stream, flush=True)
        else:
            print(f"vramlab: {text}", file=self._stream, flush=True)
