"""The overview of `doctor`."""

from vramlab.reports.overview.parts import Figure, Overview, Step, Table
from vramlab.results.doctor import DoctorResult

_ANSWERS = {"yes": "Yes", "no": "No", "unknown": "Not known"}


def overview(result: DoctorResult, plain: Overview) -> Overview:
    remarks = sorted(result["remarks"], key=lambda row: row["status"] != "problem")
    figures = [Figure("Back ends that work", ", ".join(result["working"]) or "none")]
    for name, answer in result["intercepted"].items():
        figures.append(Figure(f"Intercepted on {name}", _ANSWERS[answer]))
    steps = [
        Step(f"{row['topic']}: {row['message']}. To do: {row['cure']}.")
        for row in remarks
        if row["cure"]
    ]
    rows = [(row["status"], row["topic"], row["message"]) for row in result["remarks"]]
    table = Table("What works here", ("State", "Part", "Finding"), rows)
    return plain._replace(figures=figures, steps=steps, tables=[table])
