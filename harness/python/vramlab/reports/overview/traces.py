"""The overviews of `replay`, and of a capture's or a snapshot's diagnosis."""

from collections.abc import Iterator
from typing import Any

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
from vramlab.reports.overview.programs import holder_table
from vramlab.reports.text.terminal import finding_text
from vramlab.results.common import Result

Row = dict[str, Any]

_CLOSE = 1.1


def ranked(result: Result) -> list[Row]:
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


def _replay_steps(result: Result) -> Iterator[Step]:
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
        key = "limit_bytes" if best.get("limit_bytes") else "peak_reserved_bytes"
        equals = [row["name"] for row in rows if row["completed"] and row.get(key) == best[key]]
        ratio = best[key] / result["peak_live_bytes"]
        yield Step(
            f"On this trace, the least memory is needed by {', '.join(equals)}: {size(best[key])}, "
            f"which is {ratio:.3f} times the live bytes."
        )
        close = [
            row for row in rows if row["completed"] and row[key] and row[key] <= best[key] * _CLOSE
        ]
        calmest = min(close, key=lambda row: row["driver_calls"])
        if calmest["driver_calls"] < best["driver_calls"]:
            yield Step(
                f"Within a tenth of that, {calmest['name']} calls the driver least: "
                f"{calmest['driver_calls']:,} times, to {best['driver_calls']:,} for "
                f"{best['name']}."
            )


def of_replay(result: Result, plain: Overview) -> Overview:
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
        *[">Smallest limit"] * has_fit,
    )
    cells = [
        (
            row["name"],
            size(row["peak_reserved_bytes"]),
            f"{row['reserved_over_live']:.3f}" if row["completed"] else row["failure"]["cause"],
            f"{row['driver_calls']:,}",
            f"{row['seconds'] * 1000:.1f} ms",
            *[size(row["limit_bytes"]) if row.get("limit_bytes") else "none"] * has_fit,
        )
        for row in rows
    ]
    return plain._replace(
        subject=result["trace"],
        figures=figures,
        steps=list(_replay_steps(result)),
        notes=["Its times are not a GPU's."] * (result["backend"] == "sim"),
        tables=[Table("Allocators", columns, cells)],
    )


def _diagnosis_steps(result: Result) -> Iterator[Step]:
    failure = result["failure"]
    for row in result["growing"][:2]:
        yield Step(
            f"The blocks of {row['site'] or 'an unrecorded stack'} grew to "
            f"{size(row['bytes'])} over "
            f"the last {row['history_share']:.0%} of the history. Unless that is meant, find what "
            "keeps them alive."
        )
    if failure and not failure["retry_succeeded"]:
        where = f" at {failure['site']}" if failure["site"] else ""
        what = f"A request for {size(failure['bytes'])}{where} failed: {failure['message']}."
        if failure["cause"] == "fragmentation":
            yield Step(
                f"{what} See which allocator or setting would have fitted it:", result["repro"]
            )
        elif failure["cause"] == "capacity":
            yield Step(f"{what} No allocator can mend that, so hold less or use a larger card.")
            for row in [row for row in result["holders"] if row["site"]][:1]:
                yield Step(f"Begin with {row['site']}, which held {size(row['bytes'])}.")
        else:
            yield Step(what)
    findings = (Step(f"Fix the {finding_text(row)}.") for row in result["findings"])
    yield from first_few(findings, "finding")
    if not result["history"]["events"] and not failure:
        yield Step("Record it again, from a run that takes device memory.")


def of_diagnosis(result: Result, plain: Overview) -> Overview:
    failure, noun = result["failure"], result["level"].removesuffix("s")
    when = "at the failure" if failure else "at the end"
    figures = [
        Figure(
            f"Live {when}", size(result["live_bytes"]), f"in {plural(result['live_blocks'], noun)}"
        ),
        Figure("Peak live", size(result["peak_live_bytes"]), "until then" * bool(failure)),
    ]
    if failure:
        figures.insert(
            0,
            Figure(
                "Failed request",
                size(failure["bytes"]),
                f"the last of {failure['count']:,}" * (failure["count"] > 1),
            ),
        )
        figures.append(
            Figure(
                "Capacity",
                size(failure["capacity_bytes"]),
                f"{size(failure['reserved_bytes'])} reserved",
            )
        )
    why = result["history"]["why"]
    return plain._replace(
        subject=result["file"],
        figures=figures,
        steps=list(_diagnosis_steps(result)),
        notes=[f"The history is cut off: {why}."] * bool(why),
        tables=holder_table(result, f"Holders {when}", result["holders"]),
    )
