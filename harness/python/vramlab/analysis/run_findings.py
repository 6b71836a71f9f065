"""What fails a run that exited 0, beside what its processes reported themselves."""

from __future__ import annotations

import signal
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

from vramlab.analysis.explanations import Explainer
from vramlab.analysis.refusals import saw_out_of_memory, seen_events, seen_refusals
from vramlab.base.text import plural, size
from vramlab.capture.reader import REFUSALS, Capture, RawStack

if TYPE_CHECKING:  # every run would pay for making these types
    from vramlab.results.rows import Finding, Holder
    from vramlab.results.status import SessionStatus

_SCOPE_RULE = 0xFFFF


def leaked_blocks(capture: Capture, explainer: Explainer) -> list[Holder]:
    """By stack, largest first."""
    from vramlab.analysis.holdings import holdings  # most runs are spared the import

    blocks, held = Counter[RawStack](), Counter[RawStack]()
    for one in holdings(capture, explainer.stacks):
        blocks[one.stack] += one.held.blocks
        held[one.stack] += one.held.bytes
    return [
        {**explainer.locate(stack), "count": blocks[stack], "bytes": amount}
        for stack, amount in held.most_common()
    ]


def _hidden_crash(capture: Capture, status: SessionStatus) -> list[Finding]:
    """A death test crashes on purpose, in a child that has no part in CUDA."""
    was_refused = any(
        event.cause in REFUSALS and event.which != _SCOPE_RULE for event in capture.failures
    )
    if status["cuda_crashes"] <= 0 and not (status["crashes"] > 0 and was_refused):
        return []
    number = status["crash_signal"]
    message = f"one of its processes got signal {number} ({signal.strsignal(number)})"
    return [{"kind": "crash", "message": message}]


def _out_of_memory(capture: Capture, explainer: Explainer, errors: int) -> Finding:
    found: Finding = {"kind": "oom", "message": f"it saw {plural(errors, 'out-of-memory error')}"}
    for last in seen_events(capture)[-1:]:
        place = explainer.locate(capture.stack_of(last.process, last.origin))
        found = {**found, "process": last.process, **place}
    return found


def run_findings(
    capture: Capture,
    status: SessionStatus,
    explainer: Explainer,
    fail_on: Collection[str],
    exited_0: bool,
) -> list[Finding]:
    findings = explainer.findings() + (_hidden_crash(capture, status) if exited_0 else [])
    if "leak" in fail_on and (leaked := leaked_blocks(capture, explainer)):
        blocks = plural(sum(row["count"] or 0 for row in leaked), "block")
        total = size(sum(row["bytes"] for row in leaked))
        findings.append({"kind": "leak", "message": f"{total} in {blocks} was never freed"})
    if kept := explainer.kept_by_error():
        findings.append({"kind": "leak", "message": kept})
    if "refusal" in fail_on and (refused := seen_refusals(capture)):
        findings.append({"kind": "refusal", "message": f"{plural(refused, 'call')} refused"})
    if "oom" in fail_on and (errors := saw_out_of_memory(capture)):
        findings.append(_out_of_memory(capture, explainer, errors))
    return findings
