"""Causes outside the allocator: forks, contexts, NVML, graph captures and pinned memory."""

from collections import Counter
from collections.abc import Iterator

from vramlab.analysis.causes.evidence import Evidence
from vramlab.base.text import plural, size
from vramlab.capture.accounts import HOST, Fact, facts
from vramlab.results.run_causes import Cause, Context, Stall

_IDLE_BYTES, _IDLE_SHARE = 16 << 20, 1 / 100  # a context that holds no more does no work
_PINNED_WASTE_BYTES, _PINNED_WASTE_SHARE = 64 << 20, 1 / 4


def contexts(evidence: Evidence) -> list[Context]:
    return [
        {"process": one.process, "device": one.card, **evidence.place(one.process, one.origin)}
        for one in facts(evidence.capture, "context")
    ]


def stalls(evidence: Evidence) -> list[Stall]:
    processes = evidence.capture.processes
    return [
        {"process": process, "pid": processes[process].pid, **evidence.place(process, origin)}
        for process, origin in sorted(evidence.capture.stalls.items())
    ]


def joined_by_stalling(evidence: Evidence) -> int:
    """How many processes have records only because they were asked where they were."""
    capture = evidence.capture
    started = {one.process for one in facts(capture, "start")}
    origins = Counter(process for process, _ in capture.origins)
    return sum(process not in started and origins[process] == 1 for process in capture.stalls)


def _forks(evidence: Evidence, has_failed: bool) -> Iterator[Cause]:
    starts = facts(evidence.capture, "start")
    found = [one for one in starts if one.child_wanted_cuda or (one.child_failed and has_failed)]
    for start in found[:1]:
        message = f"CUDA was started{evidence.at(start.process, start.origin)} before a fork"
        if start.child_wanted_cuda:
            message += ", so the forked child could not use it"
        else:
            message += ", and a forked child, which cannot use CUDA, then failed"
        cure = "fork before that line, or start the child with `spawn`"
        yield evidence.cause("fork", start.process, start.origin, message, cure)


def _calls_in_captures(evidence: Evidence, has_failed: bool) -> Iterator[Cause]:
    """The first breaks the capture, and the rest follow from it."""
    for call in facts(evidence.capture, "in-capture")[:1]:
        is_free = "Free" in call.call
        what = f"a free ({call.call})" if is_free else call.call
        what += evidence.at(call.process, call.origin)
        message = f"{what} came during a graph capture, which forbids it"
        origin = evidence.capture.origins.get((call.process, call.origin))
        cure = "move it out of the capture"
        if is_free and origin and origin.for_cache:
            cure = "the cache was making room; give it more, or unset max_split_size_mb"
        if is_free or has_failed:
            yield evidence.cause("in-capture", call.process, call.origin, message, cure)


def _live_peak(evidence: Evidence, context: Fact) -> int:
    balance = evidence.balances.get((context.process, context.device))
    return balance.peak.live if balance else 0


def _wrong_cards(evidence: Evidence) -> Iterator[Cause]:
    """A monitor asks about every card, and so about the process's own too."""
    asked, made = facts(evidence.capture, "nvml"), facts(evidence.capture, "context")
    for process in dict.fromkeys(one.process for one in asked):
        questions = [one for one in asked if one.process == process]
        used = [one for one in made if one.process == process and _live_peak(evidence, one)]
        if used and {one.uuid for one in questions}.isdisjoint(one.uuid for one in used):
            message = (
                f"{evidence.who(process)} asked NVML{evidence.at(process, questions[0].origin)} "
                f"about a card that it does not use, and never about its cuda:{used[0].device}"
            )
            cure = "NVML's indices ignore CUDA_VISIBLE_DEVICES; ask for the card by its UUID"
            yield evidence.cause("nvml", process, questions[0].origin, message, cure)
            return


def _idle_contexts(evidence: Evidence) -> Iterator[Cause]:
    made = facts(evidence.capture, "context")
    busiest = max((_live_peak(evidence, one) for one in made), default=0)
    most = min(_IDLE_BYTES, busiest * _IDLE_SHARE) if busiest > _IDLE_BYTES else 0
    idle = [one for one in made if _live_peak(evidence, one) < most]
    for first in idle[:1]:
        alike = {one.process for one in idle if one.card == first.card}
        who = evidence.who(first.process)
        who += f" and {plural(len(alike) - 1, 'other process')}" if len(alike) > 1 else ""
        cost = evidence.balances[first.process, first.device].context_bytes
        message = (
            f"{who} made a context{f' of {size(cost)}' if cost else ''} on device {first.card}"
            f"{evidence.at(first.process, first.origin)}, and held only "
            f"{size(_live_peak(evidence, first))} there"
        )
        cure = "each context takes hundreds of MiB; select the device before the first use of CUDA"
        yield evidence.cause(
            "context", first.process, first.origin, message, cure, cost * len(alike) or None
        )


def _pinned_waste(evidence: Evidence) -> Iterator[Cause]:
    hosts = [one for one in evidence.balances.values() if one.device == HOST and one.peak.live]
    for host in sorted(hosts, key=lambda one: one.peak.live - one.most_reserved)[:1]:
        waste = host.most_reserved - host.peak.live
        if waste < max(_PINNED_WASTE_BYTES, host.most_reserved * _PINNED_WASTE_SHARE):
            return
        rows = [one for one in evidence.accounts if (one.process, one.device) == host[:2]]
        origin = max(rows, key=lambda one: one.at_peak(host)[1]).origin
        message = (
            f"pinned tensors of {size(host.peak.live)}, made{evidence.at(host.process, origin)}, "
            f"took {size(host.most_reserved)}, since PyTorch rounds each up to a power of two and "
            "keeps the blocks that are freed"
        )
        cure = "pin one buffer and slice it, or use cudaHostRegister"
        yield evidence.cause("pinned", host.process, origin, message, cure, waste)


def causes(evidence: Evidence, has_failed: bool) -> list[Cause]:
    """Those that would end a program by themselves, and so come before a lack of memory."""
    return [
        *_forks(evidence, has_failed),
        *_calls_in_captures(evidence, has_failed),
        *_wrong_cards(evidence),
    ]


def wastes(evidence: Evidence) -> list[Cause]:
    return [*_idle_contexts(evidence), *_pinned_waste(evidence)]
