"""Leads from a case's findings to the lines of the subject's source."""

import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from vramlab.capture import symbols
from vramlab.capture.stacks import Frame
from vramlab.results.causes import cause_of, joined_causes
from vramlab.results.check import CaseFinding, TitledStack
from vramlab.results.rows import StackFrame
from vramlab.workflows.check.call_sites import RUNTIME_FUNCTION, is_cuda
from vramlab.workflows.check.evidence import is_harness, is_system
from vramlab.workflows.check.findings import Address, RawFinding, RawStack

_LARGEST_READ = 256 << 20  # a framework's largest libraries take seconds, and have no lines
_MOST_FRAMES, _MOST_CALL_FRAMES, _MOST_FINDINGS = 16, 3, 32
_BORROWED_FILE = re.compile(r"/vramlab/wrap\.h$|/c\+\+/|/cuda_runtime(_api)?\.h$|\.stub\.c$")
_BORROWED_FUNCTION = re.compile(r"([\w:*&<>]+ )*(vramlab|std|__gnu_cxx)::|__device_stub__")
_OF_THE_FAILED_CALL = ("error_left", "error_after_success", "retry")
_SITE_ROLES = ("crash", "thread", "site", "report")


@functools.cache
def _is_subjects(library: str) -> bool:
    path = Path(library).resolve()
    return path.is_file() and not (is_harness(path) or is_system(path) or is_cuda(library))


@functools.cache
def _is_read(library: str) -> bool:
    return _is_subjects(library) and Path(library).stat().st_size <= _LARGEST_READ


def _is_borrowed(frame: Frame) -> bool:
    if frame.line:
        return bool(_BORROWED_FILE.search(frame.file))
    return bool(_BORROWED_FUNCTION.match(frame.function))


@functools.cache
def _frames(addresses: tuple[Address, ...]) -> list[StackFrame]:
    frames = [
        Frame(*symbol, library, address)
        for library, address in addresses
        if _is_subjects(library)
        for symbol in (
            symbols.symbols_at(library, address) if _is_read(library) else [symbols.Symbol()]
        )
    ]
    # A static runtime has frames of its own in the subject's library.
    in_runtime = [not frame.line and RUNTIME_FUNCTION.match(frame.function) for frame in frames]
    frames = frames[max((i + 1 for i, is_in in enumerate(in_runtime) if is_in), default=0) :]
    # With no lines, code that was inlined into a wrapper goes by the wrapper's name.
    frames = [frame for frame in frames if not _is_borrowed(frame)] or frames[:1]
    return [frame.as_row(own=True) for frame in frames[:_MOST_FRAMES]]


def _titled(finding: RawFinding, roles: Sequence[str], most: int) -> list[TitledStack]:
    return [
        {"title": stack.title, "frames": frames[:most]}
        for stack in finding.stacks
        if stack.role in roles and ((frames := _frames(stack.addresses)) or stack.role == "call")
    ]


def _site(stacks: list[TitledStack]) -> str | None:
    return stacks[0]["frames"][0]["text"] if stacks else None


def _is_about_subject(finding: RawFinding) -> bool:
    """A sanitizer cannot see the locks of vramlab's own code, which it was not built into."""
    stacks = [stack for stack in finding.stacks[:2] if stack.addresses]
    if "ThreadSanitizer" not in finding.message:
        return True

    def is_own(stack: RawStack) -> bool:
        above = (library for library, _ in stack.addresses if not is_system(Path(library)))
        return _is_subjects(next(above, ""))

    return bool(stacks) and all(map(is_own, stacks))


def _explained(finding: RawFinding) -> Iterator[CaseFinding]:
    stacks = _titled(finding, _SITE_ROLES, _MOST_FRAMES)
    has_crashed = any(stack.role == "crash" for stack in finding.stacks)
    kind = "crash" if has_crashed else "hang" if finding.kind == "deadline" else finding.kind
    fault = _titled(finding, ["fault"], _MOST_CALL_FRAMES)
    failure = fault or _titled(finding, ["failure"], _MOST_CALL_FRAMES)
    row: CaseFinding = {
        "verdict": finding.verdict,
        "kind": kind,
        "message": finding.message,
        "cause": cause_of(kind, _site(stacks), finding.check),
        "site": _site(stacks),
        "stacks": stacks,
        "injected": None if kind in _OF_THE_FAILED_CALL else _site(fault),
        "failure": failure[0] if failure else None,
        "calls": _titled(finding, ["call"], _MOST_CALL_FRAMES),
    }
    if kind == "leak" and stacks:  # so that a waiver can name one of them
        for stack in stacks:
            alike = [one for one in stacks if one["title"] == stack["title"]]
            cause = cause_of(kind, _site(alike), finding.check)
            yield row | {"cause": cause, "site": _site([stack]), "stacks": [stack]}
    else:
        yield row


def explain(findings: Sequence[RawFinding]) -> list[CaseFinding]:
    """The distinct ones, in the order in which they were met."""
    every = (at for one in findings for stack in one.stacks for at in stack.addresses)
    symbols.prefetch(at for at in every if _is_read(at[0]))
    distinct: dict[object, CaseFinding] = {}
    rows = [row for one in filter(_is_about_subject, findings) for row in _explained(one)]
    joined = joined_causes(rows)
    for row in rows:
        row["cause"] = joined(row["cause"])
        site = None if row["kind"] == "hang" else row["site"]  # a loop is met at any line
        distinct.setdefault((row["kind"], row["cause"], site, row["injected"]), row)
    # What is cut is a further way to a cause, and never the first.
    first = {row["cause"]: row for row in reversed(distinct.values())}
    return [
        row
        for index, row in enumerate(distinct.values())
        if index < _MOST_FINDINGS or first[row["cause"]] is row
    ]
