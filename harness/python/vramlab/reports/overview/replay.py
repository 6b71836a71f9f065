"""The overview of `replay`."""

from collections.abc import Iterator

from vramlab.base.text import plural, size
from vramlab.reports.overview.parts import (
    Figure,
    Overview,
    Step,
    Table,
    failure_step,
    first_few,
    sentence,
)
from vramlab.results.replay import AllocatorRow, ReplayResult, verdict

_CLOSE = 1.1


def ranked(result: ReplayResult) -> list[AllocatorRow]:
    """The allocators, from the one that needs least."""
    return sorted(
        result["allocators"],
        key=lambda row: (
            not row["completed"],
            row.get("limit_bytes") or 0,
            row["peak_reserved_bytes"],
            row["driver_calls"],
        ),
    )


def _replay_steps(result: ReplayResult) -> Iterator[Step]:
    rows = ranked(result)
    stopped = (
        failure_step(
            f"{row['name']} did not complete ({row['failure']['cause']}): "
            f"{row['failure']['message']}.",
            row,
        )
        for row in rows
        if not row["completed"]
    )
    yield from first_few(stopped, "allocator")
    if request := result.get("failed_request"):
        fitted = ", ".join(row["name"] for row in request["allocators"] if row["fitted"])
        asked = f"The failed request of {size(request['bytes'])}"
        yield Step(
            f"{asked} would have fitted with {fitted}."
            if fitted
            else f"{asked} fitted with none of these."
        )
        yield from (Step(sentence(note)) for note in request["notes"])
    if len(rows) > 1 and (best := rows[0])["completed"]:
        has_limits = bool(best.get("limit_bytes"))

        def need(row: AllocatorRow) -> int:
            return (row.get("limit_bytes") or 0) if has_limits else row["peak_reserved_bytes"]

        equals = [row["name"] for row in rows if row["completed"] and need(row) == need(best)]
        ratio = need(best) / result["peak_live_bytes"]
        yield Step(
            f"On this trace, the least memory is needed by {', '.join(equals)}: "
            f"{size(need(best))}, which is {ratio:.3f} times the live bytes."
        )
        close = [
            row
            for row in rows
            if row["completed"] and need(row) and need(row) <= need(best) * _CLOSE
        ]
        calmest = min(close, key=lambda row: row["driver_calls"])
        if calmest["driver_calls"] < best["driver_calls"]:
            yield Step(
                f"Within a tenth of that, {calmest['name']} calls the driver least: "
                f"{calmest['driver_calls']:,} times, to {best['driver_calls']:,} for "
                f"{best['name']}."
            )


def overview(result: ReplayResult, plain: Overview) -> Overview:
    rows = ranked(result)
    figures = [
        Figure("Peak live", size(result["peak_live_bytes"]), "what a perfect allocator needs"),
        Figure(
            "Events",
            f"{result['events']:,}",
            f"{plural(result['streams'], 'stream')}, {plural(result['threads'], 'thread')}",
        ),
        Figure(
            "Completed",
            str(sum(row["completed"] for row in rows)),
            f"of {plural(len(rows), 'allocator')}",
        ),
    ]
    if result["limit"]:
        figures.append(Figure("Limit", size(rows[0]["card_bytes"])))
    has_fit = "limit_bytes" in rows[0]
    columns = (
        "Allocator",
        ">Peak reserved",
        ">Over live",
        ">Driver calls",
        ">Time",
        *([">Smallest limit"] if has_fit else []),
    )
    cells = [
        (
            row["name"],
            size(row["peak_reserved_bytes"]),
            f"{row['reserved_over_live']:.3f}" if row["completed"] else row["failure"]["cause"],
            f"{row['driver_calls']:,}",
            f"{row['seconds'] * 1000:.1f} ms",
            *([size(limit) if (limit := row.get("limit_bytes")) else "none"] if has_fit else []),
        )
        for row in rows
    ]
    return plain._replace(
        subject=result["trace"],
        headline=verdict(result)[1],
        figures=figures,
        steps=list(_replay_steps(result)),
        notes=["Its times are not a GPU's."] if result["backend"] == "sim" else [],
        tables=[Table("Allocators", columns, cells)],
    )
