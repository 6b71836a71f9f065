"""Why a run went as it did, from the records of a session that explains."""

from vramlab.analysis.causes import outside, shortage, steady_growth
from vramlab.analysis.causes.advice import advice
from vramlab.analysis.causes.evidence import Evidence
from vramlab.analysis.explanations import Explainer
from vramlab.analysis.peaks import peaks
from vramlab.capture.reader import Capture
from vramlab.results.run import RunFields


def add_to(
    result: RunFields, capture: Capture, explainer: Explainer, in_full: bool, with_growth: bool
) -> None:
    """`in_full` adds what only a file shows. The result must have its findings already."""
    evidence = Evidence(capture, explainer)
    result["peaks"] = peaks(capture, explainer if in_full else None)
    result["advice"] = advice(evidence, result["peaks"])
    result["contexts"] = outside.contexts(evidence)
    ran_out = any(row["kind"] in ("oom", "refusal") for row in result["findings"])
    has_failed = bool(result["program_exit_code"] or result["timed_out"] or ran_out)
    result["causes"] = outside.causes(evidence, has_failed)
    result["causes"] += shortage.causes(evidence) if has_failed else []
    result["causes"] += outside.wastes(evidence)
    if capture.stalls:
        result["stalls"] = outside.stalls(evidence)
        result["processes"] -= outside.joined_by_stalling(evidence)
    if with_growth:
        result["growth"] = steady_growth.growing_lines(evidence)
        result["findings"] += steady_growth.findings(evidence, result["growth"])
