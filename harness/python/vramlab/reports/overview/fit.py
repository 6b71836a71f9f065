"""The overview of `fit`."""

from vramlab.base.text import plural, size
from vramlab.reports.overview.holders import holder_table, refusal_advice
from vramlab.reports.overview.parts import (
    Figure,
    Overview,
    Step,
    sentence,
)
from vramlab.results.fit import FitResult


def overview(result: FitResult, plain: Overview) -> Overview:
    context = result["context_bytes"]
    figures = [
        Figure(
            "Smallest limit",
            size(result["limit_bytes"]),
            f"from {plural(len(result['runs']), 'run')}",
        ),
        Figure("Peak", size(result["peak_bytes"]), "with no limit"),
        Figure(
            "Card needed",
            size(result["card_bytes"]),
            f"with {size(context)} of context" if context else "",
        ),
    ]
    if card := result.get("smallest_card"):
        figures.append(Figure("Smallest card", card["name"], size(card["total_bytes"])))
    steps, tables = [Step("Hold it to that limit in CI:", result["repro"])], []
    if obstacles := result.get("obstacles"):
        steps = [Step(sentence(text), result["repro"]) for text in obstacles]
    elif (below := result["below"]) and (refusal := below["refusal"]):
        text = f"To need less, see what stops it at 2 MiB lower. {refusal_advice(refusal)}"
        steps.append(Step(text, below["repro"]))
        tables = holder_table(result["stacks"], "Holders at 2 MiB lower", refusal["holders"])
    return plain._replace(figures=figures, steps=steps, tables=tables)
