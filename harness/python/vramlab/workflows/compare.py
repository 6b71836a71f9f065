"""`vramlab compare`: whether a change made a program, or any of its tests, take more memory."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from vramlab import errors
from vramlab.analysis.changes import Measure, compared
from vramlab.base.text import plural, shell_command, size
from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.machine.backend import Backend
from vramlab.results.common import new_header
from vramlab.results.compare import (
    Compared,
    CompareResult,
    PeakOfTest,
    PytestResult,
    describe_change,
)
from vramlab.results.kinds import command_of
from vramlab.results.peaks import ROLES, Peak
from vramlab.results.run import RunResult
from vramlab.results.simulator import sum_figures

Measured = RunResult | PytestResult
DEFAULT_TOLERANCE = "2%"

_SAME_CARD = 0.01  # drivers keep different amounts for themselves
_MOST_NAMED = 3


class Tolerance(NamedTuple):
    text: str
    percent: float = 0
    bytes: int = 0

    @classmethod
    def parse(cls, text: str) -> "Tolerance":
        if share := re.fullmatch(r"\s*([0-9]{1,4}(\.[0-9]{1,6})?)\s*%\s*", text):
            return cls(f"{share[1]}%", percent=float(share[1]))
        if text.strip() == "0":
            return cls("0%")
        # A bare 5 is more likely to mean 5% than 5 bytes.
        if not re.search("[A-Za-z]|[0-9]{4}", text) or not (amount := native.plain_size(text)):
            raise VramlabError(f"the tolerance '{text[:40]}' must be a share or a size: 2%, or 64M")
        return cls(size(amount), bytes=amount)

    def of(self, base: int) -> int:
        return self.bytes or int(base * self.percent / 100)


class Side(NamedTuple):
    file: str
    result: Measured


def _card(result: Measured) -> tuple[str, int]:
    """A run on a GPU knows its card only by size."""
    if result["kind"] == "pytest":
        return result["card_name"], result["card_bytes"]
    name = result["card"]["name"] if "card" in result else ""
    return name, max((device["total_bytes"] for device in result["devices"]), default=0)


def _limits(result: Measured) -> set[int | None]:
    return {one["limit_bytes"] for one in result["devices"]} if result["kind"] == "run" else set()


def refuse_unlike(base: Side, new: Side) -> None:
    """Libraries choose their workspaces by the card and by the room on it."""

    def refuse(what: str, first: str, second: str, cure: str) -> None:
        raise VramlabError(
            f"{base.file} and {new.file} are of different {what} ({first}, and {second}), so their "
            f"peaks cannot be compared; {cure}"
        )

    results = base.result, new.result
    if base.result["kind"] != new.result["kind"]:
        refuse(
            "kinds", base.result["kind"], new.result["kind"], "give two runs, or two of pytest's"
        )
    if base.result["backend"] != new.result["backend"]:
        backends = (str(Backend(str(one["backend"]))) for one in results)
        refuse("back ends", next(backends), next(backends), "run both with one --backend")
    (name, total), (new_name, new_total) = map(_card, results)
    differs = (name and new_name and name != new_name) or abs(
        total - new_total
    ) > total * _SAME_CARD
    if total and new_total and differs:
        cards = f"{name} {size(total)}".strip(), f"{new_name} {size(new_total)}".strip()
        refuse("cards", *cards, "run both on one kind of GPU, or with one --card")
    limits = list(map(_limits, results))
    if all(limits) and limits[0] != limits[1]:
        texts = [" ".join(sorted(size(n) if n else "none" for n in one)) for one in limits]
        refuse("limits", texts[0], texts[1], "run both with one --limit")


def _distrust(side: Side) -> Iterator[str]:
    """Why its peak may be too high or too low."""
    file, result = side
    yield from (f"{file} proves nothing: {text}" for text in result["obstacles"])
    if result["kind"] == "pytest":
        return
    peaks = result.get("peaks", [])
    if not result["peak_bytes"]:
        yield f"the run of {file} took no device memory"
    elif not peaks:
        yield (
            f"{file} has no allocated peak: an older vramlab wrote it, or the run had --no-stacks; "
            "run that commit again with this vramlab"
        )
    if cache := next((peak["cache"] for peak in peaks if peak["cache"]), None):
        cure = (
            "set XLA_PYTHON_CLIENT_ALLOCATOR=platform" if cache == "XLA" else "follow its tensors"
        )
        yield f"in {file}, the cache of {cache} hides what was allocated; {cure}, and run again"


def _shortfall(side: Side) -> Iterator[str]:
    """Why its peak may be too low."""
    file, result = side
    if result["kind"] == "pytest":
        if failed := [test["name"] for test in result["tests"] if not test["passed"]]:
            yield f"in {file}, {_some(failed, 'test')} failed, so not all peaks are known"
    elif result["timed_out"] or result["program_exit_code"]:
        how = "timed out" if result["timed_out"] else f"exited with {result['program_exit_code']}"
        yield f"the run of {file} {how}, so it may not have reached its peak"
    elif result.get("out_of_memory_errors"):
        yield (
            f"the run of {file} ran out of memory and went on, so its peak is set by the room that "
            "it had; give it more"
        )


def _some(names: list[str], noun: str) -> str:
    more = ", and others" if len(names) > _MOST_NAMED else ""
    return f"{plural(len(names), noun)} ({', '.join(names[:_MOST_NAMED])}{more})"


def _measure(peak: Peak | None, allocated: int) -> Measure:
    if not peak:
        return Measure(reserved=0)
    kinds = [(kind, peak["kinds"].get(kind, 0)) for kind in ROLES if peak["level"] == "tensors"]
    lines = [*peak["lines"], *peak.get("other_lines", [])]
    return Measure(allocated, lines, peak["reserved_bytes"], kinds)


def _whole_bytes(peak: Peak | None) -> int:
    return peak["allocated_bytes"] if peak else 0


def _own_bytes(result: RunResult, peak: Peak | None, is_alone: bool) -> int:
    """Its tensors, if it has any. Beside a small model, libraries' handles would hide a rise."""
    if not peak or peak["level"] != "tensors":
        return _whole_bytes(peak)
    if is_alone and "tensors" in result:
        return result["tensors"]["peak_bytes"]  # which may come before the handles are made
    return peak["allocated_bytes"] - peak["kinds"].get("outside", 0)


def _by_place(result: RunResult) -> dict[tuple[int, str], list[Peak]]:
    """Processes are numbered as they happen to start, so those of one place go by their size."""
    places: dict[tuple[int, str], list[Peak]] = defaultdict(list)
    for peak in sorted(result.get("peaks", []), key=lambda peak: -peak["allocated_bytes"]):
        places[peak["device"], peak["rank"] or ""].append(peak)
    return places


def _device_peak(result: RunResult, device: int) -> int:
    return result["devices"][device]["peak_bytes"] if device < len(result["devices"]) else 0


def _compare_runs(
    base: RunResult, new: RunResult, tolerance: Tolerance, into: CompareResult
) -> None:
    before, after = _by_place(base), _by_place(new)
    is_alone = all(len(one.get("peaks", [])) == 1 for one in (base, new))
    largest: dict[int, int] = defaultdict(int)
    for peak in base.get("peaks", []):
        largest[peak["device"]] = max(largest[peak["device"]], _own_bytes(base, peak, is_alone))
    for device, rank in sorted({*before, *after}, key=lambda key: (len(key[1]), key[1], key[0])):
        # A small helper process is held to the tolerance of the largest beside it.
        allowed = tolerance.of(largest.get(device) or max(largest.values(), default=0))
        is_fuller = _device_peak(new, device) - _device_peak(base, device) > allowed
        pairs = list(itertools.zip_longest(before[device, rank], after[device, rank]))
        for number, (old, peak) in enumerate(pairs, 1):
            name = f"{f'rank {rank}, ' if rank else ''}device {device}"
            name += f", process {number} by size" if len(pairs) > 1 else ""
            if not old and not is_fuller:  # the new process ran at another time than the others
                continue
            own = _own_bytes(base, old, is_alone), _own_bytes(new, peak, is_alone)
            part = compared(name, _measure(old, own[0]), _measure(peak, own[1]), allowed)
            whole = _measure(old, _whole_bytes(old)), _measure(peak, _whole_bytes(peak))
            more = max(allowed, tolerance.of(_whole_bytes(old)))
            total = compared(f"{name}, with what is not a tensor", *whole, more)
            has_grown_outside = total["verdict"] == "grew" != part["verdict"]
            into["parts"] += [part, total] if has_grown_outside else [part]
    ranks = [{peak["rank"] for peak in one.get("peaks", [])} - {None} for one in (base, new)]
    if ranks[0] != ranks[1] and base.get("peaks") and new.get("peaks"):
        counts = [plural(len(one), "rank") for one in ranks]
        into["obstacles"].append(f"the base had {counts[0]}, and the new run had {counts[1]}")
    if base["command"] != new["command"]:
        into["warnings"].append(f"the base ran another command: {shell_command(base['command'])}")


def compare_test(base: PeakOfTest, new: PeakOfTest, tolerance: Tolerance) -> Compared:
    old, now = (Measure(one["allocated_bytes"], one["lines"]) for one in (base, new))
    return compared(new["name"], old, now, tolerance.of(old.allocated))


def _compare_tests(
    base: PytestResult, new: PytestResult, tolerance: Tolerance, into: CompareResult
) -> None:
    known = {test["name"]: test for test in base["tests"] if test["passed"]}
    unknown = []
    for test in new["tests"]:
        if not (old := known.pop(test["name"], None)):
            unknown += [test["name"]] if test["allocated_bytes"] else []
        elif old["allocated_bytes"] or test["allocated_bytes"]:
            into["parts"].append(compare_test(old, test, tolerance))
    if unknown:
        into["warnings"].append(f"the base has no peak for {_some(unknown, 'test')}")
    if gone := [name for name, test in known.items() if test["allocated_bytes"]]:
        into["warnings"].append(f"{_some(gone, 'test')} of the base did not run")


def _verdict(result: CompareResult, is_trusted: bool, noun: str) -> tuple[int, str]:
    parts, tolerance = result["parts"], result["tolerance"]
    grown = [part for part in parts if part["verdict"] == "grew"]
    if not is_trusted or (result["obstacles"] and not grown):
        return errors.UNEXERCISED, "this comparison proves nothing"
    change = describe_change(parts[0]["base_bytes"], parts[0]["new_bytes"])
    if len(parts) == 1 and noun != "test":
        if grown:
            return (
                errors.FINDINGS,
                f"the allocated peak {change}, past the tolerance of {tolerance}",
            )
        within = f", within the tolerance of {tolerance}" if "grew" in change else ""
        return errors.OK, f"the allocated peak {change}{within}"
    if grown:
        return errors.FINDINGS, (
            f"{len(grown)} of {plural(len(parts), 'peak')} grew past the tolerance of {tolerance}"
        )
    return errors.OK, f"of {plural(len(parts), 'peak')}, none grew by more than {tolerance}"


def compare(base: Side, new: Side, tolerance: Tolerance) -> CompareResult:
    """A new run that ended early can show growth, but cannot show that there is none."""
    refuse_unlike(base, new)
    result: CompareResult = {
        "kind": "compare",
        **new_header(Backend(str(new.result["backend"]))),
        **sum_figures([new.result]),
        "seed": None,
        "base": base.file,
        "new": new.file,
        "command": command_of(new.result),
        "tolerance": tolerance.text,
        "parts": [],
        "obstacles": [*dict.fromkeys([*_distrust(base), *_distrust(new)])],
        "warnings": [],
        "exit_code": errors.UNEXERCISED,  # until the verdict
        "summary": "",
    }
    obstacles = result["obstacles"]
    if base.result["kind"] == "run" and new.result["kind"] == "run":
        has_peaks = not obstacles
        obstacles += _shortfall(base)
        if has_peaks:
            _compare_runs(base.result, new.result, tolerance, result)
    elif base.result["kind"] == "pytest" and new.result["kind"] == "pytest":
        _compare_tests(base.result, new.result, tolerance, result)
        if not result["parts"]:
            obstacles.append("the two have no test in common that takes device memory")
    is_trusted = not obstacles
    obstacles += _shortfall(new)
    if new.result["exit_code"] and not obstacles:
        obstacles.append(f"the run of {new.file} did not pass: {new.result['summary']}")
    result["parts"].sort(
        key=lambda one: (one["verdict"] != "grew", one["base_bytes"] - one["new_bytes"])
    )
    noun = "test" if new.result["kind"] == "pytest" else "peak"
    result["exit_code"], result["summary"] = _verdict(result, is_trusted, noun)
    return result
