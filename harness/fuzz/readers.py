"""The Python fuzz targets. Each must take its input or raise VramlabError, and do nothing else.

`fuzz` does with the input what the command that reads such a file does.
"""

import contextlib
import copy
import io
import os
import re
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from vramlab import reports, traces
from vramlab.capture import symbols
from vramlab.capture.reader import Capture
from vramlab.cli import commands, faultinj, hami, load, project_flags
from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.results import common, waivers
from vramlab.results.kinds import SingleResult, shard_of
from vramlab.results.merge import merge_results
from vramlab.shrinking import moves
from vramlab.traces import from_capture, pickles
from vramlab.traces.builder import Selection
from vramlab.trials.expected_output import ExpectedOutput
from vramlab.workflows.check.certificate import document, verification
from vramlab.workflows.doctor import elf


class Target(NamedTuple):
    read: Callable[[Path], None]
    form: str = "bytes"  # or "json" or "pickle", which are also mutated as trees
    samples: tuple[str, ...] = ()  # globs under fixtures/, beside its kept inputs
    longest: int = 2048


def _render(parts: list[SingleResult], forms: Collection[str] = reports.FORMATS) -> None:
    with load.refusing_damage():
        result = merge_results(parts)
        reports.print_result(result, "", io.StringIO())
        texts = [reports.render(form, result) for form in forms]
    for text in texts:
        text.encode(errors="surrogateescape")


def _replay(path: Path) -> None:
    with contextlib.suppress(VramlabError):
        trace, recording = traces.read_with_recording(path, path.parent, Selection())
        assert trace.totals.live_bytes <= trace.totals.peak_live_bytes
        assert sum(-e[0] if e[-1] else e[0] for e in trace.events()) == trace.totals.live_bytes
        if recording and recording.failure and recording.failure.is_in_history:
            recording.trace_with_failure(path.with_name("failed"))


def _report(path: Path) -> None:
    _render(load.load(path))


def _snapshot(path: Path) -> None:
    if path.read_bytes().startswith(pickles.MAGIC):
        _replay(path)
        _report(path)


def _profiler(path: Path) -> None:
    _replay(path)
    _report(path)


def _capture(path: Path) -> None:
    if path.read_bytes().startswith(from_capture.MAGIC):
        _replay(path)
        for _ in Capture(path).events():
            pass
        _report(path)


def _result(path: Path) -> None:
    """Also beside another shard of itself, since merging uses more of it than showing does."""
    forms = [reports.FORMATS[path.stat().st_size % len(reports.FORMATS)]]
    parts = load.load(path)
    if path.stat().st_size % 2:
        parts += copy.deepcopy(parts)
        if shard := shard_of(parts[-1]):
            shard["index"] = 2
    _render(parts, forms)


def _waivers(path: Path) -> None:
    for waiver in waivers.read([path]):
        assert waiver.reason == waiver.reason.strip()
        waiver.covers("alloc.fail.no_leak/once")


def _certificate(path: Path) -> None:
    """With its digest put right, as anyone could."""
    saved = document.load(path)
    saved["digest"] = document.digest(saved)
    if not verification.signs_of_editing(saved):
        verification.settings_of(saved | {"backend": "sim"}, path)
        verification.differences(saved, saved)
    _report(path)


def _faultinj(path: Path) -> None:
    for rule in faultinj.read(path).rules:
        native.check_rule(rule)


def _arguments(path: Path) -> None:
    """A command line, with a word on each line; and HAMi's variable."""
    name, *words = os.fsdecode(path.read_bytes().replace(b"\0", b"")).split("\n")
    with contextlib.suppress(VramlabError):
        hami.limits({"CUDA_DEVICE_MEMORY_LIMIT": name})
    if name in commands.names() and not any(re.match("-h|--help", word) for word in words):
        commands.parser(name).parse(words)


def _moves(path: Path) -> None:
    read = moves.read(path)
    assert moves.unpack(moves.pack(read)) == read


def _settings(path: Path) -> None:
    (path.parent / ".git").touch()  # at which the search for settings ends
    path.replace(path.with_name("pyproject.toml"))
    with (
        mock.patch.object(Path, "cwd", return_value=path.parent),
        mock.patch.object(common, "repro_flags", []),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        project_flags.parse("sweep", ["--", "program"])


def _program(path: Path) -> None:
    with contextlib.suppress(ValueError):  # which doctor reports
        elf.read(path)


def _output(path: Path) -> None:
    """What addr2line prints; and what a program does, in clean runs and a trial."""
    text = os.fsdecode(path.read_bytes())
    symbols.parse(text)
    *clean, trial = text.split("\f", 3)
    expected = ExpectedOutput()
    for one in clean:
        expected.learn(one)
    if clean:
        assert not expected.difference(clean[0])
        expected.has_same_outline(trial)


TARGETS = {
    "table": Target(_replay, samples=("traces/rmm_log.csv",)),
    "snapshot": Target(_snapshot, "pickle", longest=8192),
    "log": Target(_report, samples=("logs/*", "traces/rmm_log.csv"), longest=4096),
    "profiler": Target(_profiler, "json", longest=8192),
    "capture": Target(_capture, longest=8192),
    "result": Target(_result, "json", ("formats/*-1*.json",), 1 << 16),
    "waivers": Target(_waivers, samples=("formats/waivers-*",)),
    "certificate": Target(_certificate, "json", longest=8192),
    "faultinj": Target(_faultinj, "json"),
    "arguments": Target(_arguments, longest=256),
    "moves": Target(_moves, samples=("formats/moves-*",), longest=512),
    "settings": Target(_settings, longest=512),
    "program": Target(_program, longest=4096),
    "output": Target(_output),
}


def fuzz(name: str, data: bytes, folder: Path) -> None:
    path = folder / "input"
    path.write_bytes(data)
    swallowed: list[Any] = []  # by ctypes, from a callback
    with (
        mock.patch.object(symbols, "reader", str),  # or addr2line would start for each library
        mock.patch.object(sys, "unraisablehook", swallowed.append),
        contextlib.suppress(VramlabError),
    ):
        TARGETS[name].read(path)
    if swallowed:
        raise swallowed[0].exc_value
