"""Real frameworks. Those that are not installed are skipped; ci/test --frameworks installs them."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TORCH = ["torch", "torch-expandable", "torch-async"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_thrust_built_with_plain_nvcc_runs_out_and_recovers(vramlab, root, tmp_path):
    subprocess.run(
        ["nvcc", "-g", root / "fixtures/frameworks/thrust_vectors.cu", "-o", tmp_path / "thrust"],
        check=True,
    )
    run = vramlab.run("--limit 256M --fail-on leak", tmp_path / "thrust")
    assert (run.code, run.lines) == (0, ["bad_alloc after 16 vectors", "recovered with 42"]), (
        run.stderr
    )
    assert run.result["kernels_skipped"] == 0

    # Neither the static runtime nor Thrust is the site, with debug information or without.
    subprocess.run(["strip", "--strip-debug", tmp_path / "thrust"], check=True)
    stripped = vramlab.run("--limit 256M", tmp_path / "thrust")
    for place, result in ("thrust_vectors.cu:", run.result), ("thrust+0x", stripped.result):
        assert place in result["refusals"][0]["site"]
        assert result["refusals"][0]["site"].endswith("(main)")


def need(framework):
    """Returns the package's directory."""
    package = framework.partition("-")[0]
    try:
        return Path(importlib.util.find_spec(package).submodule_search_locations[0])
    except (AttributeError, ModuleNotFoundError):
        pytest.skip(f"needs {package}")


@pytest.mark.parametrize("framework", [*TORCH, "cupy", "cupy-async"])
def test_a_framework_meets_its_own_out_of_memory_error_and_recovers(vramlab, root, framework):
    need(framework)
    run = vramlab.run(
        "--limit 1G", sys.executable, root / "fixtures/frameworks/exhaust.py", framework
    )
    assert (run.code, run.lines[-1:]) == (0, ["recovered"]), run.stderr
    assert run.result["peak_bytes"] <= 1 << 30
    assert run.result["leaked_bytes"] == 0
    if framework in TORCH:
        assert (
            "total capacity of 1024.00 MiB" in run.stdout
            or "Device limit            : 1024.00 MiB" in run.stdout
        )


def test_jax_meets_its_own_out_of_memory_error(gpu, root):
    need("jax")
    run = gpu.run("--limit 1G", sys.executable, root / "fixtures/frameworks/exhaust.py", "jax")
    assert (run.code, run.lines[-1:]) == (0, ["recovered"]), run.stderr
    assert "RESOURCE_EXHAUSTED" in run.stdout


@pytest.mark.parametrize("framework", [*TORCH, "cupy", "jax"])
def test_with_no_limit_or_fault_a_frameworks_output_is_unchanged(gpu, root, framework):
    need(framework)
    command = [sys.executable, root / "fixtures/frameworks/compute.py", framework]
    run = gpu.run("", *command)
    assert (run.code, run.stdout) == (0, subprocess.check_output(command, text=True)), run.stderr
    assert run.result["allocations"] > 0


def test_rmms_resources_meet_their_own_out_of_memory_error_and_recover(sim, root, compile_source):
    include = need("librmm") / "include"
    flags = [
        "-std=c++17",
        "-DLIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE",
        "-DFMT_HEADER_ONLY",
        "-DSPDLOG_FMT_EXTERNAL",
    ]
    flags += [f"-I{include / folder}" for folder in (".", "rapids", "rapids/libcudacxx")]
    text = (root / "fixtures/frameworks/rmm_resources.cpp").read_text()
    program = compile_source(
        "rmm", text, include / "rmm/logger_impl/logger.cpp", *flags, language="cpp"
    )
    for resource, chunks in (("pool", 16), ("arena", 8), ("async", 16)):
        run = sim.run("--limit 1G --fail-on leak", program, resource)
        assert (run.code, run.lines) == (
            0,
            [f"out_of_memory after {chunks} chunks", "recovered"],
        ), run.stderr


def test_a_program_built_for_cuda_12_sees_the_same_card(sim, compile_source):
    runtime = need("nvidia.cuda_runtime")
    text = r"""
        #include <cuda_runtime_api.h>
        #include <stdio.h>
        int main(void) {
            struct cudaDeviceProp card;
            enum cudaStreamCaptureStatus status;
            void *block;
            cudaGetDeviceProperties(&card, 0);
            printf("%d %zu %d.%d %d %d\n", CUDART_VERSION / 1000, card.totalGlobalMem, card.major,
                   card.minor, card.multiProcessorCount, card.clusterLaunch);
            cudaMallocManaged(&block, 100, cudaMemAttachGlobal);
            cudaMemPrefetchAsync(block, 100, cudaCpuDeviceId, 0);
            cudaMemAdvise(block, 100, cudaMemAdviseSetPreferredLocation, 0);
            cudaStreamGetCaptureInfo(0, &status, 0, 0, 0, 0);
            return cudaGetLastError();
        }"""
    for name in ("libcudart.so.12", "libcudart_static.a"):
        program = compile_source(
            "twelve", text, f"-I{runtime / 'include'}", runtime=runtime / "lib" / name
        )
        run = sim.run("--limit 1G --card RTX4090", program)
        assert (run.code, run.lines) == (0, [f"12 {1 << 30} 8.9 128 0"]), run.stderr
