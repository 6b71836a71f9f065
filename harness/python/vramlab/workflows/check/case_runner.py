"""One conformance case, run in a process of its own, and what came of it."""

import os
import threading
from pathlib import Path
from typing import NamedTuple

from vramlab.analysis.obstacles import obstacles
from vramlab.analysis.simulator import simulator_figures
from vramlab.errors import UnexercisedError, VramlabError
from vramlab.machine import layouts, native
from vramlab.machine.plan import Plan
from vramlab.results import waivers
from vramlab.results.causes import leading
from vramlab.results.check import BROKEN, CaseFinding, CaseResult
from vramlab.results.common import repro_command
from vramlab.results.simulator import SimulatorFigures
from vramlab.subjects.subject import Subject
from vramlab.trials.trial import Ending
from vramlab.workflows.check import search_record
from vramlab.workflows.check.baseline import Baseline
from vramlab.workflows.check.evidence import CaseEvidence, EvidenceSession
from vramlab.workflows.check.findings import RawFinding, read_findings
from vramlab.workflows.check.runners import Patience, Runners, Setup, overdue
from vramlab.workflows.check.sanitized import is_sanitized, sanitizer_findings

_LOAD_SECONDS = 60
_MOST_WAITS = 100  # how often one case may run the subject out of memory


class CheckSettings(NamedTuple):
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
    search: search_record.Search = search_record.Search()
    cancelled: threading.Event = threading.Event()
    runners: Runners = Runners()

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


class CaseOutcome(NamedTuple):
    verdict: str
    message: str
    seconds: float
    output: str
    calls: dict[str, tuple[int, int]]  # by point: made, and made to fail
    figures: SimulatorFigures
    description: str
    evidence: CaseEvidence = CaseEvidence({}, [])
    seeded: bool = False
    played: search_record.Played | None = None
    raw_findings: tuple[RawFinding, ...] = ()
    findings: tuple[CaseFinding, ...] = ()  # once it has been explained

    @property
    def unclaimed(self) -> str | None:
        """The runner puts one of these tags before the reason why a rule does not bind."""
        tag = self.message.partition(": ")[0]
        return (
            tag if self.verdict == "unsupported" and tag in ("not declared", "excluded") else None
        )


class Description(NamedTuple):
    capabilities: list[str]
    cases: list[Case]  # that bind the subject
    promises: list[str]  # as words of --declare
    evidence: CaseEvidence


def _text(field: bytes) -> str:
    return os.fsdecode(field.partition(b"\0")[0])


def _findings(
    session: Path, ending: Ending, seconds: float, verdict: str, message: str, activity: str
) -> list[RawFinding]:
    """With one for a runner that could not say how it ended."""
    found, last_stacks = read_findings(session)
    if not verdict:
        verdict, kind = ("timeout", "deadline") if ending.timed_out else ("crash", "crash")
        message = overdue(seconds) if ending.timed_out else f"the process {ending}"
        message += f" ({activity})" if activity else ""
        found.append(RawFinding(verdict, kind, "", message, last_stacks))
    elif verdict in BROKEN and not found:
        found.append(RawFinding(verdict, "other", "", message))
    # Going on past a finding takes time that the deadline does not allow for.
    return [one for one in found if one.kind != "deadline"] or found


def _with_reports(found: list[RawFinding], output: str) -> list[RawFinding]:
    """A sanitizer that ends the process says more than the ending does."""
    reports = sanitizer_findings(output)
    if any(report.verdict == "crash" for report in reports):
        found = [one for one in found if one.kind != "crash" or one.stacks]
    return found + reports


def ask_runner(
    task: str,
    subject: Subject,
    settings: CheckSettings,
    seconds: float,
    order: search_record.Order | None = None,
) -> CaseOutcome:
    setup = Setup(subject, settings.plan, settings.declarations, settings.options, settings.counts)
    with settings.runners.lend(setup) as runner:
        session = runner.session
        if order:
            search_record.write(session.directory, order)
        # A search times its own moves, and a user's --timeout may be for a subject that is slow.
        is_fixed = order or settings.timeout
        patience = Patience(seconds, None, False) if is_fixed else Patience(seconds)
        ending, output = runner.run(task, patience, settings.cancelled)
        played = search_record.read(session.directory) if order else None
        capture, status = session.read_capture(), session.status()
        outcome, description = runner.outcome, session.directory / "description"
        if not outcome.exists():
            raise UnexercisedError(f"the case runner did not start: it {ending}. {ending.output}")
        content = outcome.read_bytes().ljust(layouts.CASE_OUTCOME.size, b"\0")
        *fields, is_seeded, has_findings, provokes_misuse = layouts.CASE_OUTCOME.unpack_from(
            content
        )
        verdict, message, activity = map(_text, fields[:3])
        found = _findings(session.directory, ending, seconds, verdict, message, activity)
        described = description.read_text() if description.exists() else ""
        evidence = (
            session.evidence(capture)
            if isinstance(session, EvidenceSession)
            else CaseEvidence({}, [])
        )

    if is_sanitized(subject.library) and not provokes_misuse:
        found = _with_reports(found, output)
    if has_findings and not found:
        verdict, message = "unexercised", "its findings were lost; make room in TMPDIR"
    if verdict != "error" and (in_the_way := obstacles(capture, status)):
        verdict, message, found = "unexercised", "; ".join(in_the_way), []
    elif found and (found[0].kind != "sanitizer" or verdict in BROKEN):  # see explained()
        verdict, message = found[0].verdict, found[0].message
    counts = zip(native.point_names(), fields[3::2], fields[4::2], strict=False)
    return CaseOutcome(
        verdict,
        message,
        ending.seconds,
        ending.output,
        {point: (made, failed) for point, made, failed in counts if made or failed},
        simulator_figures(capture),
        described,
        evidence,
        bool(is_seeded),
        played,
        tuple(found),
    )


def explained(answer: CaseOutcome) -> CaseOutcome:
    """With its findings led to the subject's source, which takes a while."""
    if not answer.raw_findings:
        return answer
    from vramlab.workflows.check.explanation import explain

    return with_findings(answer, explain(answer.raw_findings))


def with_findings(answer: CaseOutcome, findings: list[CaseFinding]) -> CaseOutcome:
    if not findings:
        return answer
    lead = leading(findings)
    return answer._replace(
        verdict=lead["verdict"], message=lead["message"], findings=tuple(findings)
    )


def describe(subject: Subject, settings: CheckSettings) -> Description:
    seconds = max(settings.case_seconds, _LOAD_SECONDS)
    answer = explained(ask_runner("describe", subject, settings, seconds))
    if answer.verdict != "pass":
        kind = UnexercisedError if answer.verdict == "unexercised" else VramlabError
        sites = "".join(f", at {one['site']}" for one in answer.findings[:1] if one["site"])
        raise kind(f"{subject.name}: {answer.message}{sites}\n{answer.output}".strip())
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
    return Description(capabilities, cases, promises, answer.evidence)


def is_excused(
    case: Case, finding: CaseFinding, first: CaseFinding, settings: CheckSettings
) -> bool:
    if waivers.covering(settings.waived, case.id, finding, first):
        return True
    baseline = settings.baseline
    return bool(baseline and baseline.knows(case.subject.name, case.id, finding, first))


def repro(case: Case, settings: CheckSettings, of_search: list[str]) -> str:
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


def judged(row: CaseResult, settings: CheckSettings) -> CaseResult:
    row = waivers.apply(settings.waived, row)
    return settings.baseline.apply(row) if settings.baseline else row
