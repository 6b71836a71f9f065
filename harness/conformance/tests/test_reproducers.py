"""Each defect in docs/reference/real-subjects.md is shown by a program that has no code of ours."""

import importlib.util
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "fixtures/frameworks/reproducers"
REPRODUCERS = sorted(path for path in FOLDER.iterdir() if path.suffix in (".cpp", ".py"))
PACKAGES = {"rmm": "librmm", "torch": "torch", "cupy": "cupy"}
# Those that cannot print "reproduced", and what shows their defect instead.
OTHER_ENDINGS = {
    "thrust_destructor_throws": "(?s)terminate called.*CUDA free failed.*SIGABRT",
    "torch_async_failed_free": "(?s)terminate called.*out of memory.*SIGABRT",
    "torch_async_guard_aborts": "(?s)terminate called.*SetDevice.*SIGABRT",
    "torch_expandable_other_device": "finding: race .*unmap",
    "torch_failed_event_query": "SIGSEGV",
}
# For those with no injected fault: what triggers the defect, and what must pass in its place.
CONTROLS = {
    "cub_device_not_restored": ("size_t{1} << 50", "1000"),
    "cub_free_race": (
        "other_thread = std::async(std::launch::async,",
        "other_thread = std::async(std::launch::deferred,",
    ),
    "cub_inherits_error": ("size_t{1} << 50", "1000"),
    "cub_per_thread_stream": (
        "&second, 1000, cudaStreamPerThread",
        "&second, 1000, cudaStreamLegacy",
    ),
    "cub_recycled_stream": ("cudaStreamDestroy(old);", ""),
    "cub_second_free": ("allocator.DeviceFree(first); // again", ""),
    "cupy_dropped_pool": ("del pool", "pool.free_all_blocks()"),
    "cupy_recycled_stream": ("del old", ""),
    "cupy_size_overflows": ("malloc(2**63)", "malloc(2**62)"),
    "cupy_size_wraps": ("malloc(2**64 - 1)", "malloc(2**62)"),
    "cupy_thread_exit": ("launch_host_func(done.wait, 10)", "synchronize()"),
    "rmm_arena_thread_exit": (
        "second = ALLOCATE(arena, 1024, cudaStreamPerThread)",
        "second = nullptr",
    ),
    "rmm_async_pool_leak": ("size_t{1} << 50", "1024"),
    "rmm_pool_third_stream": ("ALLOCATE(pool, 512 << 10, second.value());", ""),
    "rmm_size_wraps": ("resource, SIZE_MAX,", "resource, SIZE_MAX / 4,"),
    "torch_async_breaks_capture": ("submit(torch.cuda.empty_cache)", "submit(int)"),
    "torch_async_free_null": ("alloc(0)", "alloc(1)"),
    "torch_expandable_other_device": ("non_blocking=True", "non_blocking=False"),
    "torch_inherits_error": ("1 << 50", "1000"),
    "torch_size_wraps": ("alloc(-1)", "alloc(2**50)"),
}


def shown_by(run):
    """What the program said, how it ended, and the findings; nothing else of vramlab's words."""
    findings = "".join(
        f"\nfinding: {row['kind']} {row['message']}" for row in run.result["findings"]
    )
    ending = signal.Signals(run.code - 128).name if run.code > 128 else ""
    return f"{run.stdout}{run.stderr.partition('vramlab: ')[0]}{ending}{findings}"


def rmm_flags(package):
    include = Path(package.submodule_search_locations[0], "include")
    flags = [f"-I{include / folder}" for folder in (".", "rapids", "rapids/libcudacxx", FOLDER)]
    flags += ["-DLIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE", "-DFMT_HEADER_ONLY"]
    return [*flags, "-DSPDLOG_FMT_EXTERNAL", include / "rmm/logger_impl/logger.cpp"]


@pytest.mark.slow
@pytest.mark.parametrize("path", REPRODUCERS, ids=lambda path: path.stem)
def test_it_shows_its_defect_and_passes_without_its_fault(
    vramlab, path, compile_source, cuda_include
):
    project, text = path.name.partition("_")[0], path.read_text()
    package = project in PACKAGES and importlib.util.find_spec(PACKAGES[project])
    if package is None:
        pytest.skip(f"needs {PACKAGES[project]}")
    flags = "".join(re.findall(r"Run with: (.*)", text))
    if vramlab.backend == "gpu" and "--devices" in flags:
        pytest.skip("one GPU cannot show it")
    if vramlab.backend == "sim" and "Needs a GPU" in text:
        pytest.skip("the simulator cannot show it")

    def command_for(source):
        if path.suffix == ".py":
            (vramlab.folder / "repro.py").write_text(source)
            return [sys.executable, vramlab.folder / "repro.py"]
        headers = rmm_flags(package) if package else [f"-I{cuda_include}/cccl"]
        words = "-std=c++17", "-DNDEBUG", "-pthread", *headers
        return [compile_source("repro", source, *words, language="cpp")]

    def run_alone(command):
        return subprocess.run(
            command, env=vramlab.environment, capture_output=True, text=True, check=False
        )

    command, is_alone = command_for(text), vramlab.backend == "gpu" and not flags
    if is_alone:
        done = run_alone(command)
        assert "reproduced" in done.stdout + done.stderr, done
    else:
        run = vramlab.run(flags, *command)
        assert re.search(OTHER_ENDINGS.get(path.stem, "reproduced: "), shown_by(run)), run.stderr
        assert bool(run.result["faults_fired"]) == ("--fail" in flags)

    if "--fail" not in flags:
        trigger, harmless = CONTROLS[path.stem]
        assert trigger in text
        command = command_for(text.replace(trigger, harmless))
    if is_alone:
        done = run_alone(command)
        assert (done.returncode, "reproduced" in done.stdout + done.stderr) == (0, False), done
        return
    control = vramlab.run(re.sub(r"--fail \S+", "", flags), *command)
    assert (control.code, "reproduced" in shown_by(control)) == (0, False), control.stderr
