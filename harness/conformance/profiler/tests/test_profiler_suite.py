"""Every case passes on sound profilers, and fails on a defect planted for it."""

import re
import subprocess

import pytest

from fixtures.defects.profiler import DEFECTS, DESIGNS

NEED_THE_SIMULATOR = {"prof.trace.issued/late", "prof.trace.issued/lost"}


def expect_all_to_pass(vramlab, run):
    found = {name: case["verdict"] for name, case in run.cases.items() if case["verdict"] != "pass"}
    on_a_gpu = dict.fromkeys(NEED_THE_SIMULATOR, "unsupported")
    assert (run.code, len(run.cases)) == (0, 61), run.stdout
    assert found == (on_a_gpu if vramlab.backend == "gpu" else {}), run.stdout


@pytest.fixture
def build(root, programs, cupti_includes, patched, tmp_path):
    """Links the build's own objects, so that a defect costs one file."""
    folder = programs.parent / "profiler/CMakeFiles"
    objects = {
        str(path.relative_to(folder / target)).removesuffix(".c.o"): path
        for target in ("profiler.dir", "subject_profiler.dir")
        for path in (folder / target).rglob("*.c.o")
    }
    includes = [*cupti_includes, root / "harness/include", root / "profiler/include"]

    def build_subject(patches):
        inputs = [path for name, path in objects.items() if name not in patches]
        for name, patch in patches.items():
            inputs.append(tmp_path / f"{name.replace('/', '_')}.c")
            inputs[-1].write_text(patched(f"profiler/{name}.c", patch))
        own = {(root / "profiler" / name).parent for name in patches}
        flags = [f"-iquote{path}" for path in sorted(own)] + [f"-I{path}" for path in includes]
        subject = tmp_path / "subject.so"
        command = ["cc", "-w", "-fPIC", "-shared", "-D_GNU_SOURCE", "-DCUDA_ENABLE_DEPRECATED"]
        subprocess.run([*command, *flags, "-o", subject, *inputs, "-lgcov"], check=True)
        return subject

    return build_subject


def test_ours_passes_and_every_case_has_a_defect(vramlab):
    run = vramlab.check("profiler", "-j", "4")
    expect_all_to_pass(vramlab, run)
    assert run.cases.keys() == {defect.case for defect in DEFECTS}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.uncounted
def test_other_sound_designs_raise_no_alarm(sim, build, design):
    expect_all_to_pass(sim, sim.check("profiler", build(DESIGNS[design])))


def expect_to_be_caught(vramlab, build, defect):
    unrelated = "prof.activity.graph" if defect.case.startswith("prof.pool") else "prof.pool.cap"
    if defect.name == "a buffer is both cached and reclaimed":  # which no trace survives
        unrelated = "prof.annot.lookup"
    subject = build({defect.source.removeprefix("profiler/").removesuffix(".c"): defect.patch})
    exactly = [name if "/" in name else f"{name}/" for name in (defect.case, unrelated)]
    run = vramlab.check("profiler", subject, *(f"--case={name}" for name in exactly))
    case = run.cases[defect.case]
    assert (run.code, case["verdict"] in ("fail", "crash")) == (1, True), case
    assert re.search(defect.reason, case["message"]), case["message"]
    assert run.cases[unrelated]["verdict"] == "pass", run.cases[unrelated]


@pytest.mark.parametrize("defect", DEFECTS, ids=lambda defect: defect.name)
@pytest.mark.uncounted
def test_a_planted_defect_is_caught_for_its_own_reason(sim, build, defect):
    expect_to_be_caught(sim, build, defect)


@pytest.mark.parametrize(
    "name", ["calls share a correlation id", "the rest of the last buffer goes uncounted"]
)
def test_a_defect_is_caught_through_the_real_cupti(gpu, build, name):
    expect_to_be_caught(gpu, build, next(defect for defect in DEFECTS if defect.name == name))


def test_a_profiler_with_only_the_required_entries_is_not_passed_on_the_rest(sim, build):
    size = "offsetof(vl_profiler_ops, flush)"
    subject = build({"subject": {".struct_size = sizeof ops": f".struct_size = {size}"}})
    run = sim.check("profiler", subject)
    assert {case["verdict"] for case in run.cases.values()} == {"pass", "unsupported"}
    assert run.cases["prof.corr.join"]["message"] == "it has no push_scope()"
    assert run.cases["prof.trace.issued"]["verdict"] == "pass"
