"""The overview of `run`."""

from collections import Counter
from collections.abc import Iterator

from vramlab.base.text import plural, size
from vramlab.reports.overview.holders import holder_table, is_fragmented, refusal_advice
from vramlab.reports.overview.parts import (
    PASSED,
    Figure,
    Overview,
    Step,
    Table,
    first_few,
    sentence,
)
from vramlab.reports.text.run import notable_pinned
from vramlab.reports.text.terminal import finding_text
from vramlab.results.peaks import KIND_NAMES, has_kinds
from vramlab.results.run import RunFields, advice_after
from vramlab.results.run_causes import WASTES

NO_FAILURE_PATH = Step(
    "No call failed, so no failure path ran. `vramlab sweep` fails each in turn."
)


def _fragmentation_steps(result: RunFields) -> Iterator[Step]:
    moments = [moment for view in result.get("memory", [])[:1] for moment in view["moments"]]
    for last in [moment for moment in moments if moment["kind"] == "refusal"][-1:]:
        if is_fragmented(last) and last["map"]:
            yield Step(
                f"The cache had {size(last['map']['gap_bytes'])} idle, but in pieces of at most "
                f"{size(last['map']['largest_gap_bytes'])}. Record it with --capture, and "
                "`vramlab replay` shows which allocator or setting would have fitted."
            )


def _run_steps(result: RunFields, status: str) -> Iterator[Step]:
    yield from (Step(sentence(text)) for text in result["obstacles"] or result["unexercised"])
    findings = (Step(f"Fix the {finding_text(row)}.") for row in result["findings"])
    yield from first_few(findings, "finding")
    for cause in result.get("causes", []):
        yield Step(" ".join(map(sentence, filter(None, (cause["message"], cause["cure"])))))
    if any(row["kind"] == "leak" for row in result["findings"]):
        for row in [row for row in result["held_by"] if row["site"]][:1]:
            yield Step(f"Begin with {row['site']}, which held {size(row['bytes'])} at exit.")
    if status == PASSED:
        if not result["refusal_count"]:
            yield NO_FAILURE_PATH
        return
    yield from (Step(sentence(text)) for text in advice_after(result))
    has_cause = any(cause["kind"] not in WASTES for cause in result.get("causes", []))
    if result["refusals"] and (result["program_exit_code"] or result["timed_out"]):
        is_last = len(result["refusals"]) == result["refusal_count"]
        yield Step(refusal_advice(result["refusals"][-1], is_last))
        yield from _fragmentation_steps(result)
    elif result["timed_out"]:
        yield Step("Find what it was waiting for, or raise --timeout.")
    elif result["program_exit_code"] and not (
        result["findings"] or result["obstacles"] or has_cause
    ):
        yield Step("No call was refused, so look for the cause in the program's own output.")
    yield Step("Run it again:", result["repro"])


def _room(result: RunFields) -> str:
    device = max(result["devices"], key=lambda row: row["peak_bytes"], default=None)
    if not device:
        return ""
    limit, total = device["limit_bytes"], device["total_bytes"]
    return (
        f"of {size(total)}" if limit is None or limit >= total else f"of a limit of {size(limit)}"
    )


def _kinds_table(result: RunFields) -> list[Table]:
    peaks = filter(has_kinds, result.get("peaks", []))
    if not (peak := max(peaks, key=lambda one: one["reserved_bytes"], default=None)):
        return []
    kinds = (+Counter(peak["kinds"])).most_common()
    rows = [(KIND_NAMES.get(kind, kind), size(amount)) for kind, amount in kinds]
    return [Table("At the peak", ("Kind", ">Size"), rows)]


def overview(result: RunFields, plain: Overview) -> Overview:
    granted, blocks = result["allocations_granted"], sum(row["count"] for row in result["held"])
    figures = [
        Figure("Peak", size(result["peak_bytes"]), _room(result)),
        Figure("Allocations", f"{result['allocations']:,}", f"{granted:,} granted"),
        Figure("Refused", f"{result['refusal_count']:,}", f"{result['faults_fired']:,} by a rule"),
        Figure("Held at exit", size(result["leaked_bytes"]), f"in {plural(blocks, 'block')}"),
    ]
    if tensors := result.get("tensors"):
        figures.insert(
            1,
            Figure(
                "Tensors at peak", size(tensors["peak_bytes"]), f"{tensors['granted']:,} granted"
            ),
        )
    if card := result.get("smallest_card"):
        figures.append(Figure("Smallest card", card["name"], size(card["total_bytes"])))
    if pinned := notable_pinned(result):
        room = f"of a limit of {pinned['limit']}" if pinned["limit"] else ""
        figures.append(Figure("Pinned peak", size(pinned["peak_bytes"]), room))
    refusals = [(row["message"], row["site"] or "") for row in result["refusals"]]
    tables = [Table("Refusals", ("Call", "Site"), refusals)] if refusals else []
    for last in result["refusals"][-1:]:
        tables += holder_table(result["stacks"], "Holders at the last of them", last["holders"])
    tables += _kinds_table(result)
    tables += holder_table(result["stacks"], "Held at exit", result["held_by"])
    headline = "the program exited 0 with no finding" if plain.status == PASSED else plain.headline
    tells_ending = plain.status == PASSED or result["program_exit_code"] or result["timed_out"]
    if result["refusal_count"] and tells_ending and not result["obstacles"]:
        headline += f", after {plural(result['refusal_count'], 'refused call')}"
    steps = list(_run_steps(result, plain.status))
    return plain._replace(headline=headline, figures=figures, steps=steps, tables=tables)
