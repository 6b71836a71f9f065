"""Runs a sweep: its clean runs, its planned trials, and then those of the failure paths."""

import os
import sys
import time

from vramlab.analysis import coverage
from vramlab.analysis.holdings import measure
from vramlab.base.progress import Progress, duration
from vramlab.base.text import plural, size
from vramlab.capture.stacks import resolver
from vramlab.machine.context_cost import free_bytes_of_fullest_card
from vramlab.results.common import new_header
from vramlab.results.coverage import merge_coverage
from vramlab.results.simulator import sum_figures
from vramlab.results.sweep import SweepResult
from vramlab.trials.copies import UnsafeError
from vramlab.trials.observation import Observation
from vramlab.trials.workers import Workers
from vramlab.workflows.sweep.entries import Entries, key_of
from vramlab.workflows.sweep.faults import parse_chain
from vramlab.workflows.sweep.journal import Entry, Journal
from vramlab.workflows.sweep.judge import Judge
from vramlab.workflows.sweep.planning import MOST_FAULTS, Planner, shard_of
from vramlab.workflows.sweep.result import SweepRecord, build_result
from vramlab.workflows.sweep.rounds import Rounds
from vramlab.workflows.sweep.runner import runner
from vramlab.workflows.sweep.settings import Job, SweepSettings, Target
from vramlab.workflows.sweep.warm import seconds_after_stops

# What a process takes from a card unseen: its context, and the code that it loads.
_UNSEEN_BYTES = 2 << 30
_QUICK_SECONDS = 0.1  # for all of a sweep's cold starts; copies would save nothing worth a doubt
_SESSION_SECONDS = 0.004  # that a cold trial costs beyond its process
_FEWEST_COPIES = 3
_COPIES_ON_A_GPU = 4
_ANNOUNCED_SECONDS = 2


def _next_jobs(entries: list[Entry], tried: set[tuple[str, str, int]]) -> list[Job]:
    """One for each site that these trials were the first to reach, and for each further retry."""
    jobs = []
    for entry in entries:
        for name, site, point in entry["further"]:
            *earlier, fault = faults = parse_chain(name)
            key = site, point, sum(one.at == fault.at for one in earlier)
            if key not in tried:
                tried.add(key)
                target = Target(site, point, "", 0, ())
                jobs.append(Job(entry["trial"]["ordinal"], "once", 0, faults, target))
    return jobs


def _is_another_recovery(entry: Entry) -> bool:
    """From one more attempt at the same stack, which shows nothing new."""
    *_, before, last = parse_chain(entry["job"].rpartition(" ")[0])
    trial = entry["trial"]
    return before.at == last.at and trial["outcome"] == "recovered" and not trial["failed"]


class _Sweep:
    """One attempt: a warm one may raise UnsafeError, and a cold one then follows."""

    def __init__(self, judge: Judge, rounds: Rounds, is_warm: bool) -> None:
        self._judge, self._rounds, self._settings = judge, rounds, judge.settings
        self._is_warm = is_warm
        self._stacks = resolver(judge.settings.plan.own_code)
        self._clean = rounds.cleans[0]
        self._planner = rounds.planner = Planner(self._settings, rounds.cleans, self._stacks)
        self._files = frozenset.intersection(*(one.files for one in rounds.cleans))
        rounds.entries = Entries(judge, self._planner, self._files)
        self._planned = self._planner.plan()
        self.jobs = shard_of(self._planned, self._settings)
        self._untested: list[str] = []
        self._planned_count = 0

    def gains_by_copies(self, jobs: list[Job]) -> bool:
        if self._settings.fork:
            return bool(jobs)
        each = self._clean.ending.seconds + _SESSION_SECONDS
        cold_seconds = len(jobs) * each / self._rounds.at_once
        return len(jobs) >= _FEWEST_COPIES and cold_seconds > _QUICK_SECONDS

    def _announce(self, jobs: list[Job], is_warm: bool) -> None:
        clean, at_once = self._clean, min(self._rounds.at_once, len(jobs)) or 1
        seconds = len(jobs) * clean.ending.seconds / at_once
        if seconds >= _ANNOUNCED_SECONDS:
            if is_warm:
                simulated = self._settings.plan.backend.simulated
                at_once = min(self._rounds.copies_at_once, len(jobs))
                seconds = (
                    clean.ending.seconds + seconds_after_stops(clean, jobs, simulated) / at_once
                )
            text = f"{plural(len(jobs), 'trial')} should take about {duration(seconds)}"
            print(f"vramlab: {text}", file=sys.stderr, flush=True)

    def _run_trials(self, jobs: list[Job], journal: Journal) -> list[Entry]:
        """In the jobs' order, with those that the journal has already."""
        done = {entry["job"]: entry for entry in journal.entries}
        keys = list(map(key_of, jobs))
        left = [job for job, key in zip(jobs, keys, strict=True) if key not in done]
        left.sort(key=lambda job: job.ordinal)
        failed = sum(entry["trial"]["failed"] for entry in journal.entries)
        # A fault that was redirected to a line cannot be counted from a stop.
        is_warm = (
            self._is_warm
            and self.gains_by_copies(left)
            and all(job.faults[0].has_address for job in left)
        )
        if not self._planned_count:
            self._announce(left, is_warm)
        self._planned_count += len(jobs)
        with Progress(len(jobs), len(jobs) - len(left), "trial", sys.stderr) as progress:

            def record(entry: Entry) -> None:
                nonlocal failed
                done[entry["job"]] = entry
                journal.add(entry)
                failed += entry["trial"]["failed"]
                progress.advance(f"{failed} failed")

            (self._rounds.run_warm if is_warm else self._rounds.run_cold)(left, record)
        return [done[key] for key in keys]

    def _run_all(self, journal: Journal) -> list[Entry]:
        """The planned trials, and then those of the failure paths that they lead to."""
        resumed = list(journal.entries)
        entries = latest = self._run_trials(self.jobs, journal)
        tried: set[tuple[str, str, int]] = set()
        while further := _next_jobs(latest, tried):
            if len(further[0].faults) > MOST_FAULTS:
                self._untested += [
                    f"{job.target.site} is reached only after {MOST_FAULTS} faults"
                    for job in further
                ]
                break
            latest = self._run_trials(further, journal)
            if ":" in self._settings.point:  # its keys may leave these calls out
                latest = [entry for entry in latest if entry["trial"]["outcome"] != "unexercised"]
            entries = entries + [entry for entry in latest if not _is_another_recovery(entry)]
        # The interrupted sweep may have chosen other calls, and what it found must not be lost.
        known = {entry["job"] for entry in entries}
        return entries + [e for e in resumed if e["job"] not in known and e["trial"]["failed"]]

    def _run_journalled(self, journal: Journal) -> list[Entry]:
        try:
            entries = self._run_all(journal)
        except (KeyboardInterrupt, SystemExit):
            cure = "; the same command with --resume goes on from there" if journal.is_kept else ""
            count = f"{len(journal.entries)} of {plural(self._planned_count, 'trial')}"
            failed = sum(entry["trial"]["failed"] for entry in journal.entries)
            print(f"vramlab: interrupted after {count}, {failed} failed{cure}", file=sys.stderr)
            raise
        except UnsafeError:
            journal.drop_copies()
            raise
        journal.discard()
        return entries

    def run(self) -> SweepRecord:
        settings, clean, planner = self._settings, self._clean, self._planner
        clean_coverage = coverage.measure(clean.capture, self._stacks, planner.is_behind_tensors)
        journal = Journal(settings, self._files, self._is_warm)
        resumed = len(journal.entries)
        entries = self._run_journalled(journal)
        warnings = [*self._rounds.warnings, *clean.capture.noted("warning")]
        if journal.why_not_resumed:
            warnings.insert(0, f"--resume: {journal.why_not_resumed}, so the sweep began afresh")
        kept = self._judge.kept_when_clean if "leak" in settings.fail_on else None
        return SweepRecord(
            clean=clean,
            clean_coverage=clean_coverage,
            clean_leaked_bytes=measure(clean.capture, self._stacks).bytes,
            calls=planner.call_count,
            planned=self._planned,
            deterministic=planner.deterministic,
            deadline_seconds=self._judge.deadline,
            trials=[entry["trial"] for entry in entries],
            stacks={
                key: frames for entry in journal.entries for key, frames in entry["stacks"].items()
            },
            coverage=merge_coverage(
                [*clean_coverage, *(row for entry in entries for row in entry["coverage"])]
            ),
            figures=sum_figures(entry["figures"] for entry in entries),
            warnings=warnings,
            untested=tuple(self._untested),
            resumed_trials=resumed,
            forked=any(entry.get("is_warm") for entry in entries),
            findings=({"kind": "leak", "message": f"with no fault, {kept}"},) if kept else (),
        )


def _share_the_card(rounds: Rounds, settings: SweepSettings, clean: Observation) -> None:
    """A copy spends most of its time starting CUDA, so by default a few overlap, as long as they
    leave half of the card's free memory to others."""
    each = clean.peak_bytes + _UNSEEN_BYTES * clean.status["processes"]
    room = max(free_bytes_of_fullest_card() // max(each, 1), 1)
    if not settings.jobs:
        rounds.copies_at_once = min(rounds.copies_at_once, room // 2) or 1
    elif room < settings.jobs:
        rounds.at_once = rounds.copies_at_once = room
        warning = f"trials ran {room} at a time, since each may need {size(each)} of the card"
        rounds.warnings[warning] = None


def _sweep_with(judge: Judge, rounds: Rounds) -> SweepRecord:
    """A warm sweep has one cold clean run, and its originals stand for the second."""
    settings, why_cold = judge.settings, ""
    clean = rounds.run_clean()
    if not settings.plan.backend.simulated and rounds.copies_at_once > 1:
        _share_the_card(rounds, settings, clean)
    if not settings.cold and not settings.only:
        warm = _Sweep(judge, rounds, is_warm=True)
        try:
            if warm.gains_by_copies(warm.jobs):
                if not clean.is_one_process:
                    raise UnsafeError("it has more than one process")
                return warm.run()
        except UnsafeError as reason:
            why_cold = str(reason)
            rounds.wait_for_workers()
    if len(rounds.cleans) == 1:
        rounds.run_clean()
    record = _Sweep(judge, rounds, is_warm=False).run()
    if why_cold and settings.fork:
        warning = f"--fork is not safe here, so trials were started afresh: {why_cold}"
        return record._replace(warnings=[warning, *record.warnings])
    return record._replace(why_cold=why_cold)


def _sweep_program(settings: SweepSettings) -> SweepRecord:
    simulated = settings.plan.backend.simulated
    cores = len(os.sched_getaffinity(0))
    at_once = settings.jobs or (cores if simulated else 1)
    copies = (
        at_once if settings.jobs or simulated or settings.cold else min(cores, _COPIES_ON_A_GPU)
    )
    usual: set[bytes] = set()  # a worker that starts after the clean runs inherits theirs
    with Workers(copies, lambda: runner(settings, usual)) as workers:
        judge = Judge(settings)
        return _sweep_with(judge, Rounds(judge, workers, usual, at_once, copies))


def sweep(settings: SweepSettings) -> SweepResult:
    started, header = time.monotonic(), new_header(settings.plan.backend)
    if settings.serving:
        from vramlab.workflows.sweep.server_sweep import sweep_server

        return build_result(settings, sweep_server(settings), header, started)
    return build_result(settings, _sweep_program(settings), header, started)
