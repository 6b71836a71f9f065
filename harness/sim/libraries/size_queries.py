"""Reads size_queries.txt, and the patterns of names that it shares with the C sources."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DIMENSIONS = "mnkb"


class SizeQuery(NamedTuple):
    name: str
    variant: str
    parameters: list[str]
    limit: str  # on the shapes that the call takes; may be empty


def expand(pattern: str) -> Iterator[tuple[str, str]]:
    """Each name that the braces give, as a shell's would, and the first choice that it made."""
    parts = re.split(r"\{(.*?)\}", pattern)
    for chosen in itertools.product(*(part.split(",") for part in parts)):
        yield "".join(chosen), "".join(chosen[1:2])


def size_queries() -> Iterator[SizeQuery]:
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line and not line.startswith("#"):
            row, _, limit = line.removesuffix("]").partition("[")
            pattern, *parameters = row.split()
            yield from (SizeQuery(*named, parameters, limit) for named in expand(pattern))
