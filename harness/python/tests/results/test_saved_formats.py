"""What earlier releases wrote still opens, and says the same. Never rewrite these samples."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from vramlab import reports
from vramlab.capture import Capture
from vramlab.cli import load
from vramlab.shrinking import moves
from vramlab.traces import read_trace
from vramlab.workflows.profile.journal import Journal

SAMPLES = Path(__file__).parents[4] / "fixtures/formats"
RESULTS = {path.name: json.loads(path.read_text()) for path in sorted(SAMPLES.glob("*.json"))}
RESULTS = {name: result for name, result in RESULTS.items() if "schema" in result}
OUTPUTS = [word for form in reports.FORMATS for word in (f"--{form}", f"result.{form}")]


@pytest.mark.parametrize("name", [name for name in RESULTS if "shard" not in name])
def test_a_saved_result_opens_whole_and_in_every_format(sim, name):
    run = sim("report", SAMPLES / name, *OUTPUTS)
    saved = RESULTS[name]
    anew = {key: run.result[key] for key in ("started", "versions") if saved["kind"] == "report"}
    assert (run.code, run.result) == (min(saved["exit_code"], 1), saved | anew), run.stderr
    suites = ElementTree.parse(sim.folder / "result.junit").getroot()
    assert bool(int(suites.get("failures")) + int(suites.get("errors"))) == bool(run.code)


@pytest.mark.parametrize(("kind", "rows", "code"), [("sweep", "trials", 1), ("check", "cases", 0)])
def test_saved_shards_merge(sim, kind, rows, code):
    names = [f"{kind}-1-shard-{index}.json" for index in (1, 2)]
    run = sim("report", *(SAMPLES / name for name in names), *OUTPUTS)
    saved = [row for name in names for row in RESULTS[name][rows]]
    assert (run.code, run.result["shard"], len(run.result[rows])) == (code, None, len(saved))
    assert all(row in run.result[rows] for row in saved)
    assert sim("report", SAMPLES / names[1]).code == 3


def test_a_shard_that_stopped_early_keeps_the_merge_from_passing(sim):
    def merged(*obstacles):
        for index in (1, 2):
            shard = RESULTS[f"sweep-1-shard-{index}.json"]
            trials = [
                trial | {"outcome": "recovered", "failed": False} for trial in shard["trials"]
            ]
            shard = shard | {"trials": trials, "obstacles": obstacles * (index == 2)}
            (sim.folder / f"{index}.json").write_text(json.dumps(shard))
        return sim("report", "1.json", "2.json", "--json", "result.json")

    assert merged().code == 0
    run = merged("at call 4, the server did not start again")
    assert (run.code, run.result["obstacles"]) == (3, ["at call 4, the server did not start again"])


def test_a_saved_check_is_a_baseline(sim):
    case = RESULTS["check-1-shard-1.json"]["cases"][0]
    baseline = SAMPLES / "check-1-shard-1.json"
    run = sim.check("allocator", "direct", "--case", case["id"], "--baseline", baseline)
    assert run.cases[case["id"]]["baseline_verdict"] == case["verdict"]


def test_a_saved_capture_with_stacks_tells_what_it_told(tmp_path):
    path, then = SAMPLES / "capture-1-stacks.gz", RESULTS["diagnosis-1.json"]
    (now,) = load.load(path)
    for field in (
        "exit_code",
        "summary",
        "live_bytes",
        "live_blocks",
        "peak_live_bytes",
        "history",
    ):
        assert now[field] == then[field]
    for field in ("bytes", "cause", "message", "capacity_bytes", "stack"):
        assert now["failure"][field] == then["failure"][field]
    assert [row["kind"] for row in now["findings"]] == ["double-free"]
    assert read_trace(path, tmp_path).totals.peak_live_bytes == 4194304 + 9
    causes = [event.cause for event in Capture(tmp_path / "capture").failures]
    assert causes == ["rule", "limit", "double-free"]


def test_a_saved_sequence_of_moves_reads_back_to_its_own_text():
    path = SAMPLES / "moves-1.csv"
    assert moves.to_text(moves.read(path)) == path.read_text()


def test_a_saved_journal_has_the_totals_that_it_had():
    with Journal(SAMPLES / "journal-1.bin") as journal:
        rows, *gaps = journal.totals()
    assert (journal.summary.calls, journal.summary.records, gaps) == (19, 7, [0, 0])
    counts = {row["name"]: (row["count"], row.get("bytes")) for row in rows}
    kernels = {"multiply": (2, None), "combine": (1, None)}
    assert counts == kernels | {"MemcpyH2D": (2, 4112), "MemcpyD2H": (2, 8192)}


def test_each_kind_of_result_has_a_sample():
    made_of_another_file = {"certificate"}
    kinds = {result["kind"] for result in RESULTS.values()} | made_of_another_file
    shown = {kind for kind in reports.KINDS if hasattr(reports.for_kind("text", kind), "suites")}
    assert kinds >= shown, "save one with --json in fixtures/formats"


def test_a_name_that_the_locale_cannot_spell_is_shown_escaped(sim):
    (sim.folder / "saved").write_text(json.dumps(RESULTS["fit-1.json"] | {"summary": "café"}))
    assert "caf\\xe9" in sim("report", "saved", env={"PYTHONIOENCODING": "ascii"}).stdout
