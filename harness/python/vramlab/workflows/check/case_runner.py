"""One conformance case, run in a process and a session of its own."""

import os
from pathlib import Path
from typing import NamedTuple

from vramlab.analysis.obstacles import obstacles
from vramlab.analysis.simulator import simulator_figures
from vramlab.errors import UnexercisedError, VramlabError
from vramlab.machine import layouts, native
from vramlab.machine.plan import Plan
from vramlab.results import waivers
from vramlab.results.check import CaseResult
from vramlab.results.common import repro_command
from vramlab.results.rows import Reproducer
from vramlab.results.simulator import SimulatorFigures
from vramlab.subjects.subject import Subject
from vramlab.trials.session import Session
from vramlab.trials.trial import run_detached
from vramlab.workflows.check import search_record
from vramlab.workflows.check.baseline import Baseline
from vramlab.workflows.check.evidence import CaseEvidence, EvidenceSession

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
    shrunk: Reproducer | None = None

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


def ask_runner(
    task: str,
    subject: Subject,
    settings: CheckSettings,
    seconds: float,
    order: search_record.Order | None = None,
) -> CaseOutcome:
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
        EvidenceSession(plan, command, settings.counts)
        if settings.counts
        else Session(plan, command)
    ) as session:
        if order:
            search_record.write(session.directory, order)
        ending = run_detached(command, session, seconds)
        played = search_record.read(session.directory) if order else None
        capture, status = session.read_capture(), session.status()
        outcome, description = session.directory / "outcome", session.directory / "description"
        if not outcome.exists():
            raise UnexercisedError(f"the case runner did not start: it {ending}. {ending.output}")
        fields = layouts.CASE_OUTCOME.unpack(
            outcome.read_bytes().ljust(layouts.CASE_OUTCOME.size, b"\0")
        )
        described = description.read_text() if description.exists() else ""
        evidence = (
            session.evidence(capture)
            if isinstance(session, EvidenceSession)
            else CaseEvidence({}, [])
        )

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
    return CaseOutcome(
        verdict,
        message,
        ending.seconds,
        ending.output,
        {point: (made, failed) for point, made, failed in counts if made or failed},
        simulator_figures(capture),
        described,
        evidence,
        bool(fields[-1]),
        played,
    )


def describe(subject: Subject, settings: CheckSettings) -> Description:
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
    return Description(capabilities, cases, promises, answer.evidence)


def is_excused(case: Case, verdict: str, settings: CheckSettings) -> bool:
    if waivers.covering(settings.waived, case.id, verdict):
        return True
    return bool(settings.baseline and settings.baseline.knows(case.subject.name, case.id, verdict))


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
