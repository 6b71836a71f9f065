"""Reads what a case found, as conformance/framework/findings.c wrote it."""

import os
from pathlib import Path
from typing import NamedTuple

Address = tuple[str, int]  # a library, and a place in it


class RawStack(NamedTuple):
    role: str
    title: str
    addresses: tuple[Address, ...]


class RawFinding(NamedTuple):
    verdict: str
    kind: str
    check: str  # tells apart the checks of one kind
    message: str
    stacks: tuple[RawStack, ...] = ()


def read_findings(session: Path) -> tuple[list[RawFinding], tuple[RawStack, ...]]:
    """Also the stacks that no finding followed. vramlab's own frames are left out."""
    try:
        records = os.fsdecode((session / "findings").read_bytes()).split("\x1e")[:-1]
    except FileNotFoundError:
        return [], ()
    found: list[RawFinding] = []
    stacks: list[RawStack] = []
    ours = f"{session}/"
    for record in records:
        role, *fields = record.split("\x1f")
        if role == "finding":
            verdict, kind, check, message = fields
            found.append(RawFinding(verdict, kind, check, message, tuple(stacks)))
        if role in ("finding", "discard"):
            stacks = []
            continue
        addresses = (
            (library, int(address))
            for library, address in zip(fields[1::2], fields[2::2], strict=False)
            if address.isdecimal() and library and not library.startswith(ours)
        )
        stacks.append(RawStack(role, fields[0], tuple(addresses)))
    return found, tuple(stacks)
