"""What the simulator did in place of a GPU. `analysis/simulator.py` reads it from a capture."""

from collections.abc import Iterable
from typing import TypedDict

from vramlab.base.text import plural


class SimulatorFigures(TypedDict):
    """Every result has these fields. A new one must be optional, since saved results lack it."""

    kernels_skipped: int | None  # None if the command runs no program
    unimplemented: list[str]


def no_figures() -> SimulatorFigures:
    return {"kernels_skipped": None, "unimplemented": []}


def sum_figures(parts: Iterable[SimulatorFigures]) -> SimulatorFigures:
    every = list(parts)
    return {
        "kernels_skipped": sum(part["kernels_skipped"] or 0 for part in every),
        "unimplemented": sorted({name for part in every for name in part["unimplemented"]}),
    }


def describe_figures(figures: SimulatorFigures) -> str:
    skipped = figures["kernels_skipped"]
    clauses = [] if skipped is None else [f"{plural(skipped, 'kernel launch')} skipped"]
    clauses.append(f"unimplemented calls: {', '.join(figures['unimplemented']) or 'none'}")
    return "; ".join(clauses)
