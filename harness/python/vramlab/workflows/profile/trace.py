"""The host's part of a trace in Chrome's format: memory, its blocks, and the refusals."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

from vramlab.base.text import shell_command, size
from vramlab.capture.reader import Capture, Event
from vramlab.capture.stacks import Resolver
from vramlab.machine import native
from vramlab.workflows.profile.memory import Block, Step

_COUNTERS = {"device": "GPU {} allocated", "tensor": "GPU {} tensors", "pinned": "pinned"}
_REFUSALS = {"rule": "injected fault", "sticky": "injected fault (sticky)"}

TraceEvent = dict[str, object]


def _text(text: str) -> str:
    """Viewers refuse what is not Unicode."""
    return os.fsencode(text).decode(errors="replace")


class _Timeline:
    def __init__(
        self, capture: Capture, stacks: Resolver, limits: list[int | None], origin_ns: int
    ) -> None:
        self._capture, self._stacks, self._limits = capture, stacks, limits
        self._origin_ns = origin_ns
        self._held = Counter[tuple[int, str]]()
        self._sites: dict[tuple[int, int], str | None] = {}

    def _at(self, event: Event, phase: str, name: str, time_ns: int = 0) -> TraceEvent:
        time = ((time_ns or event.time_ns) - self._origin_ns) / 1000
        process = self._capture.processes[event.process].pid
        return {"ph": phase, "name": name, "pid": process, "tid": event.thread, "ts": time}

    def _site(self, event: Event) -> str | None:
        key = event.process, event.origin
        if key not in self._sites:
            stack = self._capture.stack_of(*key)
            self._sites[key] = _text(self._stacks.site(stack).name) if stack else None
        return self._sites[key]

    def _lifetime(self, block: Block, phase: str, time_ns: int) -> TraceEvent:
        made = block.made
        edge = self._at(made, phase, f"{block.kind} memory", time_ns)
        edge |= {"cat": "memory", "id": f"{block.serial:#x}"}
        details = {"bytes": made.bytes, "size": size(made.bytes), "address": f"{block.address:#x}"}
        details |= {"call": made.call, "device": made.device, "site": self._site(made)}
        return edge | {"args": details} if phase == "b" else edge

    def _counters(self, event: Event, block: Block, change: int) -> Iterator[TraceEvent]:
        device = block.made.device
        name = _COUNTERS[block.kind].format(device)
        self._held[event.process, name] += change
        held = self._held[event.process, name]
        yield self._at(event, "C", name) | {"args": {"bytes": held}}
        if block.kind == "device" and event.device == device:
            yield self._at(event, "C", f"GPU {device} charged") | {"args": {"bytes": event.charged}}
            if 0 <= device < len(self._limits) and (limit := self._limits[device]) is not None:
                yield self._at(event, "C", f"GPU {device} limit") | {"args": {"bytes": limit}}

    def _refusal(self, event: Event) -> TraceEvent:
        name = _REFUSALS.get(event.cause, f"refused ({event.cause})")
        details = {"call": event.call, "bytes": event.bytes, "site": self._site(event)}
        details |= {"error": native.error_name(event.result)}
        return self._at(event, "i", name) | {"cat": "fault", "s": "p", "args": details}

    def events(self, steps: list[Step], end_ns: int) -> Iterator[TraceEvent]:
        for process in self._capture.processes.values():
            label = {"name": _text(shell_command(process.command))[:200]}
            yield {"ph": "M", "name": "process_name", "pid": process.pid, "args": label}
        for action, event, block in steps:
            if not block:
                yield self._refusal(event)
                continue
            is_new = action == "alloc"
            yield self._lifetime(block, "b" if is_new else "e", event.time_ns)
            yield from self._counters(event, block, block.made.bytes * (1 if is_new else -1))
        for _, _, block in steps:
            if block and block.references:
                yield self._lifetime(block, "e", end_ns)


def begin(
    file: BinaryIO,
    capture: Capture,
    steps: list[Step],
    stacks: Resolver,
    limits: list[int | None],
    span_ns: tuple[int, int],
) -> None:
    """Each process's own trace may follow, and then end()."""
    about = {"backend": capture.description["backend"]}
    about["device_times"] = "simulated" if about["backend"] == "sim" else "measured"
    first = {"ph": "M", "name": "process_labels", "pid": 0, "args": {"labels": "vramlab"}}
    head = {"displayTimeUnit": "ns", "otherData": about, "traceEvents": [first]}
    file.write(json.dumps(head).removesuffix("]}").encode())
    for event in _Timeline(capture, stacks, limits, span_ns[0]).events(steps, span_ns[1]):
        file.write(b",\n" + json.dumps(event, separators=(",", ":")).encode())


def end(file: BinaryIO) -> None:
    file.write(b"\n]}\n")
