"""Subjects and tests that were written for 0.1.0, built against its headers, still work."""

import subprocess
import tarfile

import pytest


@pytest.fixture
def build_as_released(root, programs, cuda_include, tmp_path):
    with tarfile.open(root / "fixtures/formats/sources-0.1.0.tar.gz") as archive:
        for member in archive:
            if member.isfile():
                (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    native = programs.parent / "native"

    def build(name, *flags):
        command = ["cc", "-fPIC", "-Iinclude", f"-I{cuda_include}", f"{name}.c", "-o", name, *flags]
        command += [f"-L{native}/lib", f"-Wl,-rpath,{native}/lib,--allow-shlib-undefined"]
        subprocess.run([*command, native / "sim/libcudart.so.13"], cwd=tmp_path, check=True)
        return tmp_path / name

    return build


@pytest.mark.parametrize(
    ("kind", "name", "libraries", "cases"),
    [
        (
            "allocator",
            "chunk_cache",
            [],
            ["alloc.basic.*", "alloc.release.*", "alloc.fail.no_leak"],
        ),
        ("dispatcher", "dispatcher", ["-lvramlab_allocators"], ["dispatch.p*"]),
        ("executable", "executable", ["-lvramlab_executable"], ["exec.out.*"]),
    ],
)
def test_a_subject_passes(sim, build_as_released, kind, name, libraries, cases):
    subject = build_as_released(name, "-shared", *libraries)
    run = sim.check(kind, subject, *(f"--case={case}" for case in cases))
    passed = [case for case in run.cases.values() if case["verdict"] == "pass"]
    assert (run.code, len(passed) >= 3) == (0, True), run.stdout + run.stderr


def test_a_c_test_sweeps_the_pool(sim, build_as_released):
    run = sim.run(
        "--fail-on leak", build_as_released("use_pool", "-lvramlab", "-lvramlab_allocators")
    )
    assert run.code == 0, run.stderr
    assert run.result["faults_fired"] > 0
