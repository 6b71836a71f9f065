"""Merging results, and failure-path coverage."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

PATHS = ["recovered", "error", "leak", "recovered", "crash", "wrong-output"]


def save(sim, name, run):
    (sim.folder / name).write_text(json.dumps(run.result))
    return name


def report(sim, *words):
    return sim("report", "--json", "result.json", *words)


def without_times(value):
    if isinstance(value, list):
        return [without_times(item) for item in value]
    if isinstance(value, dict):
        return {
            key: without_times(item)
            for key, item in value.items()
            if key not in ("seconds", "started", "deadline_seconds", "forked")
        }
    return value


@pytest.mark.parametrize(("flags", "count"), [("--mode both", 3), ("--per-site", 8)])
def test_merged_shards_equal_the_whole_sweep(sim, flags, count):
    whole = sim.sweep(f"{flags} --lcov whole.info", "outcomes", *PATHS)
    shards = [
        save(
            sim, f"{index}.json", sim.sweep(f"{flags} --shard {index}/{count}", "outcomes", *PATHS)
        )
        for index in range(count, 0, -1)
    ]
    merged = report(sim, *shards, "--lcov", "merged.info")
    assert (merged.code, without_times(merged.result)) == (1, without_times(whole.result))
    assert (sim.folder / "merged.info").read_text() == (sim.folder / "whole.info").read_text()

    in_steps = report(sim, save(sim, "some.json", report(sim, *shards[1:])), shards[0])
    assert without_times(in_steps.result) == without_times(whole.result)


@pytest.mark.uncounted
def test_merged_shards_of_a_check_equal_the_whole_and_need_every_shard(sim):
    def check(*flags):
        return sim.check("allocator", "--case", "alloc.free.*", *flags)

    shards = [save(sim, f"{index}.json", check("--shard", f"{index}/3")) for index in (1, 2, 3)]
    merged, whole = report(sim, *shards), check().result
    for result in (merged.result, whole):
        for subject in result["subjects"]:
            subject["coverage"].sort(key=str)
    assert (merged.code, without_times(merged.result)) == (0, without_times(whole))
    assert report(sim, *shards[:2], "--junit", "report.xml").code == 3
    assert ElementTree.parse(sim.folder / "report.xml").getroot().get("errors") == "1"


def test_a_missing_or_doubled_shard_is_not_green(sim):
    first = sim.sweep("--shard 1/2", "outcomes", "error")
    assert first.code == 0
    alone = report(sim, save(sim, "1.json", first), "--junit", "report.xml")
    assert (alone.code, alone.result["obstacles"]) == (3, ["these shards are missing: 2/2"])
    assert ElementTree.parse(sim.folder / "report.xml").getroot().get("errors") == "1"
    assert report(sim, "1.json", "1.json").code == 2
    other = save(sim, "2.json", sim.sweep("--shard 2/2", "outcomes", "recovered"))
    assert report(sim, "1.json", other).code == 3


def test_results_of_every_kind_merge_and_keep_their_verdicts(sim):
    names = [
        save(sim, "run.json", sim.run("", "outcomes")),
        save(sim, "again.json", sim.run("--fail alloc:nth=1", "outcomes")),
        save(sim, "sweep.json", sim.sweep("", "outcomes")),
        save(sim, "fit.json", sim.fit("--probes 0", "outcomes")),
        save(sim, "check.json", sim.check("allocator", "direct", "--case", "alloc.free.null/")),
    ]
    assert [report(sim, name).code for name in names] == [0, 1, 0, 0, 0]
    merged = report(sim, *names, "--junit", "report.xml")
    assert (merged.code, merged.result["summary"]) == (1, "1 of 5 results did not pass")
    assert [(row["succeeded"], row["failed"]) for row in merged.result["coverage"]] == [(2, 2)]
    cases = ElementTree.parse(sim.folder / "report.xml").getroot().findall("*/testcase")
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == 5
    assert report(sim, save(sim, "all.json", merged)).result["results"] == merged.result["results"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_that_an_editor_has_saved_reads_the_same(sim, encoding):
    result = sim.sweep("", "outcomes").result
    text = json.dumps(result, indent=4).replace("\n", "\r\n")
    (sim.folder / "saved.json").write_bytes(text.encode(encoding))
    assert report(sim, "saved.json").result == result


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "cut short"),
        (lambda text: "[" * 100000, "has no out-of-memory message"),
        (lambda text: "[1]", "not a result of vramlab's"),
        (lambda text: "VRAMLAB\n", "is a capture"),
        (lambda text: text.replace('"schema": 1', '"schema": 2'), "upgrade"),
        (lambda text: text.replace('"kind": "sweep"', '"kind": "json"'), "upgrade"),
        (lambda text: text.replace('"trials"', '"trails"'), "is damaged"),
        (lambda text: text.replace('"exit_code": 0', '"exit_code": null'), "is damaged"),
    ],
)
def test_a_bad_result_is_refused_by_name(sim, damage, message):
    (sim.folder / "bad.json").write_text(damage(json.dumps(sim.sweep("", "outcomes").result)))
    run = report(sim, "bad.json")
    assert (run.code, run.result) == (2, {})
    assert "bad.json" in run.stderr
    assert message in run.stderr


def test_a_site_that_never_failed_is_an_untaken_branch_on_its_line(sim, root):
    source = root / "fixtures/programs/outcomes.c"
    lines = source.read_text().splitlines()
    at = {
        name: next(n for n in range(start, 999) if "cudaMalloc" in lines[n - 1])
        for name in ("error", "leak")
        for start in [lines.index(f"static void {name}(void) {{")]
    }
    names = [
        save(sim, f"{index}.json", sim.run(flags, "outcomes", "leak", "error"))
        for index, flags in enumerate(["", "--fail alloc:stack=error"])
    ]
    report(sim, *names, "--lcov", "paths.info")
    records = (sim.folder / "paths.info").read_text().splitlines()
    expected = [
        f"SF:{source}",
        f"DA:{at['leak']},0",
        f"BRDA:{at['leak']},0,0,2",
        f"BRDA:{at['leak']},0,1,0",
    ]
    assert {*expected, f"BRDA:{at['error']},0,0,1", f"BRDA:{at['error']},0,1,1"} <= set(records)

    if subprocess.run("genhtml --version", shell=True, capture_output=True, check=False).returncode:
        pytest.skip("needs genhtml, from lcov")
    subprocess.run(
        ["genhtml", "-q", "--branch-coverage", "-o", "html", "paths.info"],
        cwd=sim.folder,
        check=True,
    )
    page = next((sim.folder / "html").rglob("outcomes.c.gcov.html")).read_text()
    untaken = {
        name: "was not taken" in re.search(rf'lineNum">\s*{line} ?<.*', page)[0]
        for name, line in at.items()
    }
    assert untaken == {"leak": True, "error": False}


def test_lcov_shows_a_line_as_covered_only_once_its_call_has_failed(sim, program):
    sim.run("--fail alloc:nth=2 --lcov c.info", program("cudaMalloc(&a, 9);\ncudaMalloc(&b, 9);"))
    lines = (sim.folder / "c.info").read_text().splitlines()
    assert [line[-2:] for line in lines if line.startswith(("DA:", "LH:"))] == [",0", ",1", ":1"]


def test_shards_of_different_builds_do_not_merge(sim, compile_source):
    subject = """#include <cuda_runtime_api.h>
        void *take(size_t n) { void *p = 0; cudaMalloc(&p, n); return p; }
        void give(void *p) { cudaFree(p); }"""
    helper = compile_source("helper.so", "int version = 1;")
    compile_source("mine.so", subject, "-Wl,--no-as-needed", helper)

    def shard(index):
        words = ["--case=alloc.free.null/", "--case=alloc.basic.usable/", f"--shard={index}/2"]
        result = sim.check("allocator", "mine.so:take,give", *words).result
        (sim.folder / f"{index}.json").write_text(json.dumps(result))

    shard(1), shard(2)
    assert sim("report", "1.json", "2.json").code == 0
    compile_source("helper.so", "int version = 2;")
    shard(2)
    run = sim("report", "1.json", "2.json")
    assert (run.code, "different builds" in run.stderr) == (3, True)
