"""The reports of a run that explains, from a saved result of a small transformer with a leak."""

import json

import pytest

from vramlab.reports import html, markdown


@pytest.fixture
def result(root):
    return json.loads((root / "fixtures/formats/run-explained-1.json").read_text())


def test_the_page_and_the_markdown_give_the_kinds_and_the_growth(result):
    page = html.render(result)
    for words in "What the memory is", "Model.layers.*.linear1", "Growth", "`history` in main()":
        assert words in page
    assert "| optimizer state | 72.15 MiB |" in markdown.render(result)


def test_a_saved_result_gives_the_summary_again(sim, root):
    said = sim("report", root / "fixtures/formats/run-explained-1.json").stdout.splitlines()
    assert "growth: live memory of the program rose by 1 MiB a step" in said[1]
    assert any(line.startswith("  at the peak") and "weights 51.7 MiB" in line for line in said)
