"""A certificate is earned only by a whole check, and holds only for the binary that earned it."""

import copy
import hashlib
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from vramlab.cli import main
from vramlab.workflows.check.certificate import document, verification

SUBJECT = """
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <unistd.h>
static int live;
void *take(size_t bytes, int device, cudaStream_t stream) {
    void *block = 0;
    if (bytes == 4 << 20) { static void *was; if (!was) dlclose(was = dlopen(PLUGIN, RTLD_NOW)); }
    if (bytes == 123456789) /* never asked for */
        cudaMallocManaged(&block, bytes, 1);
    if (cudaMalloc(&block, bytes ? bytes : 1)) cudaGetLastError();
    live += !!block;
    return block;
}
void give(void *block, size_t bytes, int device, cudaStream_t stream) {
    live -= !!block;
    if (cudaFree(block)) cudaGetLastError();
}
__attribute__((destructor)) static void complain(void) { if (live) _exit(1); }
"""
WAIVER = "alloc.exit.live_blocks It reports leaks by its exit code."


@pytest.fixture(scope="session")
def sample(root):
    return document.load(root / "fixtures/formats/certificate-1.json")


def resealed(certificate):
    return certificate | {"digest": document.digest(certificate)}


@pytest.mark.parametrize("with_forger", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_certificate_holds_until_a_binary_or_a_verdict_is_changed(
    sim, compile_source, with_forger
):
    plugin = compile_source("plugin.so", "int version = 1;")
    library = compile_source("mine.so", SUBJECT, f'-DPLUGIN="{plugin}"', "-g", "--coverage")
    (sim.folder / "w.txt").write_text(WAIVER)
    path = sim.folder / "c.json"
    run = sim.check("allocator", "mine.so:take,give", "--waivers", "w.txt", "--certificate", path)
    assert run.code == 0, run.stdout + run.stderr
    issued = json.loads(path.read_text())
    assert re.match(
        r"certificate for .* on the simulator: \d+ cases passed, 1 WAIVED", issued["headline"]
    )
    assert issued["subject"]["sha256"] == hashlib.sha256(library.read_bytes()).hexdigest()
    assert [row["path"] for row in issued["libraries"]] == [str(plugin)]
    assert [case["id"] for case in issued["cases"]] == list(run.cases)
    sites = issued["call_sites"]
    assert (sites["total"], sites["reached"], sites["failed"]) == (3, 2, 2)
    assert sites["never_failed"] == ["mine.so.c:10 (take): alloc.managed"]
    lines = (sim.folder / "c.json.info").read_text()
    assert ("\nDA:10,0\n" in lines, bool(re.search(r"\nDA:11,[1-9]", lines))) == (True, True)

    # It finds its subject when the two are moved together.
    moved = sim.folder / "elsewhere"
    moved.mkdir()
    for file in (library, path):
        shutil.move(file, moved)
    again = sim.check("--verify", moved / "c.json")
    assert (again.code, again.lines[-1]) == (0, f"vramlab: verified: {issued['headline']}")

    with (moved / "mine.so").open("ab") as file:
        file.write(b"\0")
    changed = sim.check("--verify", moved / "c.json", "--junit", "r.xml")
    assert (changed.code, changed.cases) == (1, {})
    assert "mine.so has changed" in ElementTree.parse(sim.folder / "r.xml").find(".//failure").text

    if not with_forger:
        return
    # Only running it again shows up a forger who mends the digest.
    forged = copy.deepcopy(issued) | {"waivers": []}
    next(case for case in forged["cases"] if case["verdict"] == "waived")["verdict"] = "pass"
    forged["subject"]["sha256"] = hashlib.sha256((moved / "mine.so").read_bytes()).hexdigest()
    (moved / "c.json").write_text(json.dumps(resealed(forged)))
    compile_source("plugin.so", "int version = 2;")
    caught = sim.check("--verify", moved / "c.json")
    assert caught.code == 1
    assert caught.result["verification"]["differences"][:2] == [
        "the library plugin.so has changed",
        "alloc.exit.live_blocks is pass in it, and fail now",
    ]


def test_a_subject_that_never_calls_cuda_gets_none_whatever_is_waived(sim, root, compile_source):
    compile_source("idle.so", "void *take() { return 0; }\nvoid give() {}")
    rules = re.findall(
        r"^\| `(alloc\.[^`]*)`", (root / "docs/reference/rules.md").read_text(), re.M
    )
    (sim.folder / "w.txt").write_text("".join(f"{rule} because\n" for rule in rules))
    run = sim.check("allocator", "idle.so:take,give", "--waivers", "w.txt", "--certificate", "c")
    assert (run.code, (sim.folder / "c").exists()) == (3, False)
    assert "no certificate: the subject never took memory from CUDA" in run.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("allocator direct --certificate c --case *", "needs every case"),
        ("allocator direct --certificate c --shard 1/1", "needs every case"),
        ("allocator direct --certificate c --baseline note", "use --waivers"),
        ("allocator --certificate c", "is for one subject"),
        ("allocator direct --certificate c --json c", "give each its own file"),
        ("allocator direct --baseline note --json note", "that is an input"),
        ("allocator direct --certificate none/c", "does not exist"),
        ("--verify note", "is not a certificate"),
        ("--verify note --seed 1", "drop --seed"),
        ("--verify none", "cannot read the certificate"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("vramlab.trials.process_tree.exit_on_termination", lambda: None)
    Path("note").write_text("{}")
    assert main(["check", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert not Path("c").exists()


def result_with(**case):
    subject = {"name": "s", "kind": "allocator", "sha256": "0", "libraries": []}
    subject["coverage"] = [{"point": "alloc.device", "calls": 1}]
    passed = {"id": "a.b", "level": "must", "verdict": "pass", "message": ""}
    cases = [passed, passed | {"id": "a.c"} | case]
    return {"subjects": [subject], "cases": cases, "cases_listed": 2, "obstacles": []}


@pytest.mark.parametrize("verdict", ["fail", "crash", "timeout", "unexercised"])
def test_a_required_case_that_did_not_pass_bars_it(verdict):
    assert document.bars(result_with(verdict=verdict))[0].startswith(f"{verdict}: a.c")
    assert not document.bars(result_with(verdict=verdict, level="should"))


def test_a_case_left_out_or_a_library_that_changed_meanwhile_bars_it():
    result = result_with()
    assert document.bars(result | {"cases_listed": 3}) == ["it left out 1 case"]
    result["subjects"][0]["libraries"] = [{"path": "/lib.so", "sha256": None}]
    assert "/lib.so changed or went away" in document.bars(result)[0]


def test_only_a_required_rule_that_is_claimed_makes_it_partial():
    def not_shown(level="must", **more):
        return document.count_cases([{"verdict": "unsupported", "level": level, **more}])[
            "not_shown"
        ]

    assert not_shown() == 1
    assert not_shown(unclaimed="not declared") == not_shown("should") == 0


def test_a_certificate_of_an_earlier_release_holds_though_the_suite_has_grown(sample):
    new_case = sample["cases"][0] | {"id": "alloc.new"}
    fresh = sample | {
        "suite": {"version": "9", "sha256": "0"},
        "cases": [*sample["cases"], new_case],
        "headline": "more",
    }
    assert verification.differences(sample, fresh) == []
    assert verification.differences(sample | {"status": "full"}, fresh)
    assert verification.differences(sample | {"cases": sample["cases"][1:]}, fresh)


def test_the_sample_of_version_1_opens_and_is_whole(sample):
    assert verification.signs_of_editing(sample) == []
    assert sample["headline"].startswith("PARTIAL certificate for the allocator")
    assert verification.settings_of(sample, Path()).waived
    assert verification.differences(sample, sample) == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda it: it["cases"].pop(),
        lambda it: it["cases"].insert(0, it["cases"][0] | {"verdict": "fail"}),
        lambda it: it["cases"][0].update(level="should"),
        lambda it: it.update(status="full"),
        lambda it: it.update(headline="certificate"),
        lambda it: it["subject"]["capabilities"].append("capture"),
        lambda it: it["subject"]["promises"].append("alignment=4096"),
        lambda it: it["libraries"].append({"path": "x.so", "sha256": "0"}),
        lambda it: it["seeds"].append(7),
        lambda it: it["call_sites"].update(share=1.5),
        lambda it: it["suite"].update(version="9"),
        lambda it: it["settings"].update(options=[1]),
        lambda it: it.pop("cases"),
    ],
)
def test_any_edit_is_seen_with_the_digest_mended_or_not(sample, edit):
    edited = copy.deepcopy(sample)
    edit(edited)
    assert "has been edited" in verification.signs_of_editing(edited)[0]
    mended = resealed(edited)
    assert verification.signs_of_editing(mended) or verification.differences(mended, sample)
