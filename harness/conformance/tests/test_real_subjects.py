"""Other people's verdicts, pinned by version. One list holds for both back ends."""

import re
from pathlib import Path

import pytest

from vramlab.errors import VramlabError
from vramlab.results.check import BROKEN
from vramlab.subjects.find import PEERS, find_subject

ROOT = Path(__file__).parents[3]
FRAMEWORKS = ROOT / "fixtures/frameworks"
BEYOND_A_GPU = "--backend sim|a real driver|a device with|device is too small"


# Each trial of PyTorch's takes a new process, and sweeps have hundreds: hours of starting CUDA.
ONE_PROCESS_EACH = [
    f"--case=alloc.{name}/"
    for name in (
        *("basic.*", "free.[nam]*", "align.*", "overlap.*", "zero.*", "huge.*", "growth.*"),
        *("oom.*", "error.not_*", "stream.[otprnd]*", "stream.cross_reuse", "record.[dauron]*"),
        *("release.*", "thread.cross_free", "exit.[dl]*", "kernel.*", "threshold.*"),
    )
]


def read_pins():
    """By subject: its package, and each broken rule's verdict and reproducers."""
    pins = {}
    for line in (FRAMEWORKS / "verdicts.txt").read_text().splitlines():
        if heading := re.fullmatch(r"\[(.*)\] ?(.*)", line):
            rules = {}
            pins[heading[1]] = heading[2], rules
        elif line.startswith("alloc."):
            rule, verdict, *causes = line.split()
            rules[rule] = verdict, causes
    return pins


def pinned_passes(name):
    pins = (FRAMEWORKS / "verdicts.txt").read_text()
    return int(re.search(rf"^\[{name}\].*\npasses (\d+)", pins, re.MULTILINE)[1])


def test_each_failure_has_a_reproducer_that_the_page_describes():
    pins, page = read_pins(), (ROOT / "docs/reference/real-subjects.md").read_text()
    causes = [causes for _, rules in pins.values() for _, causes in rules.values()]
    programs = {path.stem for path in (FRAMEWORKS / "reproducers").glob("*_*.*")}
    assert (set(pins), all(causes)) == (set(PEERS), True)
    assert {cause for some in causes for cause in some} <= programs
    assert [name for name in programs if f"`{name}`" not in page] == []
    assert all(package in page for package, _ in pins.values())


@pytest.mark.slow
@pytest.mark.parametrize("name", PEERS)
def test_its_verdicts_are_those_of_its_version(vramlab, name, monkeypatch):
    package, rules = read_pins()[name]
    monkeypatch.setenv("XDG_CACHE_HOME", vramlab.environment["XDG_CACHE_HOME"])
    try:
        if find_subject(name).package != package:
            pytest.skip(f"its verdicts are pinned for {package}")
    except VramlabError as error:
        if "does not build" in str(error):
            raise
        pytest.skip(str(error))

    # What is waived is not shrunk, which would take minutes on a GPU.
    searches = [rule for rule in rules if rule.startswith("alloc.search.")]
    (vramlab.folder / "w.txt").write_text("".join(f"{rule} [*] known\n" for rule in searches))
    chosen = ONE_PROCESS_EACH if vramlab.backend == "gpu" and name.startswith("torch") else []
    run = vramlab.check("allocator", name, "--waivers", "w.txt", "-j", "4", *chosen)
    assert run.cases, run.stderr
    for case_id, case in run.cases.items():
        expected = rules.get(case_id.removesuffix("/elsewhere"), ["pass"])[0]
        allowed = ("pass", *BROKEN) if expected == "either" else (expected,)
        is_beyond_the_gpu = vramlab.backend == "gpu" and re.search(BEYOND_A_GPU, case["message"])
        if expected == "pass" or is_beyond_the_gpu:
            allowed += ("unsupported",)
        assert case.get("waived_verdict", case["verdict"]) in allowed, case
    if chosen:
        return
    assert rules.keys() <= run.cases.keys()

    # So that a rule cannot turn `unsupported` unseen. A search that may fail may also have passed.
    cases = run.cases.values()
    passed = sum(case["verdict"] == "pass" and case["id"] not in searches for case in cases)
    excused = sum(
        case["verdict"] == "unsupported" and bool(re.search(BEYOND_A_GPU, case["message"]))
        for case in cases
        if vramlab.backend == "gpu"
    )
    assert passed <= pinned_passes(name) <= passed + len(searches) + excused


@pytest.mark.slow
def test_the_pool_passes_through_pytorchs_interface(vramlab):
    pytest.importorskip("torch")
    chosen = [*ONE_PROCESS_EACH, "--case=alloc.thread.spares*"] if vramlab.backend == "gpu" else []
    run = vramlab.check("allocator", "torch-pool", "-j", "4", *chosen)
    assert run.code == 0, run.stdout + run.stderr
