"""The overview of the peaks that the pytest plugin saved."""

from vramlab.base.text import size
from vramlab.reports.overview.parts import Overview, Step, Table, sentence
from vramlab.reports.text.pytest import largest_first
from vramlab.results.compare import PytestResult


def overview(result: PytestResult, plain: Overview) -> Overview:
    rows = [
        (
            test["name"],
            size(test["allocated_bytes"]),
            next((line["site"] or "" for line in test["lines"]), ""),
        )
        for test in largest_first(result)
    ]
    return plain._replace(
        steps=[Step(sentence(text)) for text in result["obstacles"]],
        tables=[Table("Peaks", ("Test", ">Allocated", "Largest line"), rows)],
    )
