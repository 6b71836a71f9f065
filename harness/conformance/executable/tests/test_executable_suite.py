"""Every case passes on sound executables, and fails on a defect planted for it."""

import re
from pathlib import Path

import pytest

from fixtures.defects.executable import DEFECTS, DESIGNS

NEED_TWO_DEVICES = {
    "exec.buffers.device",
    "exec.concurrent",
    "exec.const.once",
    "exec.const.shared",
    "exec.stable.baseline",
}


def not_passed(run):
    return {name: case["verdict"] for name, case in run.cases.items() if case["verdict"] != "pass"}


def expect_all_to_pass(vramlab, run):
    found = not_passed(run)
    on_one_gpu = dict.fromkeys(NEED_TWO_DEVICES, "unsupported")
    assert (run.code, len(run.cases)) == (0, 55), run.stdout
    assert not found or (vramlab.backend == "gpu" and found == on_one_gpu), run.stdout


@pytest.fixture
def build(objects_of, planted):
    """The library without its reader of files."""

    def build_subject(patches):
        sources = {f"allocators/executable/{name}.c": patch for name, patch in patches.items()}
        return planted(sources, *objects_of(["executable"], "json", "plan_file", *patches))

    return build_subject


def test_ours_passes_and_every_case_has_a_defect(vramlab):
    run = vramlab.check("executable", "-j", "4")
    expect_all_to_pass(vramlab, run)
    assert run.cases.keys() == {defect.case for defect in DEFECTS}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.uncounted
def test_other_sound_designs_raise_no_alarm(sim, build, design):
    expect_all_to_pass(sim, sim.check("executable", build(DESIGNS[design])))


def expect_to_be_caught(vramlab, build, defect):
    # It creates, runs and drops a result, so it shows that the subject is otherwise alive.
    unrelated = "exec.buffers.slice" if defect.case != "exec.buffers.slice" else "exec.out.plain"
    subject = build({Path(defect.source).stem: defect.patch})
    run = vramlab.check("executable", subject, "--case", defect.case, "--case", unrelated)
    case = run.cases[defect.case]
    assert (run.code, case["verdict"]) == (1, "crash" if "aborts" in defect.name else "fail"), case
    assert re.search(defect.reason, case["message"]), case["message"]
    assert run.cases[unrelated]["verdict"] == "pass", run.cases[unrelated]


@pytest.mark.parametrize("defect", DEFECTS, ids=lambda defect: defect.name)
@pytest.mark.uncounted
def test_a_planted_defect_is_caught_for_its_own_reason(sim, build, defect):
    expect_to_be_caught(sim, build, defect)


@pytest.mark.parametrize(
    "name",
    [
        "uploads are not awaited",
        "temps are freed before the wait",
        "every run waits",
        "extra streams do not wait for the main one",
        "origin: joining is left to the plan",
        "a wait does nothing",
        "a donor's stream is trusted",
    ],
)
def test_a_defect_of_order_is_caught_on_a_gpu(gpu, build, name):
    expect_to_be_caught(gpu, build, next(defect for defect in DEFECTS if defect.name == name))


def test_a_table_that_lacks_an_entry_is_refused(sim, build):
    run = sim.check("executable", build({"subject": {".resolve = vl_executable_resolve,": ""}}))
    assert run.code == 2
    assert "lacks the required 'resolve'" in run.stderr
