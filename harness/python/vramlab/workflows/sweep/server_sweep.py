"""Sweeps a server that stays up. A round is its workload, with a fault or without, then a probe."""

import contextlib
import signal
import sys
from collections import Counter
from typing import NamedTuple

from vramlab.analysis import coverage
from vramlab.analysis.causes.keepers import keeper_of
from vramlab.analysis.explanations import Explainer
from vramlab.analysis.holdings import NOTHING, Holdings, Place, holdings, measure
from vramlab.analysis.simulator import simulator_figures
from vramlab.base.progress import Progress
from vramlab.base.text import plural, size
from vramlab.capture.reader import Capture, RawStack
from vramlab.capture.stacks import resolver
from vramlab.errors import UnexercisedError
from vramlab.machine.native import points_of
from vramlab.results.coverage import SiteCoverage, merge_coverage
from vramlab.results.rows import Finding
from vramlab.results.simulator import SimulatorFigures, sum_figures
from vramlab.results.sweep import Trial
from vramlab.trials import process_tree
from vramlab.trials.observation import FOR_EVER, Observation, derived_deadline
from vramlab.workflows.sweep import server_process as servers
from vramlab.workflows.sweep.host_memory import host_bytes, recurring_growth
from vramlab.workflows.sweep.judge import Judge, Verdict
from vramlab.workflows.sweep.planning import Planner, shard_of
from vramlab.workflows.sweep.result import SweepRecord
from vramlab.workflows.sweep.server_process import Reply
from vramlab.workflows.sweep.settings import Job, SweepSettings
from vramlab.workflows.sweep.trials import trial_row

_CLEAN = Job(0, "", 0)
_DOUBTFUL = ("wrong-output", "hang", "unexercised")
_MOST_WORKERS = 8  # more are taken to behave as this many do
_QUIET_REPEATS = 3
_MOST_REPEATS = 40
_LATE_SECONDS = 1.0  # for what a server does on a timer


class _Round(NamedTuple):
    seen: Observation  # of the workload, with what is new in the server's capture and stderr
    probe: Reply
    held: Holdings
    growth: Holdings
    shrank: bool
    death: str | None
    host_growth: int


def _recurring(growth: Holdings) -> tuple[str, Holdings]:
    return f"the server grows by {growth.amount} each time{growth.where}", growth


class _WorkloadJudge(Judge):
    """A workload holds nothing. What the server holds is judged over several rounds."""

    def _leak(self, seen: Observation) -> None:
        return None

    def _wrong_output(self, seen: Observation) -> str | None:
        difference = super()._wrong_output(seen)
        return difference and f"{difference}; if that is an error's reply, exit non-zero on it"


class _Sweep:
    _planner: Planner  # once the server is warm

    def __init__(self, settings: SweepSettings, lives: contextlib.ExitStack) -> None:
        assert settings.serving
        self._settings, self._serving, self._lives = settings, settings.serving, lives
        self._stacks = resolver(settings.plan.own_code)
        self._judge = _WorkloadJudge(settings)
        self._warnings: dict[str, None] = {}
        self._findings: list[Finding] = []
        self._coverage: list[SiteCoverage] = []
        self._figures: list[SimulatorFigures] = []
        self._mentioned: set[RawStack] = set()
        self._usual_growth = NOTHING
        self._leaking_sites: set[Place] = set()
        self._request_stacks: set[RawStack] = set()  # whose memory a clean workload gives back
        self._lasting_growth = Counter[Place]()  # trials that left more, and did not recur
        self._clean_host_growths: list[int] = []
        self._probe_seconds = 0.0
        self._workers_come_and_go = self._has_failed_a_call = False
        self._starts = 0

    def _start(self) -> list[_Round]:
        self._lives.close()
        self._server = self._lives.enter_context(servers.started(self._settings))
        self._lives.callback(self._note_end)
        self._starts += 1
        self._capture = self._server.settle()
        if misuse := Explainer(self._capture, self._settings.plan).findings():
            raise self._server.give_up(f"as the server started, {misuse[0]['message']}")
        self._held = self._measure(self._capture)
        self._host_bytes = host_bytes(self._server.processes())
        self._crashes = self._server.session.status()["crashes"]
        self._alive = self._server.processes()
        self._residents: set[int] = set()  # that have outlived a round, unlike a request's own
        return self._warm_up()

    def _note_end(self) -> None:
        capture = self._server.session.read_capture()
        by_tensors = "tensor" in points_of(self._settings.point)
        self._coverage += coverage.measure(
            capture, self._stacks, lambda origin: by_tensors and origin.for_cache
        )
        self._figures.append(simulator_figures(capture))
        self._warnings |= dict.fromkeys(capture.noted("warning"))

    def _measure(self, capture: Capture) -> Holdings:
        return measure(capture, self._stacks, self._server.session.live_processes())

    def _worker_count(self) -> int:
        return min(len(self._server.session.live_processes()), _MOST_WORKERS)

    def _death(self, crashes: int, crash_signal: int) -> str | None:
        before, self._alive = self._alive, self._server.processes()
        gone, self._residents = self._residents - self._alive, before & self._alive
        crashed, self._crashes = crashes > self._crashes, crashes
        how = f", by signal {crash_signal} ({signal.strsignal(crash_signal)})" if crashed else ""
        if not self._alive or (self._server.pid in gone and self._server.ending):
            return f"the server {self._server.ending or 'ended'}"
        if crashed or (gone and not self._workers_come_and_go):
            return f"{plural(len(gone) or 1, 'worker')} died{how}, while the server lives on"
        return None

    def _probe(self, timeout: float) -> Reply:
        """Workers tend to take turns, so one probe would miss the one that met the fault."""
        for _ in range(self._worker_count() or 1):
            if not (reply := self._server.ask(self._serving.probe, timeout)).passed:
                break
        return reply

    def _round(self, job: Job, timeout: float | None = None) -> _Round:
        server, session = self._server, self._server.session
        self._has_failed_a_call |= bool(job.ordinal)
        session.survey(not job.ordinal)
        session.arm(self._settings.plan_for(job).rules[0])
        work = server.ask(self._serving.workload, timeout or self._judge.deadline)
        session.disarm()
        patience = self._settings.timeout or derived_deadline(self._probe_seconds)
        probe = self._probe(timeout or patience)

        earlier, whole = self._capture, server.settle()
        capture, status = whole.since(earlier), session.status()
        calls = [] if job.ordinal else [event for event in capture.events() if event.match]
        stderr = work.stderr + server.take_stderr()
        calls.sort(key=lambda event: event.match)
        seen = Observation(
            work.ending,
            work.stdout,
            stderr,
            capture,
            status | {"crashes": 0},
            calls,
            session.loaded_files(),
        )
        self._capture, before, self._held = whole, self._held, self._measure(whole)
        death = self._death(status["crashes"], status["crash_signal"])
        shrank = self._held.bytes < before.bytes
        host_before, self._host_bytes = self._host_bytes, host_bytes(self._alive)
        growth, host_growth = self._held.beyond(before), self._host_bytes - host_before
        self._last = _Round(seen, probe, self._held, growth, shrank, death, host_growth)
        return self._last

    def _clean_round(self) -> _Round:
        done = self._round(_CLEAN, self._settings.timeout or FOR_EVER)
        why = done.seen.why_not_passed(self._settings.plan)
        if why or not done.probe.passed:
            what = f"the workload failed: {why}" if why else f"the probe {done.probe}"
            said = "".join(
                f"\n  said: {line[:300]}" for line in done.seen.stderr.splitlines()[-10:]
            )
            raise self._server.give_up(f"with no fault, {what}, so nothing more was tested{said}")
        self._judge.learn(done.seen)
        self._clean_host_growths.append(max(done.host_growth, 0))
        capture = done.seen.capture
        made = {capture.stack_of(call.process, call.origin) for call in done.seen.calls}
        self._request_stacks |= made - {one.stack for one in holdings(capture, self._stacks)}
        self._probe_seconds = max(self._probe_seconds, done.probe.ending.seconds)
        return done

    def _warm_up(self) -> list[_Round]:
        """Until each worker can have had its turn with no growth; returns those last rounds."""
        rounds: list[_Round] = []
        while len(rounds) < 3 * (steady := self._worker_count() + 1) + 3:
            rounds.append(self._clean_round())
            if rounds[-1].death and not self._has_failed_a_call:
                self._workers_come_and_go = True
                self._warnings[
                    "workers end with no fault too, so only one that a signal kills is a finding"
                ] = None
            last = rounds[-max(steady, 2) :]
            is_flat = all(one.growth.is_empty for one in last)
            if len(rounds) > 2 and is_flat and len({len(one.seen.calls) for one in last}) == 1:
                return last
        if is_flat:
            return last
        for one in last:
            self._usual_growth = self._usual_growth.joined(one.growth)
        total = last[-1].held.beyond(rounds[len(rounds) // 2 - 1].held)
        if not self._findings and not total.is_empty and "leak" in self._settings.fail_on:
            count = len(rounds) - len(rounds) // 2
            message = f"with no fault, the server grew by {total.amount} in {count} workloads"
            self._findings.append({"kind": "leak", "message": message + total.where})
        return last

    def _extra(self, done: _Round) -> Holdings:
        return done.growth.beyond(self._usual_growth)

    def _is_sound(self, done: _Round) -> bool:
        return done.probe.passed and not done.death

    def _note_lasting(self, job: Job, extra: Holdings) -> None:
        self._warnings[
            f"after call {job.ordinal} failed, the server held {extra.amount} more, but did "
            f"not go on growing when it failed again{extra.where}"
        ] = None
        self._lasting_growth.update(extra.by_place.keys())

    def _holds_a_requests_memory(self) -> bool:
        held = holdings(self._capture, self._stacks, self._server.session.live_processes())
        return any(one.stack in self._request_stacks for one in held)

    def _leak(self, job: Job, first: _Round) -> tuple[str, Holdings] | None:
        """A failure path may set something up for good, or drop a cache and so hide a leak, once in
        each worker. A leak recurs, or is a request's own memory, as in a stored last error."""
        growths, quiet, needed = [] if first.shrank else [first], 0, self._worker_count() + 2
        for _ in range(_MOST_REPEATS):
            if len(growths) == needed or quiet == _QUIET_REPEATS:
                break
            if not self._is_sound(again := self._round(job)):
                # It may have filled the card.
                return _recurring(self._extra(growths[0])) if growths else None
            quiet = 0 if again.shrank or not self._extra(again).is_empty else quiet + 1
            growths = [] if again.shrank else growths + ([again] if not quiet else [])
        if not growths:
            return None
        extra = self._extra(growths[0])
        recurs = len(growths) == needed
        if not recurs and not (extra.bytes and self._holds_a_requests_memory()):
            self._note_lasting(job, extra)
            return None
        if not recurs or not extra.by_place.keys() & self._leaking_sites:
            self._server.pause(_LATE_SECONDS)
            self._held = self._measure(self._server.session.read_capture())
            level = growths[0].held if recurs else growths[0].held.beyond(extra)
            if self._held.beyond(level).is_empty:
                return None
        self._leaking_sites |= extra.by_place.keys()
        if recurs:
            return _recurring(extra)
        return f"the server still holds {extra.amount} of the failed request's{extra.where}", extra

    def _host_leak(self, job: Job, first: _Round) -> str | None:
        def fail_again() -> int | None:
            return again.host_growth if self._is_sound(again := self._round(job)) else None

        growth = recurring_growth(first.host_growth, min(self._clean_host_growths), fail_again)
        return f"the server's host memory grows by {size(growth)} each time" if growth else None

    def _kept_by(self, leaked: Holdings) -> str:
        """A clause to end a message with."""
        sites = {site for site, _ in leaked.by_place}
        stacks = {one for one in self._request_stacks if self._stacks.site(one).name in sites}
        for process in self._capture.processes:
            origins = {
                number
                for (owner, number), origin in self._capture.origins.items()
                if owner == process and origin.stack in stacks
            }
            if keeper := keeper_of(self._capture, process, origins, across_errors=True):
                return f"; it is kept by {keeper.phrase}"
        return ""

    def _late_death(self) -> str | None:
        self._server.pause(_LATE_SECONDS)
        self._server.settle()
        status = self._server.session.status()
        return self._death(status["crashes"], status["crash_signal"])

    def _verdict(self, job: Job, done: _Round, is_last: bool) -> tuple[Verdict, Holdings]:
        """With what each such failure leaks. A repeat that breaks the server counts too."""
        verdict, leak = self._judge.verdict(done.seen), None
        if self._is_sound(self._last) and (done.shrank or not self._extra(done).is_empty):
            leak = self._leak(job, done)
        leak_text = leak and leak[0] + self._kept_by(leak[1])
        if not leak and self._is_sound(self._last):
            leak_text = self._host_leak(job, done)
        probe = self._last.probe
        problems = {
            "crash": self._last.death or (is_last and self._late_death()),
            "hang": probe.ending.timed_out and verdict.outcome != "hang" and f"the probe {probe}",
            "leak": leak_text,
        }
        found = [self._judge.named(outcome, text) for outcome, text in problems.items() if text]
        return max([*found, verdict], key=lambda one: one.failed), leak[1] if leak else NOTHING

    def _trial(self, job: Job, is_last: bool) -> Trial:
        if not self._last.probe.passed:
            self._start()
        elif self._last.death:
            self._warm_up()  # the worker that took its place
        done = self._round(job)
        # A busy machine, a clock or a race between requests must not decide a trial.
        first = self._judge.verdict(done.seen)
        has_findings = done.seen.findings(Explainer(done.seen.capture, self._settings.plan))
        is_doubtful = first.outcome in _DOUBTFUL and self._is_sound(done) and not has_findings
        if first.outcome == "unexercised":
            job = self._planner.redirected(job, done.seen.status["rules"][-1]["matched"])
        if is_doubtful and not self._clean_round().death:
            done = self._round(job)
        verdict, leak = self._verdict(job, done, is_last)
        if first.failed and not verdict.failed:
            self._warnings[
                f"call {job.ordinal}, failed {job.mode}, first came to '{first.outcome}' "
                f"({first.message}), and to '{verdict.outcome}' when it was run again"
            ] = None
        row = trial_row(job, done.seen, verdict, self._judge, self._mentioned)
        row["leaked_bytes"] = leak.bytes
        if not (probe := self._last.probe).passed:
            row["findings"].append({"kind": "failed-probe", "message": f"the probe {probe}"})
            row["failed"] = True
        return row

    def _run_trials(self, jobs: list[Job]) -> tuple[list[Trial], list[str]]:
        """A server that stops working, once trials have been run, must not cost their results."""
        trials: list[Trial] = []
        with Progress(len(jobs), 0, "trial", sys.stderr) as progress:
            for job in jobs:
                try:
                    trials.append(self._trial(job, job == jobs[-1]))
                except UnexercisedError as error:
                    return trials, [f"at call {job.ordinal}, {error}"]
                progress.advance(f"{sum(trial['failed'] for trial in trials)} failed")
        return trials, []

    def _note_creep(self) -> None:
        """No one failure recurs, but more of them add to a line than set-up would explain."""
        for (site, _), count in self._lasting_growth.items():
            if count > self._worker_count() + 1 and "leak" in self._settings.fail_on:
                message = f"the server grew from trial to trial: {count} each left more from {site}"
                self._findings.append({"kind": "leak", "message": message})

    def run(self) -> SweepRecord:
        settings = self._settings
        rounds = self._start()
        clean, *_ = cleans = [one.seen for one in rounds]
        self._planner = planner = Planner(settings, cleans, self._stacks)
        planned = planner.plan()
        clean_coverage = coverage.measure(clean.capture, self._stacks, planner.is_behind_tensors)
        trials, obstacles = self._run_trials(shard_of(planned, settings))
        self._note_creep()
        self._lives.close()
        swept = points_of(settings.point)
        serving = self._serving
        return SweepRecord(
            clean=clean,
            clean_coverage=[row for row in clean_coverage if row["point"] in swept],
            clean_leaked_bytes=rounds[0].held.bytes,
            calls=planner.call_count,
            planned=planned,
            deterministic=planner.deterministic,
            deadline_seconds=self._judge.deadline,
            trials=trials,
            stacks=self._stacks.describe(self._mentioned, in_full=True),
            coverage=merge_coverage(row for row in self._coverage if row["point"] in swept),
            figures=sum_figures(self._figures),
            warnings=list(self._warnings),
            obstacles=tuple(obstacles),
            server={
                "ready": serving.ready,
                "workload": serving.workload,
                "probe": serving.probe,
                "ready_timeout": serving.ready_timeout,
                "starts": self._starts,
            },
            findings=tuple(self._findings),
        )


def sweep_server(settings: SweepSettings) -> SweepRecord:
    process_tree.adopt_orphans()
    process_tree.exit_on_termination()
    with contextlib.ExitStack() as lives:
        return _Sweep(settings, lives).run()
