"""Runs the command with each value that the search chooses, and gives the verdict."""

import contextlib
import os
import re
import sys
import time
from typing import NamedTuple

from vramlab import errors
from vramlab.analysis.explanations import Explainer
from vramlab.analysis.forecast import Forecast, Sample, demand_of
from vramlab.analysis.peaks import peaks
from vramlab.analysis.reads import doubts_of_failure
from vramlab.analysis.refusals import saw_out_of_memory
from vramlab.analysis.simulator import simulator_figures
from vramlab.base.text import size
from vramlab.capture.reader import Event
from vramlab.errors import UnexercisedError
from vramlab.machine.cards import find_card
from vramlab.machine.plan import Plan
from vramlab.results.common import new_header, repro_here
from vramlab.results.fit_vary import FitVaryResult, RunAbove, ValueRun
from vramlab.results.rows import StackTable
from vramlab.trials import observation
from vramlab.trials.observation import FOR_EVER, Observation
from vramlab.trials.workers import Workers
from vramlab.workflows.fit_vary.search import Search

_MOST_EVENTS = 200_000  # of a run, from which to forecast
_QUICK_SECONDS = 2
_SHOWN_LINES = 10
# XLA takes its memory at the start and divides it out of our sight.
_XLA_RAN_OUT = re.compile(r"RESOURCE_EXHAUSTED|ResourceExhaustedError")


class Setting(NamedTuple):
    name: str
    lowest: int
    highest: int

    def command(self, words: list[str], value: int) -> list[str]:
        return [word.replace(f"{{{self.name}}}", str(value)) for word in words]


def _shortages(seen: Observation) -> list[Event]:
    return [one for one in seen.capture.failures if one.cause in ("limit", "device")]


def _room(seen: Observation) -> int:
    """What allocations may take of the fullest device."""
    pairs = zip(seen.status["devices"], seen.status["cards"], strict=True)
    device, card = max(pairs, key=lambda pair: pair[0]["peak_bytes"] / pair[0]["total_bytes"])
    limit, rest = device["limit_bytes"], device["total_bytes"] - card["overhead_bytes"]
    return rest if limit is None else min(limit, rest)


def _ran_out(seen: Observation, why: str | None) -> bool:
    """A program that catches the error and goes on has not run with the value it was given."""
    if saw_out_of_memory(seen.capture):
        return True
    was_last = any(one.ordinal == seen.status["allocations"] for one in _shortages(seen))
    return bool(why and (was_last or _XLA_RAN_OUT.search(seen.stderr)))


class _Runs:
    """What has been learnt so far."""

    def __init__(self, command: list[str], plan: Plan, setting: Setting) -> None:
        self._command, self._plan, self._setting = command, plan, setting
        self.rows: list[ValueRun] = []
        self.seen: dict[int, Observation] = {}
        self.samples: list[Sample] = []  # of those that passed, which come in rising order
        self._known_room = 1 << 62

    def _refuse_other_failure(self, value: int, why: str, ran_out: bool) -> None:
        seen, named = self.seen[value], f"{self._setting.name}={value}"
        doubts = seen.obstacles or (doubts_of_failure(seen.capture) if ran_out else [])
        if doubts:
            raise UnexercisedError(f"with {named}, {'; '.join(doubts)}")
        if not ran_out:
            passed = f"; {self.samples[-1].value} had passed" if self.samples else ""
            lines = [f"with {named} it failed, and not for lack of GPU memory: {why}{passed}"]
            said = (seen.stderr or seen.stdout).splitlines()[-_SHOWN_LINES:]
            lines += [*doubts_of_failure(seen.capture), *(f"said: {one[:300]}" for one in said)]
            raise UnexercisedError("\n  ".join([*lines, f"repro: {self.repro(value)}"]))

    def add(self, value: int, seen: Observation) -> bool:
        """Returns whether it passed."""
        self.seen[value] = seen._replace(calls=[])
        why = seen.why_not_passed(self._plan)
        ran_out = _ran_out(seen, why)
        if why or ran_out:
            self._refuse_other_failure(value, why or "", ran_out)
        elif not seen.peak_bytes:
            raise UnexercisedError(
                f"with {self._setting.name}={value} the program took no device memory, on "
                f"{self._plan.backend}, so there is nothing to fit"
            )
        shortages, message = _shortages(seen), ""
        if ran_out:
            message = f"it ran out of memory, and {(why or 'it went on').removeprefix('it ')}"
        elif demand := demand_of(seen.capture, seen.calls):
            self.samples.append(Sample(value, demand, None if shortages else seen.peak_bytes))
        # A real card has other users, whose share shows only when it is full.
        full = (one.charged + one.bytes - 1 for one in shortages if one.cause == "device")
        self._known_room = min(self._known_room, _room(seen), *full)
        allocated = max((row["allocated_bytes"] for row in peaks(seen.capture)), default=0)
        self.rows.append(
            {
                "value": value,
                "passed": not ran_out,
                "message": message,
                "allocated_bytes": allocated,
                "peak_bytes": seen.peak_bytes,
                "seconds": round(seen.ending.seconds, 3),
            }
        )
        if sys.stderr.isatty() or seen.ending.seconds > _QUICK_SECONDS:
            outcome = message or f"it passed, with {size(allocated)} allocated"
            print(f"vramlab: with {self._setting.name}={value}, {outcome}", file=sys.stderr)
        return not ran_out

    def forecast(self) -> Forecast | None:
        if not self.samples:
            return None
        *earlier, near = self.samples
        return Forecast(near, earlier[-1] if earlier else None, self._known_room)

    def repro(self, value: int) -> str:
        command = [
            "env",
            f"{self._setting.name}={value}",
            *self._setting.command(self._command, value),
        ]
        words = ["run", *self._plan.flags(), "--", *command]
        return repro_here(words) + observation.input_redirection()

    def above(self) -> tuple[RunAbove | None, StackTable]:
        failed = [row for row in self.rows if not row["passed"]]
        if not failed:
            return None, {}
        row = min(failed, key=lambda row: row["value"])
        explainer = Explainer(self.seen[row["value"]].capture, self._plan)
        above: RunAbove = {
            "value": row["value"],
            "message": row["message"],
            "refusal": next(reversed(explainer.refusals()), None),
            "repro": self.repro(row["value"]),
        }
        return above, explainer.stacks.describe(explainer.mentioned, in_full=False)

    def has_levelled_off(self) -> bool:
        """Of runs that all passed."""
        last = zip(self.samples[-2:], self.rows[-2:], strict=False)
        figures = [(sample.demand.total_bytes, row["allocated_bytes"]) for sample, row in last]
        return len(figures) == 2 and figures[0] == figures[1]

    def bytes_per_unit(self) -> int | None:
        """Between the largest pass and the nearest one that is well below it."""
        passed = [(row["value"], row["allocated_bytes"]) for row in self.rows if row["passed"]]
        lower = [one for one in passed if one[0] < 0.9 * passed[-1][0]] or passed[:-1]
        if not lower:
            return None
        return max((passed[-1][1] - lower[-1][1]) // (passed[-1][0] - lower[-1][0]), 0)


def _verdict(result: FitVaryResult, runs: _Runs) -> tuple[int, str]:
    name, largest, room = result["name"], result["largest"], result["room"]
    if largest is None:
        return errors.FINDINGS, f"even {name}={result['lowest']} does not fit {room}"
    if result["above"]:
        return errors.OK, f"{name}={largest} is the largest that fits {room}"
    if runs.has_levelled_off():
        result["obstacles"].append(
            f"it asked for the same memory with {runs.samples[-2].value} as with {largest}; see "
            f"that the command has {{{name}}} or the program reads the variable {name}, and that "
            "nothing else bounds it, such as a small data set"
        )
        return errors.UNEXERCISED, "this fit proves nothing"
    result["warnings"].append("the end of the range passed, so a larger value may fit too")
    return errors.OK, f"{name}={largest}, the end of the range, fits {room}"


def _describe_room(plan: Plan, seen: Observation) -> str:
    limits = [device["limit_bytes"] for device in seen.status["devices"]]
    if (room := _room(seen)) in limits:
        return f"in {size(room)}"
    return f"the {find_card(plan.card).name}" if plan.backend.simulated else "this GPU"


def fit_vary(
    command: list[str], plan: Plan, setting: Setting, timeout: float | None
) -> FitVaryResult:
    started, plan = time.monotonic(), plan._replace(stacks=True, tensors=True, explains=True)
    header, runs = new_header(plan.backend), _Runs(command, plan, setting)
    search = Search(setting.lowest, setting.highest)

    def observe(value: int) -> Observation:
        os.environ[setting.name] = str(value)  # the worker's, which the program inherits
        words = setting.command(command, value)
        return observation.observe(words, plan, timeout or FOR_EVER, memory_events=_MOST_EVENTS)

    with Workers(1, lambda: contextlib.nullcontext(observe)) as workers:
        forecast = None
        while (value := search.next_value(forecast.fits if forecast else None)) is not None:
            search.note(value, runs.add(value, workers.alone(value)))
            forecast = runs.forecast()

    largest, (above, stacks) = search.largest, runs.above()
    shown = setting.lowest if largest is None else largest
    result: FitVaryResult = {
        "kind": "fit-vary",
        **header,
        **simulator_figures(runs.seen[shown].capture),
        "command": command,
        "seed": int(plan.seed),
        "name": setting.name,
        "lowest": setting.lowest,
        "highest": setting.highest,
        "largest": largest,
        "room_bytes": _room(runs.seen[shown]),
        "room": _describe_room(plan, runs.seen[shown]),
        "bytes_per_unit": runs.bytes_per_unit(),
        "above": above,
        "stacks": stacks,
        "runs": runs.rows,
        "obstacles": [],
        "warnings": [],
        "exit_code": errors.UNEXERCISED,  # until the verdict
        "summary": "",
        "seconds": round(time.monotonic() - started, 3),
        "repro": runs.repro(shown),
    }
    result["exit_code"], result["summary"] = _verdict(result, runs)
    return result
