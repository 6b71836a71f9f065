"""What the doctor says of a program must be what `run` then finds."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from vramlab.workflows.doctor import elf

MAIN = "#include <cuda_runtime_api.h>\nint main(void) { void *a; return cudaMalloc(&a, 9); }"


def doctor(vramlab, *words, **options):
    return vramlab(
        "doctor", "--backend", vramlab.backend, "--json", "result.json", *words, **options
    )


@pytest.fixture
def static(compile_source, cuda_include):
    runtime = next(cuda_include.parent.glob("lib*/libcudart_static.a"))
    return lambda *flags, name="static": compile_source(name, MAIN, *flags, runtime=runtime)


def test_the_back_end_is_really_tried(vramlab):
    run = doctor(vramlab)
    assert (run.code, run.result["summary"]) == (0, "ready"), run.stdout
    assert vramlab.backend in run.result["working"]
    assert "a limit and a fault rule both took effect" in run.stdout


def test_a_back_end_that_does_not_work_fails(sim, compile_source):
    hidden = sim("doctor", "--backend", "gpu", env={"CUDA_VISIBLE_DEVICES": ""})
    assert (hidden.code, "does not work here" in hidden.stdout) == (1, True)
    bypass = compile_source("bypass.so", "int cuMemAlloc_v2(void) { return 0; }", runtime=None)
    front = sim.folder / "native/front"
    shutil.copytree(os.environ["VRAMLAB_NATIVE"], front.parent, copy_function=os.symlink)
    (front / "libcuda.so.1").unlink()
    shutil.copy(bypass, front / "libcuda.so.1")
    broken = doctor(sim, env={"VRAMLAB_NATIVE": str(front.parent)})
    assert (broken.code, "sim" in broken.result["working"]) == (1, False)
    assert "PROBLEM: a small test failed" in broken.stdout


def test_missing_tools_are_named_and_fail_nothing(sim):
    run = doctor(sim, env={"PATH": "/nowhere", "CXX": ""})
    assert run.code == 0
    assert "install binutils" in run.stdout
    assert "install g++" in run.stdout


@pytest.mark.parametrize(
    ("strip", "answer"), [("--strip-debug", "yes"), ("--strip-all", "no"), ("-x", "no")]
)
def test_a_static_runtime_needs_its_symbols_on_the_simulator(sim, static, strip, answer):
    subprocess.run(["strip", strip, program := static(name="with space")], check=True)
    run = doctor(sim, program)
    assert run.result["intercepted"] == {"gpu": "yes", "sim": answer}
    assert ("-cudart shared" in run.stdout) == (answer == "no")
    assert run.code == sim.run("", program).code == doctor(sim, "--run", program).code


def test_a_stripped_runtime_is_found_in_a_library_and_behind_a_launcher(
    sim, static, compile_source
):
    library = static("-s", "-Dmain=work", name="libwork.so")
    program = compile_source("user", "int main(void) { return work(); }", library, runtime=None)
    for command in [program], ["timeout", "9", program], [library]:
        run = doctor(sim, *command)
        assert (run.code, "libwork.so has a static runtime with" in run.stdout) == (3, True)


def test_a_program_is_not_run_unless_that_is_asked_for(sim):
    (script := sim.folder / "job").write_text("#!/usr/bin/env sh\ntouch ran; steps take=9")
    script.chmod(0o755)
    assert doctor(sim, script).result["intercepted"]["sim"] == "unknown"
    assert not (sim.folder / "ran").exists()
    run = doctor(sim, "--run", script)
    assert (run.code, run.result["intercepted"]["sim"]) == (0, "yes"), run.stdout
    assert "it made 1 allocation and exited with code 0" in run.stdout


def test_a_flag_after_the_program_is_not_silently_the_programs(sim):
    assert "put --run before the program" in doctor(sim, "true", "--run").stderr
    assert doctor(sim, "--", "true", "--run").result["command"] == ["true", "--run"]


def test_a_run_with_no_cuda_call_is_a_no(sim):
    run = doctor(sim, "--run", sys.executable, "-Sc", "raise SystemExit('no data')")
    assert (run.code, "no CUDA call was seen" in run.stdout) == (3, True)
    assert "and said: no data" in run.stdout


def test_calls_that_the_simulator_lacks_are_named(sim, program):
    plain = program("cudaMemcpy(a, b, 0, 0);", "", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
    assert doctor(sim, plain).result["intercepted"]["sim"] == "yes"
    run = doctor(sim, program("cudaMalloc(&a, 1); cudaGraphicsUnregisterResource(0);"))
    assert run.result["intercepted"]["sim"] == "unknown"
    assert "imports cudaGraphicsUnregisterResource, which the simulator lacks" in run.stdout


def test_what_the_loader_would_refuse_has_a_cure(sim, program, compile_source):
    def says(*command):
        run = doctor(sim, *command)
        assert (run.code, run.result["intercepted"]["sim"]) == (3, "no"), run.stdout
        return run.stdout

    bare = ["cc", "-xc", "-", "-nostdlib", "-static", "-o", sim.folder / "bare"]
    subprocess.run(bare, input=b"void _start(void) {}", check=True)
    assert "without -static" in says("./bare")
    assert "glibc" in says(program("", "", "-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1"))
    assert "/no/loader, missing" in says(program("", "", "-Wl,--dynamic-linker=/no/loader"))
    assert "put vramlab after env" in says("env", "-i", "steps")

    old = compile_source("libcudart.so", "int cudaFree() {}", "-Wl,-soname,libcudart.so.11.0")
    user = compile_source("user", "int main() { cudaFree(); }", "-Wl,-rpath,$ORIGIN", runtime=old)
    assert "LD_LIBRARY_PATH" in says(user)
    old.rename(old.with_suffix(".so.11.0"))
    assert "not for libcudart.so.11.0" in says(user)

    image = bytearray(user.read_bytes())
    image[18] = 183  # AArch64
    user.write_bytes(image)
    assert "not built for x86-64" in says(user)


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_a_setuid_program_is_a_no(sim, program):
    os.chown(built := program("cudaFree(0);"), 12345, -1)
    built.chmod(0o4755)
    assert "setuid" in doctor(sim, built).stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"hello", "is not a program"),
        (b"#!/bin/sh\r\n", "Unix line ends"),
        (b"#!./job\n", "is not a program"),
        (b"\x7fELF\x02\x01", "cut short"),
    ],
)
def test_what_is_no_program_is_bad_usage(sim, content, message):
    (sim.folder / "job").write_bytes(content)
    (sim.folder / "job").chmod(0o755)
    run = doctor(sim, "./job")
    assert (run.code, message in run.stderr) == (2, True), run.stderr


def test_a_damaged_file_is_read_or_refused(program, tmp_path):
    sound, chance, refused = program("cudaFree(0);").read_bytes(), random.Random(1), 0
    for _ in range(300):
        image = bytearray(sound)
        for _ in range(12):  # the headers lie at the two ends
            image[chance.randrange(-2400, 800)] = chance.choice([0, 255, chance.randrange(256)])
        (tmp_path / "damaged").write_bytes(image)
        try:
            elf.read(tmp_path / "damaged")
        except ValueError:
            refused += 1
    assert 0 < refused < 300
