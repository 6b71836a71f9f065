"""The types of results: they check saved files, and formats.md describes each field."""

import json
import re
from typing import get_args, get_type_hints, is_typeddict

import pytest

from fixtures.sample_results import KINDS, sample
from vramlab import reports
from vramlab.results.certificate import Certificate
from vramlab.results.kinds import TYPES
from vramlab.results.validation import bad_field


def fields_in(expected):
    if not is_typeddict(expected):
        return set().union(*map(fields_in, get_args(expected)))
    hints = get_type_hints(expected)
    return set(hints).union(*map(fields_in, hints.values()))


def unknown_fields(value, expected):
    """Those that no type declares, which mypy misses in a row that is built untyped."""
    if is_typeddict(expected):
        hints = get_type_hints(expected)
        known = (unknown_fields(value[name], hints[name]) for name in value.keys() & hints.keys())
        return (value.keys() - hints.keys()).union(*known)
    if getattr(expected, "__origin__", None) in (list, dict):
        items = value.values() if isinstance(value, dict) else value
        return set().union(*(unknown_fields(item, get_args(expected)[-1]) for item in items))
    fitting = [
        one for one in get_args(expected) if not isinstance(one, str) and not bad_field(value, one)
    ]
    return unknown_fields(value, fitting[0]) if fitting else set()


@pytest.mark.parametrize("kind", KINDS)
def test_what_a_command_writes_is_exactly_its_type(sim, root, kind):
    result = sample(kind, sim, root)
    assert bad_field(result, TYPES[result["kind"]]) is None
    assert unknown_fields(result, TYPES[result["kind"]]) == set()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"passed": true', '"passed": "yes"', "'runs[0].passed' is not true or false"),
        ('"monotonic"', '"monotone"', "'monotonic' is missing"),
        ('"exit_code": 0', '"exit_code": false', "'exit_code' is not a whole number"),
        ('"below": {', '"below": 1, "x": {', "'below' is not an object or null"),
    ],
)
def test_a_damaged_result_is_refused_by_the_name_of_its_field(sim, root, old, new, message):
    text = (root / "fixtures/formats/fit-1.json").read_text()
    (sim.folder / "bad.json").write_text(text.replace(old, new, 1))
    run = sim("report", "bad.json")
    assert (run.code, run.stderr) == (
        2,
        f"vramlab: bad.json is damaged: {message}; make it again\n",
    )


def test_a_field_of_a_later_release_is_kept(sim, root):
    later = json.loads((root / "fixtures/formats/fit-1.json").read_text()) | {"new": [1]}
    (sim.folder / "later.json").write_text(json.dumps(later))
    assert sim("report", "later.json", "--json", "result.json").result == later


def test_each_kind_has_a_reporter():
    assert reports.KINDS.keys() == TYPES.keys()


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall("`([^`\n]*)`", text))))


@pytest.mark.parametrize("kind", [*sorted(TYPES.keys() - {"report", "certificate"}), "Certificate"])
def test_the_manual_describes_every_field(root, kind):
    (page,) = root.glob("docs/**/formats.md")
    results = page.read_text().partition("## JSON results")[2].partition("## JUnit XML")[0]
    missing = fields_in(TYPES.get(kind, Certificate)) - words_in_code(results)
    assert not missing, f"describe these in {page.name}"


def test_each_row_of_the_manuals_tables_is_a_field_of_that_kind(root):
    (page,) = root.glob("docs/**/formats.md")
    tables = re.findall(r"^\| `(\w+)` \|.*\n\|-.*\n((?:\|.*\n)+)", page.read_text(), re.M)
    assert {kind for kind, _ in tables} >= {"run", "sweep", "fit", "check", "replay", "diagnosis"}
    for kind, rows in tables:
        named = words_in_code(" ".join(row.split("|")[1] for row in rows.splitlines()))
        assert named <= get_type_hints(TYPES[kind]).keys(), kind
