"""A result at a glance: its verdict, its main figures and what to do next.

HTML and Markdown both open with it. A kind with nothing registered here gets its summary alone.
"""

from collections.abc import Callable, Iterator

from vramlab import errors
from vramlab.base.text import plural, shell_command
from vramlab.machine.backend import Backend
from vramlab.reports.overview import doctor, profile, programs, subjects, traces
from vramlab.reports.overview.parts import (
    FAILED,
    PARTIAL,
    PASSED,
    UNTESTED,
    WORDS,
    Figure,
    Overview,
    Step,
    Table,
    first_few,
    sentence,
)
from vramlab.results.common import Result


def _status(result: Result) -> str:
    """A program's own exit code of 3 is a failure like any other."""
    is_own = result.get("program_exit_code") and not result.get("obstacles")
    if result["exit_code"] == errors.UNEXERCISED and not is_own:
        return UNTESTED
    return FAILED if result["exit_code"] else PASSED


def _notes(result: Result) -> Iterator[str]:
    if (shard := result.get("shard")) and "merged" not in shard:
        yield ("The verdict on the whole comes from `vramlab report` on every shard's JSON.")
    if result["backend"] == "sim" and result["kind"] not in ("report", "doctor"):
        skipped, missing = result.get("kernels_skipped"), result.get("unimplemented")
        counts = [] if skipped is None else [f"{plural(skipped, 'kernel launch')} skipped"]
        counts.append(f"unimplemented calls: {', '.join(missing or ['none'])}")
        yield f"This ran on the simulator, which runs no kernels: {'; '.join(counts)}."
    yield from map(sentence, [*result.get("warnings", []), *result.get("notes", [])])


def _shard_steps(result: Result) -> list[Step]:
    if "merged" not in (result.get("shard") or {}):
        return []
    cure = "Run those again with the same command and options, and merge all the shards."
    return [Step(f"{sentence(text)} {cure}") for text in result["obstacles"][:1]]


def _first_step(part: Result, seen: Overview) -> Step:
    name = seen.subject.split(" ")[0].rpartition("/")[2][:60].strip("'")
    step = seen.steps[0]
    command = step.command or part.get("repro", "") * (part["kind"] != "diagnosis")
    return Step(f"In the {part['kind']} of {name}: {step.text}", command)


def _merged(result: Result, plain: Overview) -> Overview:
    parts = [(part["kind"], overview(part)) for part in result["results"]]
    pairs = zip(result["results"], parts, strict=True)
    steps = [_first_step(part, seen) for part, (_, seen) in pairs if part["exit_code"]]
    figures = [
        Figure(word, str(sum(part.status == status for _, part in parts)))
        for status, word in WORDS.items()
        if status != PARTIAL or any(part.status == status for _, part in parts)
    ]
    rows = [(part.word, kind, part.subject, part.headline) for kind, part in parts]
    return plain._replace(
        figures=figures,
        steps=first_few(steps, "result"),
        tables=[Table("Results", ("Verdict", "Command", "Of", "Summary"), rows)],
    )


_KINDS: dict[str, Callable[[Result, Overview], Overview]] = {
    "run": programs.of_run,
    "profile": profile.of_profile,
    "sweep": programs.of_sweep,
    "fit": programs.of_fit,
    "check": subjects.of_check,
    "certificate": subjects.of_certificate,
    "replay": traces.of_replay,
    "diagnosis": traces.of_diagnosis,
    "doctor": doctor.of_doctor,
    "report": _merged,
}


def where(result: Result) -> str:
    parts = result["results"] if result["kind"] == "report" else [result]
    names = dict.fromkeys(str(Backend(part["backend"])) for part in parts if part["backend"])
    return " and ".join(names) or "the machine that recorded it"


def overview(result: Result) -> Overview:
    subject = shell_command(result.get("command") or [])
    plain = Overview(_status(result), subject, result.get("summary", ""))
    found = _KINDS[result["kind"]](result, plain) if result["kind"] in _KINDS else plain
    headline = found.headline.removeprefix("FAILED: ").removeprefix("NOT EXERCISED: ")
    if (shard := result.get("shard")) and "merged" not in shard:
        headline += f", in shard {shard['index']} of {shard['count']}"
    nothing = "Nothing needs fixing." if found.status == PASSED else "See the details below."
    return found._replace(
        headline=sentence(headline).removesuffix("."),
        steps=[*_shard_steps(result), *found.steps] or [Step(nothing)],
        notes=[*_notes(result), *found.notes],
    )
