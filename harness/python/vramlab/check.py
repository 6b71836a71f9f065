"""`vramlab check`: runs each conformance case in a process and a session of its own."""

import fnmatch
import hashlib
import os
import struct
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from vramlab import errors, native, process_tree, waivers
from vramlab.baseline import Baseline
from vramlab.certificate.trail import Trail, TrailingSession, hash_file
from vramlab.errors import UnexercisedError, VramlabError, did_you_mean
from vramlab.results import Result, new_result, obstacles, repro_command
from vramlab.search import record
from vramlab.session import Plan, Session
from vramlab.subjects import Subject
from vramlab.trial import run_detached

BROKEN = ("fail", "crash", "timeout")

_OUTCOME = struct.Struct("<16s2032s512s129Q")  # `outcome` in conformance/case.h
_LOAD_SECONDS = 60
_MOST_WAITS = 100  # how often one case may run the subject out of memory

CaseResult = dict[str, Any]


class Settings(NamedTuple):
    plan: Plan
    declarations: str = ""
    options: tuple[str, ...] = ()
    globs: tuple[str, ...] = ()
    timeout: float | None = None
    jobs: int | None = None
    shard: tuple[int, int] | None = None
    waived: tuple[waivers.Waiver, ...] = ()
    baseline: Baseline | None = None
    # With a folder for gcov's counters, each subject's libraries and call sites are found too.
    counts: Path | None = None
    search: record.Search = record.Search()

    @property
    def case_seconds(self) -> float:
        return self.timeout or (30 if self.plan.backend.simulated else 300)


class Case(NamedTuple):
    subject: Subject
    id: str
    level: str
    rule: str
    needs: str  # capabilities, with commas between
    obstacle: str  # why the subject cannot be put through it, if it cannot
    extra_seconds: float  # for what the subject declares


class Answer(NamedTuple):
    verdict: str
    message: str
    seconds: float
    output: str
    calls: dict[str, tuple[int, int]]  # by point: made, and made to fail
    kernels_skipped: int
    unimplemented: list[str]
    description: str
    trail: Trail = Trail({}, [])
    seeded: bool = False
    played: record.Played | None = None
    shrunk: dict[str, Any] | None = None


class Description(NamedTuple):
    capabilities: list[str]
    cases: list[Case]  # that bind the subject
    promises: list[str]  # as words of --declare
    trail: Trail


def ask_runner(
    task: str,
    subject: Subject,
    settings: Settings,
    seconds: float,
    order: record.Order | None = None,
) -> Answer:
    symbols = (*subject.symbols, "", "", "")[:3]
    suffix = "" if subject.kind == "allocator" else f"-{subject.kind}"
    runner = str(native.directory() / f"bin/vramlab-case{suffix}")
    command = [
        runner,
        task,
        str(subject.library),
        *symbols,
        settings.declarations,
        *subject.options,
        *settings.options,
        *subject.framework,
    ]
    plan = settings.plan._replace(needs_runtime=subject.needs_runtime)
    with (
        TrailingSession(plan, command, settings.counts)
        if settings.counts
        else Session(plan, command)
    ) as session:
        if order:
            record.write(session.directory, order)
        ending = run_detached(command, session, seconds)
        played = record.read(session.directory) if order else None
        capture, status = session.read_capture(), session.status()
        outcome, description = session.directory / "outcome", session.directory / "description"
        if not outcome.exists():
            raise UnexercisedError(f"the case runner did not start: it {ending}. {ending.output}")
        fields = _OUTCOME.unpack(outcome.read_bytes().ljust(_OUTCOME.size, b"\0"))
        described = description.read_text() if description.exists() else ""
        trail = session.trail(capture) if isinstance(session, TrailingSession) else Trail({}, [])

    verdict, message, activity = (os.fsdecode(text.partition(b"\0")[0]) for text in fields[:3])
    if not verdict:
        verdict = "timeout" if ending.timed_out else "crash"
        message = (
            f"it had not ended after {seconds:g} s" if ending.timed_out else f"the process {ending}"
        )
        message += f" ({activity})" if activity else ""
    if verdict != "error" and (in_the_way := obstacles(capture, status)):
        verdict, message = "unexercised", "; ".join(in_the_way)
    counts = zip(native.point_names(), fields[3:-1:2], fields[4:-1:2], strict=False)
    return Answer(
        verdict,
        message,
        ending.seconds,
        ending.output,
        {point: (made, failed) for point, made, failed in counts if made or failed},
        sum(process.launches_skipped for process in capture.processes.values()),
        capture.noted("unimplemented"),
        described,
        trail,
        bool(fields[-1]),
        played,
    )


def describe(subject: Subject, settings: Settings) -> Description:
    answer = ask_runner("describe", subject, settings, max(settings.case_seconds, _LOAD_SECONDS))
    if answer.verdict != "pass":
        kind = UnexercisedError if answer.verdict == "unexercised" else VramlabError
        raise kind(f"{subject.name}: {answer.message}\n{answer.output}".strip())
    rows = [line.split("\t") for line in answer.description.splitlines()]
    capabilities = [row[1] for row in rows if row[0] == "capability"]
    wait = next(int(row[1]) for row in rows if row[0] == "wait_ms") / 1000
    promises = [row[1] for row in rows if row[0] in ("promise", "exclusion")]
    # Each trial of such a subject loads its framework again.
    reloading = 4 * settings.case_seconds if "process_wide" in promises else 0
    extra_seconds = 0 if settings.timeout else _MOST_WAITS * wait + reloading
    cases = [
        Case(subject, row[1], row[2], row[3], row[4], row[5], extra_seconds)
        for row in rows
        if row[0] == "case"
    ]
    return Description(capabilities, cases, promises, answer.trail)


def is_excused(case: Case, verdict: str, settings: Settings) -> bool:
    row = _judged({"id": case.id, "subject": case.subject.name, "verdict": verdict}, settings)
    return row["verdict"] == "waived" or bool(row.get("known"))


def _run(case: Case, words: list[str], settings: Settings, budget_seconds: float) -> Answer:
    if case.obstacle:
        return Answer("unsupported", case.obstacle, 0, "", {}, 0, [], "")
    if record.is_search(case.id):
        from vramlab.search.conduct import search  # which builds on this module

        return search(case, words, settings, budget_seconds)
    return ask_runner(case.id, case.subject, settings, settings.case_seconds + case.extra_seconds)


def _evidence(subject: Subject, trails: list[Trail]) -> dict[str, Any]:
    """A library has no hash if it changed or went away in the course of the check."""
    from vramlab.certificate import call_sites  # it would slow the start of every check

    own = subject.library.resolve()
    hashes: dict[Path, set[str | None]] = {own: set()}
    for trail in trails:
        for path, digest in trail.libraries.items():
            hashes.setdefault(path, set()).add(digest)
    steady = {
        path: hash_file(path) if seen == {hash_file(path)} else None
        for path, seen in hashes.items()
    }
    origins = [origin for trail in trails for origin in trail.origins]
    return {
        "sha256": steady.pop(own),
        "libraries": [{"path": str(path), "sha256": steady[path]} for path in sorted(steady)],
        "sites": call_sites.measure(own, origins),
    }


def _subject_result(
    subject: Subject, described: Description, answered: list[tuple[Case, Answer]], in_full: bool
) -> dict[str, Any]:
    capabilities = described.capabilities
    trails = [described.trail, *(answer.trail for _, answer in answered)]
    checked = {
        capability
        for case, answer in answered
        if answer.verdict in ("pass", *BROKEN)
        for capability in case.needs.split(",")
    }
    return {
        "name": subject.name,
        "kind": subject.kind,
        "package": subject.package or None,
        "capabilities": capabilities,
        "promises": described.promises,
        "unchecked_capabilities": [name for name in capabilities if name not in checked],
        "coverage": _coverage([answer for _, answer in answered]),
    } | (_evidence(subject, trails) if in_full else {})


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


def _identity(cases: list[Case], settings: Settings) -> str:
    """Equal for the shards of one check, whichever machines they ran on."""
    plan = settings.plan
    asked = [(case.subject.name, case.id) for case in cases]
    parts = asked, plan.backend.name, plan.seed, plan.card, settings.declarations, settings.options
    waived = [waiver.id for waiver in settings.waived]
    return hashlib.sha256(ascii((*parts, *waived)).encode()).hexdigest()[:16]


def _share(cases: list[Case], shard: tuple[int, int] | None) -> list[Case]:
    """Cases that cannot run are dealt last, so that every shard gets as many real ones."""
    index, count = shard or (1, 1)
    own = set(sorted(cases, key=lambda case: bool(case.obstacle))[index - 1 :: count])
    return [case for case in cases if case in own]


def repro(case: Case, settings: Settings, of_search: list[str]) -> str:
    words = ["check", case.subject.kind, case.subject.argument, "--case", case.id]
    words += ["--backend", settings.plan.backend.name]
    words += ["--seed", settings.plan.seed] if settings.plan.seed != "0" else []
    words += ["--card", settings.plan.card] if settings.plan.card else []
    words += ["--declare", settings.declarations] if settings.declarations else []
    words += [word for option in settings.options for word in ("--option", option)]
    words += ["--timeout", f"{settings.timeout:g}"] if settings.timeout else []
    if of_search and settings.search.reproducers:
        words += ["--reproducers", str(settings.search.reproducers)]
    return repro_command(words + of_search)


def _judged(row: CaseResult, settings: Settings) -> CaseResult:
    row = waivers.apply(settings.waived, row)
    return settings.baseline.apply(row) if settings.baseline else row


def _case_result(case: Case, answer: Answer, settings: Settings) -> CaseResult:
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
    }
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
    if answer.shrunk:
        row["shrunk"] = answer.shrunk
    if verdict not in ("pass", "unsupported"):
        row |= {"repro": repro(case, settings, again), "output": answer.output}
    return _judged(row, settings)


def _coverage(answers: list[Answer]) -> list[dict[str, Any]]:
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


def exit_code(cases: list[CaseResult]) -> int:
    required = {
        case["verdict"] for case in cases if case["level"] == "must" and not case.get("known")
    }
    if required.intersection(BROKEN):
        return errors.FINDINGS
    judged = any(case.get("waived_verdict", case["verdict"]) in ("pass", *BROKEN) for case in cases)
    return errors.OK if judged and "unexercised" not in required else errors.UNEXERCISED


def check(
    subjects: list[Subject],
    settings: Settings,
    on_case: Callable[[CaseResult], None] = lambda _: None,
) -> Result:
    """`on_case` sees each case's result, in order, as soon as there is one."""
    process_tree.adopt_orphans()
    result = new_result("check", settings.plan.backend)
    # Cases that share a real card could starve each other of memory.
    jobs = settings.jobs or (len(os.sched_getaffinity(0)) if settings.plan.backend.simulated else 1)
    pool = ThreadPoolExecutor(jobs)
    rows, answers = [], []
    try:
        described = list(pool.map(lambda subject: describe(subject, settings), subjects))
        listed = [case for description in described for case in description.cases]
        waivers.expect_known(settings.waived, {case.id for case in listed})
        chosen = _select(listed, settings.globs)
        positions = {case: position for position, case in enumerate(chosen)}
        cases = _share(chosen, settings.shard)
        words = {
            subject: [*one.capabilities, *one.promises]
            for subject, one in zip(subjects, described, strict=True)
        }
        searches = sum(record.is_search(case.id) and not case.obstacle for case in cases)
        budget_seconds = (settings.search.budget or 0) * min(jobs / max(searches, 1), 1)
        pending = pool.map(
            lambda case: _run(case, words[case.subject], settings, budget_seconds), cases
        )
        for case, answer in zip(cases, pending, strict=True):
            answers.append(answer)
            rows.append(_case_result(case, answer, settings) | {"position": positions[case]})
            on_case(rows[-1])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        process_tree.end_descendants()
        pool.shutdown()

    answered = list(zip(cases, answers, strict=True))
    result["subjects"] = [
        _subject_result(
            subject,
            description,
            [pair for pair in answered if pair[0].subject == subject],
            in_full=bool(settings.counts),
        )
        for subject, description in zip(subjects, described, strict=True)
        if any(case.subject == subject for case in cases)
    ]
    if settings.counts:
        result["coverage"] = [row for subject in result["subjects"] for row in subject["sites"]]
    return result | {
        "seed": int(settings.plan.seed),
        "budget": settings.search.budget,
        "identity": _identity(chosen, settings),
        "shard": settings.shard and dict(zip(("index", "count"), settings.shard, strict=True)),
        "cases": rows,
        "cases_listed": len(listed),
        "waivers": waivers.summarise(settings.waived, rows, whole=len(rows) == len(listed)),
        "baseline": settings.baseline and str(settings.baseline.path),
        "obstacles": [],
        "kernels_skipped": sum(answer.kernels_skipped for answer in answers),
        "unimplemented": sorted({name for answer in answers for name in answer.unimplemented}),
        "exit_code": exit_code(rows),
    }
