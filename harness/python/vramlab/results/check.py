"""The parts of a check's result that follow from its cases."""

from typing import Any

from vramlab import errors

BROKEN = ("fail", "crash", "timeout")

CaseResult = dict[str, Any]


def exit_code(cases: list[CaseResult]) -> int:
    required = {
        case["verdict"] for case in cases if case["level"] == "must" and not case.get("known")
    }
    if required.intersection(BROKEN):
        return errors.FINDINGS
    judged = any(case.get("waived_verdict", case["verdict"]) in ("pass", *BROKEN) for case in cases)
    return errors.OK if judged and "unexercised" not in required else errors.UNEXERCISED


def share(rows: list[dict[str, Any]]) -> dict[str, Any]:
    failed = sum(bool(row["failed"]) for row in rows)
    return {
        "total": len(rows),
        "reached": sum(bool(row["succeeded"] or row["failed"]) for row in rows),
        "failed": failed,
        "share": round(failed / len(rows), 4) if rows else 0.0,
        "never_failed": [f"{row['site']}: {row['point']}" for row in rows if not row["failed"]],
    }
