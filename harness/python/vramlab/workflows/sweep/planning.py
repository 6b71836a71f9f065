"""Which trials a sweep makes: from the calls of its clean runs, and then of its failure paths."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from vramlab.base.text import plural
from vramlab.capture.reader import Capture, Event, Origin, RawStack
from vramlab.capture.stacks import Resolver
from vramlab.errors import UnexercisedError
from vramlab.machine.native import points_of
from vramlab.trials.observation import Observation
from vramlab.workflows.sweep import sampling
from vramlab.workflows.sweep.faults import Fault, address_of
from vramlab.workflows.sweep.settings import Job, SweepSettings, Target

MOST_FAULTS = 8  # in one trial

_PLAIN_CALLERS = re.compile(r"/(libcudart\.|libvramlab|libffi|_ctypes\.)[^/]*$")


class _Call(NamedTuple):
    fault: Fault
    event: Event
    stack: RawStack


def _successes(capture: Capture) -> Counter[RawStack]:
    counts = Counter[RawStack]()
    for origin in capture.origins.values():
        counts[origin.stack] += origin.succeeded
    return counts


class Planner:
    def __init__(self, settings: SweepSettings, cleans: list[Observation], stacks: Resolver):
        self._settings, self._stacks = settings, stacks
        self._points = points_of(settings.point)
        self._has_tensors = any(clean.capture.tensors for clean in cleans)
        self._tells_lines_apart = not any(one.capture.noted("unknown_python") for one in cleans)
        for clean in cleans:
            stacks.prefetch(origin.stack for origin in clean.capture.origins.values())
        self._is_threaded = any(
            len({(call.process, call.thread) for call in clean.calls}) > 1 for clean in cleans
        )
        # A server's workers may have been started from different lines, and so differ in stacks.
        self._counts_calls = (
            bool(settings.serving) and not self._is_threaded and self._agree(cleans)
        )
        runs = [list(self._calls_of(clean)) for clean in cleans]
        self._first_run = runs[0]
        self._times_seen = Counter(call.fault for run in runs for call in run)
        self._run_count = len(runs)
        self._calls = list({call.fault: call for run in runs[::-1] for call in run}.values())
        self._calls.sort(key=lambda call: call.event.match)
        orders = [[(call.fault, call.event.bytes) for call in run] for run in runs]
        self.deterministic = all(order == orders[0] for order in orders)
        self._known_sites = {
            (stacks.site(origin.stack).name, origin.point)
            for clean in cleans
            for origin in clean.capture.origins.values()
        }
        self._clean_counts = _successes(cleans[0].capture)

    @property
    def call_count(self) -> int:
        return len(self._calls)

    def _agree(self, cleans: list[Observation]) -> bool:
        sites = [
            [
                self._stacks.site(run.capture.stack_of(call.process, call.origin))
                for call in run.calls
            ]
            for run in cleans
        ]
        return all(one == sites[0] for one in sites)

    def _retry_depth(self, stack: RawStack) -> int:
        """Where the program's own frames start, if code that might retry lies beneath them."""
        depth = self._stacks.own_depth(stack)
        if depth is None:  # all of it is installed; an exception will tell when to stop
            return len(stack) - 1 if self._has_tensors and stack else 0
        return 0 if all(_PLAIN_CALLERS.search(frame[0]) for frame in stack[:depth]) else depth

    def _calls_of(self, clean: Observation) -> Iterator[_Call]:
        capture, counts = clean.capture, Counter[Fault]()
        ranks = {note.process: note.text for note in capture.notes if note.kind == "rank"}
        has_ranks = len(set(ranks.values())) > 1 and not self._settings.filters_by("process")
        places: dict[tuple[int, int], Fault] = {}
        for event in clean.calls:
            stack, key = (
                capture.stack_of(event.process, event.origin),
                (event.process, event.origin),
            )
            if key not in places:
                rank = ranks.get(event.process, "") if has_ranks else ""
                rank = rank if rank.isdecimal() else ""
                places[key] = Fault(address_of(stack), 0, self._retry_depth(stack), rank)
            counts[places[key]] += 1
            fault = places[key]._replace(nth=counts[places[key]])
            if self._counts_calls:
                fault = Fault("", event.match, fault.within)
            yield _Call(fault, event, stack)

    def _is_steady(self, call: _Call) -> bool:
        return self._times_seen[call.fault] == self._run_count

    def _chosen(self) -> list[_Call]:
        """A call that only some runs make is left out if others of its place can stand for it."""
        by_place: dict[object, list[_Call]] = {}
        places: dict[tuple[str, str], object] = {}
        for call in self._calls:
            key = address_of(call.stack) if self._counts_calls else call.fault.at, call.fault.rank
            if key not in places:
                site, context = self._stacks.site, self._stacks.context
                per_site = self._settings.per_site
                places[key] = site(call.stack).name if per_site else (context(call.stack), key[1])
            by_place.setdefault((places[key], call.event.point), []).append(call)
        groups = [list(filter(self._is_steady, group)) or group[:1] for group in by_place.values()]
        each = 1 if self._settings.per_site else sampling.share(map(len, groups), self._has_tensors)
        chosen = []
        for group in groups:
            if self._settings.every_call or not self._tells_lines_apart or not group[0].stack:
                chosen += group
            else:
                kinds = [(call.fault.at, call.event.bytes) for call in group]
                chosen += [group[index] for index in sampling.choose(kinds, each)]
        return chosen

    def _jobs(self, call: _Call) -> list[Job]:
        event, site = call.event, self._stacks.site(call.stack).name
        target = Target(site, event.point, event.call, event.bytes, call.stack)
        is_fixed = self.deterministic and not self._is_threaded
        return [
            Job(event.match, mode, 0, (call.fault,), target, is_fixed)
            for mode in self._settings.modes
        ]

    def _one_trial(self, ordinal: int, faults: tuple[Fault, ...]) -> list[Job]:
        if faults:
            unknown = Target("an unknown site", self._settings.point, "", 0, ())
            return [Job(ordinal, mode, 0, faults, unknown) for mode in self._settings.modes]
        if ordinal > len(self._first_run):
            made = plural(len(self._first_run), "such call")
            raise UnexercisedError(f"--trial {ordinal}: the program makes only {made}")
        return self._jobs(self._first_run[ordinal - 1])

    def plan(self) -> list[Job]:
        """In an order that does not depend on the threads' own, so that shards agree on it."""
        if self._settings.only:
            return self._one_trial(*self._settings.only)
        calls = self._chosen()
        if self._is_threaded or not self.deterministic:
            calls.sort(key=lambda call: call.fault)
        else:
            calls.sort(key=lambda call: call.event.match)
        return [job for call in calls for job in self._jobs(call)]

    def redirected(self, job: Job, matched: int) -> Job:
        """For a fault that never fired. Where threads share out the work, another call may have
        taken its place: an earlier one from its stack, or one from its line."""
        *earlier, fault = job.faults
        site = self._stacks.site(job.target.stack) if job.target.stack else None
        if job.is_fixed or not site:
            return job
        if matched:
            fault = fault._replace(nth=1)
        elif self._is_threaded and site.line and not self._settings.filters_by("stack"):
            name = re.sub(r"[^\w.+-]", "?", Path(site.file).name)
            through = [
                call.fault
                for call in self._calls
                if self._stacks.site(call.stack).name == site.name
            ]
            nth = through.index(fault) + 1 if fault in through else 1
            fault = Fault(f"{name}:{site.line}", nth, fault.within)
        return job._replace(faults=(*earlier, fault))

    def is_swept(self, origin: Origin) -> bool:
        return origin.point in self._points and not self.is_behind_tensors(origin)

    def is_behind_tensors(self, origin: Origin) -> bool:
        """Whether its calls are a cache's, which the failing of tensors stands for."""
        return origin.for_cache and "tensor" in self._points

    def is_known(self, site: str, point: str) -> bool:
        return (site, point) in self._known_sites

    def further_faults(self, capture: Capture) -> Iterator[tuple[Fault, Target]]:
        """For the sites that a trial reached and no clean run did, such as a fallback's."""
        for origin in capture.origins.values():
            if origin.succeeded and not origin.failed and self.is_swept(origin):
                site, stack = self._stacks.site(origin.stack).name, origin.stack
                if not self.is_known(site, origin.point):
                    fault = Fault(address_of(stack), 1, self._retry_depth(stack))
                    yield fault, Target(site, origin.point, "", 0, ())

    def next_retry(self, fault: Fault, capture: Capture) -> Iterator[tuple[Fault, Target]]:
        """A library that tries again from the very same stack may have kept the fault from the
        program. No stack tells that from the program's own retry, so the next attempt fails too."""
        if not fault.within or capture.tensors:
            return
        counts = _successes(capture)
        for origin in capture.origins.values():
            stack = origin.stack
            is_made_up = origin.failed and counts[stack] >= max(self._clean_counts[stack], 1)
            if is_made_up and address_of(stack) == fault.at:
                site = self._stacks.site(stack).name
                yield fault._replace(nth=fault.nth + 1), Target(site, origin.point, "", 0, ())
                return


def shard_of(jobs: list[Job], settings: SweepSettings) -> list[Job]:
    """In the program's order, which a warm sweep needs."""
    index, count = settings.shard or (1, 1)
    return sorted(jobs[index - 1 :: count], key=lambda job: job.ordinal)


def plan_digest(jobs: Iterable[Job]) -> str:
    """Equal for shards that together fail every site."""
    sites = [(Path(job.target.site).name, job.target.point, job.mode) for job in jobs]
    return hashlib.sha256(ascii(sites).encode()).hexdigest()[:16]
