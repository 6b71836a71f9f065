"""What the simulator did in place of a GPU. `analysis/simulator.py` reads it from a capture."""

from collections.abc import Iterable, Iterator
from typing import TypedDict

from vramlab.base.text import plural

_MOST_SITES = 2


class Guess(TypedDict):
    """Reads of skipped work at one site."""

    kind: str  # number, no-overflow, choice or size; uncomputed if there was no guess to give
    cause: str  # what was guessed; or the work that was skipped
    site: str
    count: int


class _Guesses(TypedDict, total=False):
    guesses: list[Guess]


class SimulatorFigures(_Guesses):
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
        "guesses": sum_guesses(row for part in every for row in part.get("guesses", [])),
    }


def sum_guesses(rows: Iterable[Guess]) -> list[Guess]:
    found: dict[tuple[str, str, str], Guess] = {}
    for row in rows:
        total = found.setdefault((row["kind"], row["cause"], row["site"]), row | {"count": 0})
        total["count"] += row["count"]
    return list(found.values())


def describe_guesses(figures: SimulatorFigures) -> str:
    """Empty if the program read nothing of skipped work."""
    sites: dict[str, dict[str, None]] = {}
    for row in figures.get("guesses", []):
        cause = "nothing, for uncomputed bytes" if row["kind"] == "uncomputed" else row["cause"]
        sites.setdefault(cause, {})[row["site"].partition(" (")[0]] = None
    return "; ".join(
        f"{cause} ({', '.join([*places][:_MOST_SITES])}"
        f"{' and more' if len(places) > _MOST_SITES else ''})"
        for cause, places in sites.items()
    )


def figure_rows(figures: SimulatorFigures) -> Iterator[tuple[str, str]]:
    yield "simulated", describe_figures(figures)
    if guessed := describe_guesses(figures):
        yield "guessed", guessed


def describe_figures(figures: SimulatorFigures) -> str:
    skipped = figures["kernels_skipped"]
    clauses = [] if skipped is None else [f"{plural(skipped, 'kernel launch')} skipped"]
    clauses.append(f"unimplemented calls: {', '.join(figures['unimplemented']) or 'none'}")
    return "; ".join(clauses)
