"""A C test that ignores every status still cannot pass having tested nothing."""

import subprocess

import pytest

CARELESS = """
    vl_scope *scope;
    vl_scope_begin(&scope, NULL);
    vl_scope_fail(scope, "alloc:nth=2", NULL);
    printf("%d", vl_scope_end(scope, NULL));"""


@pytest.fixture
def careless(program, programs):
    library = programs.parent / "native/lib/libvramlab.so"
    flags = [library, f"-Wl,-rpath,{library.parent}", "-Wl,--as-needed"]
    return program(CARELESS, "#include <vramlab/testing.h>", *flags)


def test_arming_outside_a_run_fails_aloud(careless):
    done = subprocess.run([careless], capture_output=True, text=True, check=False)
    assert done.stdout == "4"
    assert "start this program with `vramlab run --`" in done.stderr


def test_an_unheeded_fault_that_never_fired_fails_the_run(vramlab, careless):
    run = vramlab.run("", careless)
    assert (run.code, run.stdout) == (3, "4")
    assert "alloc:nth=2 never fired" in run.result["unexercised"][0]
