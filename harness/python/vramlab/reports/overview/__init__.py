"""A result at a glance: its verdict, its main figures and what to do next.

HTML and Markdown both open with it. A kind with no module here gets its summary alone.
"""

from collections.abc import Iterator

from vramlab import errors
from vramlab.base.text import shell_command
from vramlab.machine.backend import Backend
from vramlab.reports import KINDS, for_kind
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
from vramlab.results.kinds import ReportResult, Result, command_of, parts_of, shard_of
from vramlab.results.shards import Shard, describe_missing_shards, is_one_shard, missing_shards
from vramlab.results.simulator import describe_figures, describe_guesses


def _status(result: Result) -> str:
    """A program's own exit code of 3 is a failure like any other."""
    is_own = (
        "program_exit_code" in result and result["program_exit_code"] and not result["obstacles"]
    )
    if result["exit_code"] == errors.UNEXERCISED and not is_own:
        return UNTESTED
    return FAILED if result["exit_code"] else PASSED


def _notes(result: Result) -> Iterator[str]:
    if is_one_shard(shard_of(result)):
        yield "The verdict on the whole comes from `vramlab report` on every shard's JSON."
    if "unimplemented" in result and result["backend"] == "sim" and result["kind"] != "doctor":
        yield f"This ran on the simulator: {describe_figures(result)}."
        if guessed := describe_guesses(result):
            yield f"The program read the results of skipped work. The guesses were: {guessed}."
    if "warnings" in result:
        yield from map(sentence, result["warnings"])
    if "notes" in result:
        yield from map(sentence, result["notes"])


def _shard_steps(shard: Shard | None) -> list[Step]:
    if not shard or not missing_shards(shard):
        return []
    cure = "Run those again with the same command and options, and merge all the shards."
    return [Step(f"{sentence(describe_missing_shards(shard))} {cure}")]


def _first_step(part: Result, seen: Overview) -> Step:
    name = seen.subject.split(" ")[0].rpartition("/")[2][:60].strip("'")
    step = seen.steps[0]
    command = step.command or (
        part["repro"] if "repro" in part and part["kind"] != "diagnosis" else ""
    )
    return Step(f"In the {part['kind']} of {name}: {step.text}", command)


def _merged(result: ReportResult, plain: Overview) -> Overview:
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


def where(result: Result) -> str:
    parts = parts_of(result)
    names = dict.fromkeys(str(Backend(part["backend"])) for part in parts if part["backend"])
    return " and ".join(names) or "the machine that recorded it"


def overview(result: Result) -> Overview:
    summary = result["summary"] if "summary" in result else ""
    found = Overview(_status(result), shell_command(command_of(result)), summary)
    if result["kind"] == "report":
        found = _merged(result, found)
    elif "overview" in KINDS[result["kind"]]:
        found = for_kind("overview", result["kind"]).overview(result, found)
    headline, shard = found.headline, shard_of(result)
    if shard and is_one_shard(shard):
        headline += f", in shard {shard['index']} of {shard['count']}"
    nothing = "Nothing needs fixing." if found.status == PASSED else "See the details below."
    return found._replace(
        headline=sentence(headline).removesuffix("."),
        steps=[*_shard_steps(shard), *found.steps] or [Step(nothing)],
        notes=[*_notes(result), *found.notes],
    )
