"""The overview of a recording's diagnosis."""

from collections.abc import Iterator

from vramlab import errors
from vramlab.base.text import plural, size
from vramlab.reports.overview.holders import holder_table
from vramlab.reports.overview.parts import (
    Figure,
    Overview,
    Step,
    first_few,
)
from vramlab.reports.text.terminal import finding_text
from vramlab.results.diagnosis import DiagnosisResult


def _diagnosis_steps(result: DiagnosisResult) -> Iterator[Step]:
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
            if first := next((one for one in result["holders"] if one["site"]), None):
                yield Step(f"Begin with {first['site']}, which held {size(first['bytes'])}.")
        else:
            yield Step(what)
    findings = (Step(f"Fix the {finding_text(row)}.") for row in result["findings"])
    yield from first_few(findings, "finding")
    if result["exit_code"] == errors.UNEXERCISED and result["history"]["cut_off"]:
        yield Step("Copy the file again, or record it again with room on the disk.")
    elif not result["history"]["events"] and not failure:
        yield Step("Record it again, from a run that takes device memory.")


def overview(result: DiagnosisResult, plain: Overview) -> Overview:
    failure, noun = result["failure"], result["level"].removesuffix("s")
    when = "at the failure" if failure else "at the end"
    figures = [
        Figure(
            f"Live {when}", size(result["live_bytes"]), f"in {plural(result['live_blocks'], noun)}"
        ),
        Figure("Peak live", size(result["peak_live_bytes"]), "until then" if failure else ""),
    ]
    if failure:
        figures.insert(
            0,
            Figure(
                "Failed request",
                size(failure["bytes"]),
                f"the last of {failure['count']:,}" if failure["count"] > 1 else "",
            ),
        )
    if "reserved_bytes" in result and "peak_reserved_bytes" in result:
        last = f"{size(result['reserved_bytes'])} {when}"
        figures.append(Figure("Peak reserved", size(result["peak_reserved_bytes"]), last))
    if failure and failure["refused_by"] != "unrecorded":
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
        notes=[f"The history is cut off: {why}."] if why else [],
        tables=holder_table(result["stacks"], f"Holders {when}", result["holders"]),
    )
