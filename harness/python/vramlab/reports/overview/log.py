"""The overview of a log."""

from vramlab.base.text import size
from vramlab.reports.overview.parts import Figure, Overview, Step, Table, sentence
from vramlab.reports.text.log import PARTS, all_causes, position
from vramlab.results.log import LogResult


def _figures(result: LogResult) -> list[Figure]:
    failure, table = result["failure"], result["table"]
    amounts = []
    if failure:
        amounts += [
            ("Failed request", failure["request_bytes"], position(failure)),
            ("Free", failure["free_bytes"], ""),
            ("Allocated", failure["allocated_bytes"], "to tensors"),
            ("Card", failure["total_bytes"], ""),
        ]
    if table:
        peaks = table["peak_allocated_bytes"], table["peak_reserved_bytes"]
        amounts += [
            ("Peak allocated", peaks[0], f"{size(table['allocated_bytes'])} when printed"),
            ("Peak reserved", peaks[1], f"{size(table['reserved_bytes'])} when printed"),
        ]
    return [Figure(label, size(n), detail) for label, n, detail in amounts if n is not None]


def overview(result: LogResult, plain: Overview) -> Overview:
    failure, tables = result["failure"], []
    where = f"It failed at {failure['site']}. " if failure and failure["site"] else ""
    steps = [Step(where + sentence(result["message"]))] if result["message"] else []
    steps += map(Step, result["advice"])
    if result["repro"]:
        text = "To see which lines hold the memory, run your command with the room that it had:"
        steps.append(Step(text, result["repro"]))
    if failure and (shares := failure["shares"]):
        rows = [(sentence(PARTS[row["part"]])[:-1], size(row["bytes"])) for row in shares]
        tables = [Table("Who had the card", ("Part", ">Size"), rows, [r["bytes"] for r in shares])]
    several = all_causes(result)
    return plain._replace(
        subject=result["file"],
        figures=_figures(result),
        steps=steps,
        notes=[sentence(several)] if several else [],
        tables=tables,
    )
