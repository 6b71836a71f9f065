"""PyTorch's out-of-memory messages and `memory_summary()` tables, wherever they stand in a log.

Terminals and editors break a message's line anywhere, and loggers begin each piece with a prefix.
So a passage is matched with those prefixes, and all spaces, taken out.
"""

import functools
import io
import itertools
import os
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from vramlab.base.inputs import InputError
from vramlab.base.text import as_text
from vramlab.capture.reader import RawFrame, RawStack
from vramlab.results.log import MessageFigures, SummaryTable

_LONGEST_LINE = 1 << 20  # a longer one is read in pieces
_LINES_OF_A_MESSAGE, _LINES_OF_A_TABLE = 16, 64
_LONGEST_MESSAGE = 8192
_MOST_FRAMES, _MOST_RANKS = 200, 4096
_UNKNOWN_BYTES = 1 << 60  # PyTorch prints 2^64 for no cap, and for a use that Windows hides

_HINT = re.compile(r"ut of memory|Tried|Allocation on|memory summary|_ALLOC_FAILED|OutOfMemoryE")
_COLOURS = re.compile(r"(\x1b|\\u001b|\\x1b)\[[0-9;]*m")
_FILLING = re.compile(r"\\+[nrt]|<br ?/?>|&nbsp;|[\s|\u2502\u2503*`]+")
_RANK = re.compile(r"\[rank ?([0-9]{1,9})\]")
_FRAME = re.compile(r'File "([^"]{1,4096})", line ([0-9]{1,9}), in ([\w<>.]{1,200})')
_START = re.compile(
    r"(?P<request>Triedtoallocate|Allocationondevice|Allocationwaspreemptivelyrejected)"
    r"|(?P<call>CUDAerror:outofmemory|cudaruntimeerror\(2\)|CU(BLAS|DNN)_STATUS_ALLOC_FAILED)"
    r"|(?P<table>CUDAmemorysummary)"
)
_SIZE = r"([0-9]{1,20}(?:[.,][0-9]{2})?(?:bytes|[KMGTPE]i?B|B))"
_UNITS = {"K": 10, "M": 20, "G": 30, "T": 40, "P": 50, "E": 60}

# Each figure's wordings: that of PyTorch 2.1 on, that of 1.0 to 2.0, and cudaMallocAsync's.
_FIGURES = {
    "request": ("Triedtoallocate(?:morethan)?#", "Requested(?:size)?:#"),
    "total": ("hasatotalcapaci?tyof#", ";#totalcapacity", "Devicelimit:#"),
    "free": ("ofwhich#isfree", ";#free;", r"Free\(accordingto\w+\):#"),
    "allocated": ("memory#isallocatedbyPyTorch", ";#alreadyallocated", "Currentlyallocated:#"),
    "idle": ("and#isreservedbyPyTorch", ";#cached"),
    "reserved": (";#reservedintotal",),
    "allowed": ("[a-z][.;]#allowed;", r"memoryfraction\):#"),
    "process": ("thisprocesshas#",),
}


class Message(NamedTuple):
    line: int
    rank: str | None
    stack: RawStack  # of the traceback above it
    figures: MessageFigures


class Table(NamedTuple):
    line: int
    rank: str | None
    figures: SummaryTable


def _bytes(text: str) -> int:
    number = text.rstrip("bytesKMGTPEiB")
    return round(float(number.replace(",", ".")) * (1 << _UNITS.get(text[len(number)], 0)))


@functools.cache
def _pattern(wording: str) -> re.Pattern[str]:
    return re.compile(wording.replace("#", _SIZE))


def _figure(name: str, text: str) -> int | None:
    found = next(filter(None, (_pattern(one).search(text) for one in _FIGURES[name])), None)
    amount = _bytes(found[1]) if found else None
    return amount if name == "request" or (amount or 0) < _UNKNOWN_BYTES else None


def _message_figures(text: str) -> MessageFigures:
    """`text` begins at one of _START's messages."""
    allocated, idle, reserved = (_figure(name, text) for name in ("allocated", "idle", "reserved"))
    if allocated is not None and idle is not None:
        reserved = allocated + idle
    device = re.search(r"(?:B|bytes)[.(]GPU([0-9]{1,4})[;h]|^Allocationondevice([0-9]{1,4})", text)
    listed = _pattern("Process([0-9]{1,10})has#").findall(text)
    wording = "request" if text.startswith(("Tried", "Allocation")) else "call"
    if text.startswith("Allocationwas"):
        wording = "cap"
    elif "exceedstheexpandable-segmentreserve" in text:
        wording = "segment-reserve"
    return {
        "wording": wording,
        "device": int(device[1] or device[2]) if device else None,
        "request_bytes": _figure("request", text),
        "total_bytes": _figure("total", text),
        "free_bytes": _figure("free", text),
        "allocated_bytes": allocated,
        "reserved_bytes": reserved,
        "allowed_bytes": _figure("allowed", text),
        "process_bytes": _figure("process", text),
        "listed_processes": [
            {"process": int(pid), "bytes": _bytes(amount)}
            for pid, amount in listed
            if _bytes(amount) < _UNKNOWN_BYTES
        ],
    }


def _table_figures(text: str, line: int) -> SummaryTable:
    def row(name: str) -> list[int]:
        if not (found := _pattern(f"{name}memory##").search(text)):
            raise InputError(
                "this table of memory_summary()'s lacks rows; copy it down to the row "
                "'Non-releasable memory'",
                f"line {line}",
            )
        return [_bytes(found[1]), _bytes(found[2])]

    counts = re.search("ID([0-9]{1,4}).*?OOMs:([0-9]{1,12})cudaMallocretries:([0-9]{1,12})", text)
    allocated, reserved, split = row("Allocated"), row("reserved"), row("Non-releasable")
    if not counts:
        raise InputError("this table of memory_summary()'s lacks 'CUDA OOMs'", f"line {line}")
    return {
        "device": int(counts[1]),
        "failed_requests": int(counts[2]),
        "retries": int(counts[3]),
        "allocated_bytes": allocated[0],
        "peak_allocated_bytes": allocated[1],
        "reserved_bytes": reserved[0],
        "peak_reserved_bytes": reserved[1],
        "split_bytes": split[0],
    }


def _shape(line: str) -> str:
    return re.sub("[0-9]", "0", line[:200])


def _rank(line: str) -> str | None:
    return found[1] if (found := _RANK.search(line, 0, 200)) else None


@functools.lru_cache(_LINES_OF_A_TABLE)  # in a log that is full of messages, passages overlap
def _continuation(line: str, shape: str, rank: str | None) -> str:
    """Its prefix is the whole words that it shares with the first line, but for their digits."""
    line = _COLOURS.sub("", line)
    if _rank(line) not in (None, rank):
        return ""
    shared = os.path.commonprefix([shape, _shape(line)])
    return _FILLING.sub("", line[max(map(shared.rfind, " \t:]")) + 1 :])


def _found_in(lines: list[str], number: int, stack: RawStack) -> Iterator[Message | Table]:
    """Those that begin in the first line. Each ends where the next begins."""
    plain = _COLOURS.sub("", lines[0])
    first, shape, rank = _FILLING.sub("", plain), _shape(plain), _rank(plain)
    text = first + "".join(_continuation(one[:_LONGEST_MESSAGE], shape, rank) for one in lines[1:])
    for start, following in itertools.pairwise([*_START.finditer(text), None]):
        if not start or start.start() >= len(first):
            return
        own = text[start.start() : following.start() if following else None][:_LONGEST_MESSAGE]
        if start["table"]:
            yield Table(number, rank, _table_figures(own, number))
        elif (figures := _message_figures(own))["request_bytes"] or not own.startswith("Tried"):
            yield Message(number, rank, stack, figures)


def _lines(file: io.BufferedReader) -> Iterator[str]:
    text = as_text(file)
    while line := text.readline(_LONGEST_LINE):
        if not line.strip("\0") and len(line) == _LONGEST_LINE:
            return  # it is no text, and may have no end
        yield line


def read(file: io.BufferedReader) -> Iterator[Message | Table]:
    lines = _lines(file)
    ahead = deque(itertools.islice(lines, _LINES_OF_A_TABLE))
    tracebacks: dict[str | None, deque[RawFrame]] = {}
    number = 0
    while ahead:
        line, number = ahead[0], number + 1
        if "Traceback (most" in line:
            tracebacks.pop(_rank(line), None)
        if 'File "' in line and len(tracebacks) < _MOST_RANKS:
            frames = tracebacks.setdefault(_rank(line), deque(maxlen=_MOST_FRAMES))
            for path, place, function in _FRAME.findall(_COLOURS.sub("", line)):
                frames.appendleft((path.replace("\\", "/"), function, int(place)))
        if _HINT.search(line):
            length = _LINES_OF_A_TABLE if "memory summary" in line else _LINES_OF_A_MESSAGE
            stack = tuple(tracebacks.get(_rank(line), ()))
            for found in _found_in(list(itertools.islice(ahead, length)), number, stack):
                tracebacks.pop(found.rank, None)
                yield found
        ahead.popleft()
        ahead.extend(itertools.islice(lines, 1))
