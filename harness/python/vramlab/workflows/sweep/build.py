"""Tells one build of a program from another, on any machine."""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

_HASHED_BYTES = 4 << 20  # a larger file is a library, whose build id is near its start
# Machines differ in their own libraries, and in what compilers have cached as the program ran.
_NOT_THE_PROGRAMS = re.compile(
    r"^/(usr/)?lib(32|64)?/|/(site|dist)-packages/|/lib/python3|/(lib)?python[.\dt]*(\.so[.\d]*)?$"
    r"|^/(usr/local|opt)/(cuda|nvidia)|^/(usr/)?s?bin/|/lib(cuda|nvidia)[.-]"
    r"|/\.(cache|triton|cupy)/|/torchinductor_"
)


def build_digest(command: list[str], loaded: Iterable[str]) -> str:
    """By the content of the executables, libraries and Python modules that are its own."""
    digests = set()
    for path in {*loaded, shutil.which(command[0]) or ""}:
        if not _NOT_THE_PROGRAMS.search(path):
            with contextlib.suppress(OSError), Path(path).open("rb") as file:
                start, length = file.read(_HASHED_BYTES), file.seek(0, os.SEEK_END)
                digests.add(hashlib.sha256(b"%d %b" % (length, start)).digest())
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()[:16]
