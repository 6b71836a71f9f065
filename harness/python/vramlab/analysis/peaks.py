"""What each process held on each device at its peak: by line, by kind and by module."""

from __future__ import annotations

import linecache
import os
from collections import Counter, defaultdict
from pathlib import Path

from vramlab.analysis.explanations import Explainer
from vramlab.capture import accounts
from vramlab.capture.accounts import HOST, Account, Balance
from vramlab.capture.reader import Capture, RawStack
from vramlab.frameworks.caches import is_switched_off, unfollowed_caches
from vramlab.results.peaks import KINDS, ROLES, KindsOverTime, Peak, PeakLine, PeakModule

_LONGEST_SOURCE = _MOST_OTHER_LINES = 200


def _line(explainer: Explainer, stack: RawStack) -> PeakLine:
    site = explainer.stacks.site(stack)
    return {
        **explainer.locate(stack),
        "file": site.file.removeprefix(os.path.join(Path.cwd(), "")),  # noqa: PTH118
        "line": site.line,
        "function": site.function,
        "source": linecache.getline(site.file, site.line).strip()[:_LONGEST_SOURCE],
        "count": 0,
        "bytes": 0,
        "most_bytes": 0,
    }


def _lines(
    capture: Capture, explainer: Explainer, balance: Balance, rows: list[Account]
) -> list[PeakLine]:
    blocks, held, most = Counter[int](), Counter[int](), Counter[int]()
    for row in rows:
        count, amount = row.at_peak(balance)
        blocks[row.origin] += count
        held[row.origin] += amount
        most[row.origin] = max(most[row.origin], row.origin_most)
    explainer.stacks.prefetch(capture.stack_of(balance.process, origin) for origin in held)
    lines: dict[str, PeakLine] = {}
    for origin, amount in held.most_common():
        stack = capture.stack_of(balance.process, origin)
        name = explainer.stacks.site(stack).name
        if name not in lines:
            lines[name] = _line(explainer, stack)
        lines[name]["count"] += blocks[origin]
        lines[name]["bytes"] += amount
        lines[name]["most_bytes"] += most[origin]
    return sorted(lines.values(), key=lambda line: (-line["bytes"], -line["most_bytes"]))


def _modules(capture: Capture, balance: Balance, rows: list[Account]) -> list[PeakModule]:
    by_module: dict[int, Counter[str]] = defaultdict(Counter)
    for row in rows:
        if row.module and (amount := row.at_peak(balance)[1]):
            by_module[row.module][KINDS[row.role]] += amount
    modules: list[PeakModule] = [
        {"name": capture.names[balance.process][number], "bytes": held.total(), "kinds": dict(held)}
        for number, held in by_module.items()
    ]
    return sorted(modules, key=lambda module: -module["bytes"])


def _timeline(balance: Balance) -> KindsOverTime:
    moments = balance.timeline
    kinds = {kind: [one.by_role[role] for one in moments] for role, kind in enumerate(ROLES)}
    kinds["cache"] = [max(one.reserved - balance.context_bytes - one.live, 0) for one in moments]
    return {
        "allocation": [(index + 1) * balance.span for index in range(len(moments))],
        "kinds": {kind: values for kind, values in kinds.items() if any(values)},
    }


def peaks(capture: Capture, explainer: Explainer | None = None) -> list[Peak]:
    """Of a session that explains. Lines and timelines need an `explainer`, and take longer."""
    by_part: dict[tuple[int, int], list[Account]] = defaultdict(list)
    for account in accounts.accounts(capture):
        by_part[account.process, account.device].append(account)
    found = []
    for balance in sorted(accounts.balances(capture)):
        if balance.device == HOST or not balance.peak.live:
            continue
        rows, contexts = by_part[balance[:2]], balance.context_bytes
        allocated = balance.peak.live
        reserved = max(balance.most_reserved - contexts, allocated)
        amounts = *balance.peak.by_role, reserved - allocated, contexts
        lines = _lines(capture, explainer, balance, rows) if explainer else []
        caches = unfollowed_caches(capture, balance.process)
        peak: Peak = {
            "process": balance.process,
            "rank": capture.rank_of(balance.process),
            "device": balance.card,
            "level": "tensors" if capture.processes[balance.process].tensors else "blocks",
            "cache": next((name for name in caches if not is_switched_off(name)), None),
            "allocated_bytes": allocated,
            "reserved_bytes": reserved,
            "kinds": dict(zip(KINDS, amounts, strict=True)),
            "modules": _modules(capture, balance, rows),
            "lines": [line for line in lines if line["bytes"]],
            "other_lines": [line for line in lines if not line["bytes"]][:_MOST_OTHER_LINES],
        }
        if explainer and peak["level"] == "tensors":
            peak["timeline"] = _timeline(balance)
        found.append(peak)
    return found
