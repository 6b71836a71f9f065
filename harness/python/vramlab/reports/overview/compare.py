"""The overview of `compare`."""

from collections.abc import Iterator

from vramlab import errors
from vramlab.base.text import size
from vramlab.reports.overview.parts import Figure, Overview, Step, Table, first_few, sentence
from vramlab.reports.text.compare import history, kind_changes, line_name, signed
from vramlab.results.compare import Compared, CompareResult

_TABLES_OF_LINES = 3


def share(part: Compared) -> str:
    base = part["base_bytes"]
    return f"{(part['new_bytes'] - base) / base:+.1%}" if base else ""


def reserved(part: Compared) -> str:
    before, after = part["base_reserved_bytes"], part["new_reserved_bytes"]
    return "" if before is None or after is None else f"{size(before)} to {size(after)}"


def _figures(result: CompareResult) -> Iterator[Figure]:
    """Of the peak that grew most."""
    for part in result["parts"][:1]:
        which = part["name"] if len(result["parts"]) > 1 else "at the peak"
        yield Figure("Allocated before", size(part["base_bytes"]), which)
        yield Figure("Allocated now", size(part["new_bytes"]), share(part))
        change = signed(part["new_bytes"] - part["base_bytes"])
        yield Figure("Change", change, f"{size(part['allowed_bytes'])} is allowed")
        before, after = part["base_reserved_bytes"], part["new_reserved_bytes"]
        if before is not None and after is not None:
            yield Figure("Reserved now", size(after), f"{size(before)} before; not judged")


def _steps(result: CompareResult) -> Iterator[Step]:
    yield from (Step(sentence(text)) for text in result["obstacles"])
    if result["exit_code"] != errors.FINDINGS:
        return
    steps = (
        Step(
            f"Look at {line_name(line)}, which holds "
            f"{size(line['new_bytes'] - line['base_bytes'])} more at the peak."
        )
        for part in result["parts"]
        for line in part["lines"][: part["verdict"] == "grew"]
    )
    yield from first_few(steps, "line")
    yield Step("If the growth is meant, make this result the base, or raise --tolerance.")


def with_lines(result: CompareResult) -> list[Compared]:
    return [part for part in result["parts"] if part["verdict"] == "grew" and part["lines"]]


def _tables(result: CompareResult) -> Iterator[Table]:
    for part in with_lines(result)[:_TABLES_OF_LINES]:
        rows = [
            (
                line_name(line),
                signed(line["new_bytes"] - line["base_bytes"]),
                size(line["base_bytes"]),
                size(line["new_bytes"]),
                line["source"],
                history(line),
            )
            for line in part["lines"]
        ]
        title = "Lines that grew" + (f" in {part['name']}" if len(result["parts"]) > 1 else "")
        yield Table(title, ("Line", ">Change", ">Before", ">Now", "`Source", "Note"), rows)
    if len(result["parts"]) > 1:
        rows = [
            (
                one["name"],
                one["verdict"],
                size(one["base_bytes"]),
                size(one["new_bytes"]),
                share(one),
                reserved(one),
            )
            for one in result["parts"]
        ]
        yield Table("Peaks", ("Of", "Verdict", ">Before", ">Now", ">Change", ">Reserved"), rows)


def overview(result: CompareResult, plain: Overview) -> Overview:
    kinds = next((kind_changes(part) for part in with_lines(result)), "")
    return plain._replace(
        subject=plain.subject or result["new"],
        figures=list(_figures(result)),
        steps=list(_steps(result)),
        notes=[f"By kind of memory: {kinds}."] if kinds else [],
        tables=list(_tables(result)),
    )
