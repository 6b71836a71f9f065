"""`vramlab check`: chooses the cases, runs them side by side, and gathers the result."""

import fnmatch
import hashlib
import os
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vramlab.base.scratch import Scratch
from vramlab.errors import VramlabError, did_you_mean
from vramlab.machine import native
from vramlab.results import waivers
from vramlab.results.check import (
    BROKEN,
    CaseResult,
    CheckResult,
    Evidence,
    PointCoverage,
    SubjectRow,
    exit_code,
)
from vramlab.results.common import new_header
from vramlab.results.shards import shard_row
from vramlab.results.simulator import sum_figures
from vramlab.subjects.subject import Subject
from vramlab.trials import process_tree
from vramlab.workflows.check import search_record
from vramlab.workflows.check.case_runner import (
    Case,
    CaseOutcome,
    CheckSettings,
    Description,
    ask_runner,
    describe,
    explained,
    judged,
    repro,
)
from vramlab.workflows.check.evidence import CaseEvidence, hash_file
from vramlab.workflows.check.runners import Runners

_SPARE_JOBS = 4


def _run(
    case: Case, words: list[str], settings: CheckSettings, budget_seconds: float
) -> CaseOutcome:
    if case.obstacle:
        return CaseOutcome("unsupported", case.obstacle, 0, "", {}, sum_figures([]), "")
    if search_record.is_search(case.id):
        from vramlab.workflows.check.search import search

        return search(case, words, settings, budget_seconds)
    seconds = settings.case_seconds + case.extra_seconds
    return explained(ask_runner(case.id, case.subject, settings, seconds))


def _evidence(subject: Subject, pieces: list[CaseEvidence]) -> Evidence:
    """A library has no hash if it changed or went away in the course of the check."""
    from vramlab.workflows.check import call_sites

    own = subject.library.resolve()
    hashes: dict[Path, set[str | None]] = {own: set()}
    for evidence in pieces:
        for path, digest in evidence.libraries.items():
            hashes.setdefault(path, set()).add(digest)
    steady = {
        path: hash_file(path) if seen == {hash_file(path)} else None
        for path, seen in hashes.items()
    }
    origins = [origin for evidence in pieces for origin in evidence.origins]
    return {
        "sha256": steady.pop(own),
        "libraries": [{"path": str(path), "sha256": steady[path]} for path in sorted(steady)],
        "sites": call_sites.measure(own, origins),
    }


def _subject_result(
    subject: Subject,
    described: Description,
    answered: list[tuple[Case, CaseOutcome]],
    in_full: bool,
) -> SubjectRow:
    capabilities = described.capabilities
    pieces = [described.evidence, *(answer.evidence for _, answer in answered)]
    checked = {
        capability
        for case, answer in answered
        if answer.verdict in ("pass", *BROKEN)
        for capability in case.needs.split(",")
    }
    row: SubjectRow = {
        "name": subject.name,
        "kind": subject.kind,
        "package": subject.package or None,
        "capabilities": capabilities,
        "promises": described.promises,
        "unchecked_capabilities": [name for name in capabilities if name not in checked],
        "coverage": _coverage([answer for _, answer in answered]),
    }
    return {**row, **_evidence(subject, pieces)} if in_full else row


def _select(cases: list[Case], globs: tuple[str, ...]) -> list[Case]:
    def matches(case: Case, glob: str) -> bool:
        names = (case.id, f"{case.id}/", case.id.split("/")[0])
        return any(fnmatch.fnmatchcase(name, glob) for name in names)

    for glob in globs:
        if not any(matches(case, glob) for case in cases):
            families = [case.id.rpartition(".")[0] + ".*" for case in cases]
            hint = did_you_mean(glob, [*families, *(case.id for case in cases)], cutoff=0)
            raise VramlabError(f"--case {glob}: no case matches{hint}")
    return [case for case in cases if not globs or any(matches(case, glob) for glob in globs)]


def _identity(cases: list[Case], settings: CheckSettings) -> str:
    """Equal for the shards of one check, whichever machines they ran on."""
    plan = settings.plan
    asked = [(case.subject.name, case.id) for case in cases]
    parts = asked, plan.backend.name, plan.seed, plan.card, settings.declarations, settings.options
    waived = [waiver.label for waiver in settings.waived]
    return hashlib.sha256(ascii((*parts, *waived)).encode()).hexdigest()[:16]


def _build(subjects: list[Subject], settings: CheckSettings) -> str:
    """A digest of the libraries that the subjects load. vramlab's version stands for its own."""
    parts: list[object] = []
    for subject in subjects:
        if subject.built_in:
            parts.append(subject.package)
            continue
        with Scratch() as folder:
            loaded = describe(subject, settings._replace(counts=folder)).evidence.libraries
        parts.append(sorted({hash_file(subject.library), *loaded.values()}, key=str))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _share(cases: list[Case], shard: tuple[int, int] | None) -> list[Case]:
    """Cases that cannot run are dealt last, so that every shard gets as many real ones."""
    index, count = shard or (1, 1)
    own = set(sorted(cases, key=lambda case: bool(case.obstacle))[index - 1 :: count])
    return [case for case in cases if case in own]


def _longest_first(cases: list[Case], subjects: list[Subject]) -> list[Case]:
    """Of each subject, so that no core stands idle while a long case that began last goes on."""

    def place(case: Case) -> tuple[int, bool]:
        has_threads = "threads" in case.needs or "limit" in case.needs  # they race for a limit
        is_long = search_record.is_search(case.id) or has_threads
        return subjects.index(case.subject), not is_long

    return sorted(cases, key=place)


def _case_result(
    case: Case, position: int, answer: CaseOutcome, settings: CheckSettings
) -> CaseResult:
    verdict = "unexercised" if answer.verdict == "error" else answer.verdict
    row: CaseResult = {
        "id": case.id,
        "subject": case.subject.name,
        "level": case.level,
        "verdict": verdict,
        "message": answer.message,
        "rule": case.rule,
        "faults_fired": sum(failed for _, failed in answer.calls.values()),
        "seconds": round(answer.seconds, 3),
        "seeded": answer.seeded,
        "position": position,
    }
    if answer.unclaimed:
        row["unclaimed"] = answer.unclaimed
    again = []
    if played := answer.played:
        row["search"] = {
            "seed": int(settings.plan.seed),
            "sequences": played.sequences,
            "events": played.moves,
            "pauses": played.pauses,
        }
        trace = settings.search.trace
        again = (
            ["--trace", str(trace.absolute())]
            if trace
            else ["--sequences", str(played.sequences or 1)]
        )
    if answer.findings:
        row["findings"] = list(answer.findings)
    if cut := [finding["shrunk"] for finding in answer.findings if "shrunk" in finding]:
        row["shrunk"] = cut[0]
    if verdict not in ("pass", "unsupported"):
        row |= {"repro": repro(case, settings, again), "output": answer.output}
    return judged(row, settings)


def _coverage(answers: list[CaseOutcome]) -> list[PointCoverage]:
    """For each point that the subject reached, how often, and how often it was made to fail."""
    made, failed = Counter[str](), Counter[str]()
    for answer in answers:
        for point, counts in answer.calls.items():
            made[point] += counts[0]
            failed[point] += counts[1]
    return [
        {"point": point, "calls": made[point], "failed": failed[point]}
        for point in native.point_names()
        if point in made
    ]


def _usual_jobs(subjects: list[Subject], settings: CheckSettings) -> int:
    if not settings.plan.backend.simulated:
        return 1  # cases that share a real card could starve each other of memory
    cores = len(os.sched_getaffinity(0))
    # Many cases wait, for threads or for memory. Those of a framework load it, against a deadline.
    is_heavy = any(subject.framework or subject.brings_runtime for subject in subjects)
    return cores if is_heavy or settings.search.budget else cores + min(2 * cores, _SPARE_JOBS)


def check(
    subjects: list[Subject],
    settings: CheckSettings,
    on_case: Callable[[CaseResult], None] = lambda _: None,
) -> CheckResult:
    """`on_case` sees each case's result, in order, as soon as there is one."""
    process_tree.adopt_orphans()
    header = new_header(settings.plan.backend)
    jobs = settings.jobs or _usual_jobs(subjects, settings)
    settings = settings._replace(cancelled=threading.Event(), runners=Runners(most_idle=jobs))
    pool = ThreadPoolExecutor(jobs)
    rows, answers = [], []
    try:
        described = list(pool.map(lambda subject: describe(subject, settings), subjects))
        build = _build(subjects, settings) if settings.shard else None
        listed = [case for description in described for case in description.cases]
        waivers.expect_known(settings.waived, {case.id for case in listed})
        chosen = _select(listed, settings.globs)
        positions = {case: position for position, case in enumerate(chosen)}
        cases = _share(chosen, settings.shard)
        words = {
            subject: [*one.capabilities, *one.promises]
            for subject, one in zip(subjects, described, strict=True)
        }
        searches = sum(search_record.is_search(case.id) and not case.obstacle for case in cases)
        budget_seconds = (settings.search.budget or 0) * min(jobs / max(searches, 1), 1)
        pending = {
            case: pool.submit(_run, case, words[case.subject], settings, budget_seconds)
            for case in _longest_first(cases, subjects)
        }
        for case in cases:
            answers.append(pending[case].result())
            rows.append(_case_result(case, positions[case], answers[-1], settings))
            on_case(rows[-1])
    finally:
        settings.cancelled.set()
        pool.shutdown(wait=False, cancel_futures=True)
        settings.runners.close()
        process_tree.end_descendants()
        pool.shutdown()

    answered = list(zip(cases, answers, strict=True))
    subject_rows = [
        _subject_result(
            subject,
            description,
            [pair for pair in answered if pair[0].subject == subject],
            in_full=bool(settings.counts),
        )
        for subject, description in zip(subjects, described, strict=True)
        if any(case.subject == subject for case in cases)
    ]
    result: CheckResult = {
        "kind": "check",
        **header,
        "subjects": subject_rows,
        "seed": int(settings.plan.seed),
        "budget": settings.search.budget,
        "identity": _identity(chosen, settings),
        "shard": shard_row(settings.shard),
        "cases": rows,
        "cases_listed": len(listed),
        "waivers": waivers.summarise(settings.waived, rows, whole=len(rows) == len(listed)),
        "baseline": str(settings.baseline.path) if settings.baseline else None,
        "obstacles": [],
        **sum_figures(answer.figures for answer in answers),
        "exit_code": exit_code(rows),
    }
    if build:
        result["build"] = build
    if notes := waivers.encoding_notes(settings.waived):
        result["notes"] = notes
    if settings.counts:
        result["coverage"] = [row for subject in subject_rows for row in subject["sites"]]
    return result
