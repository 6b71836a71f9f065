"""What each process held on each device when it held most."""

from collections import Counter
from typing import Literal, TypedDict

from vramlab.base.text import size
from vramlab.results.rows import Place

# In the order of vl_memory_role. These sum to the allocated peak.
ROLES = ("outside", "weights", "gradients", "optimizer", "activations", "temporaries", "other")
KINDS = (*ROLES, "cache", "contexts")
KIND_NAMES = {
    "weights": "weights",
    "gradients": "gradients",
    "optimizer": "optimizer state",
    "activations": "activations",
    "temporaries": "temporaries",
    "other": "other tensors",
    "cache": "cache",
    "outside": "outside the framework",
    "contexts": "contexts",
}


class PeakLine(Place):
    """`stack` is that of its largest part."""

    file: str  # empty if it is not known
    line: int
    function: str
    source: str
    count: int
    bytes: int
    most_bytes: int  # the sum of the most that each of its stacks held, at any time


class PeakModule(TypedDict):
    name: str
    bytes: int  # without those of the modules inside it
    kinds: dict[str, int]


class KindsOverTime(TypedDict):
    """Lists of equal length: the highest moment of each span of the run."""

    allocation: list[int]
    kinds: dict[str, list[int]]


class _PeakOptional(TypedDict, total=False):
    timeline: KindsOverTime
    other_lines: list[PeakLine]  # that held nothing at the peak


class Peak(_PeakOptional):
    process: int
    rank: str | None
    device: int  # its place in the result's `devices`
    level: Literal["tensors", "blocks"]
    cache: str | None  # a framework whose tensors were not followed, so that its cache looks live
    allocated_bytes: int
    reserved_bytes: int
    kinds: dict[str, int]
    modules: list[PeakModule]
    lines: list[PeakLine]


def has_kinds(peak: Peak) -> bool:
    """Whether a model ran. Other programs' memory is all of one or two kinds."""
    return bool(peak["kinds"].get("weights") or peak["kinds"].get("activations"))


def by_layer(modules: list[PeakModule]) -> list[PeakModule]:
    """With those whose names differ only in an index as one, such as `layers.*.mlp`."""
    merged: dict[str, Counter[str]] = {}
    for module in modules:
        name = ".".join("*" if part.isdecimal() else part for part in module["name"].split("."))
        merged.setdefault(name, Counter()).update(module["kinds"])
    rows = sorted(merged.items(), key=lambda pair: -pair[1].total())
    return [{"name": name, "bytes": held.total(), "kinds": dict(held)} for name, held in rows]


def describe_kinds(kinds: dict[str, int]) -> str:
    """The largest first, and without those below a hundredth of the whole."""
    least = sum(kinds.values()) / 100
    rows = Counter(kinds).most_common()
    return ", ".join(f"{KIND_NAMES.get(kind, kind)} {size(n)}" for kind, n in rows if n > least)
