"""The overview of `fit --vary`."""

from vramlab.base.text import plural, size
from vramlab.reports.overview.parts import Figure, Overview, Step, Table, sentence
from vramlab.reports.text.fit_vary import in_order, outcome, what_stops_it
from vramlab.results.fit_vary import FitVaryResult


def overview(result: FitVaryResult, plain: Overview) -> Overview:
    name, largest, runs = result["name"], result["largest"], in_order(result)
    answer = "none" if largest is None else f"{largest:,}"
    figures = [Figure("Largest value", answer, f"of {name}, from {plural(len(runs), 'run')}")]
    figures += [
        Figure("Allocated with it", size(row["allocated_bytes"]), "at the peak")
        for row in runs
        if row["value"] == largest
    ]
    figures.append(Figure("Room", size(result["room_bytes"]), "for allocations"))
    if result["bytes_per_unit"]:
        figures.append(Figure("Each one more", size(result["bytes_per_unit"]), "allocated"))

    steps = [Step(sentence(text), result["repro"]) for text in result["obstacles"]]
    if largest is not None and not steps:
        text = "That value leaves no margin, so choose a little less. This runs it again:"
        steps.append(Step(text if result["above"] else "This runs it again:", result["repro"]))
    if above := result["above"]:
        steps.append(Step(sentence(what_stops_it(result)), above["repro"]))
    rows = [
        (str(row["value"]), size(row["allocated_bytes"]), size(row["peak_bytes"]), outcome(row))
        for row in runs
    ]
    table = Table("The values that were tried", (">Value", ">Allocated", ">Reserved", "Run"), rows)
    return plain._replace(figures=figures, steps=steps, tables=[table])
