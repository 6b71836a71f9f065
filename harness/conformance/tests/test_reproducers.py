"""Each defect in docs/real-subjects.md is shown by a program that has no code of ours."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "fixtures/frameworks/reproducers"
REPRODUCERS = sorted(path for path in FOLDER.iterdir() if path.suffix in (".cpp", ".py"))
PACKAGES = {"rmm": "librmm", "torch": "torch", "cupy": "cupy"}


def rmm_flags(package):
    include = Path(package.submodule_search_locations[0], "include")
    flags = [f"-I{include / folder}" for folder in (".", "rapids", "rapids/libcudacxx")]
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
    command = [sys.executable, path]
    if path.suffix == ".cpp":
        headers = rmm_flags(package) if package else [f"-I{cuda_include}/cccl"]
        words = "-std=c++17", "-DNDEBUG", "-pthread", *headers
        command = [compile_source("repro", text, *words, language="cpp")]

    if vramlab.backend == "gpu" and not flags:
        done = subprocess.run(
            command, env=vramlab.environment, capture_output=True, text=True, check=False
        )
        assert "reproduced" in done.stdout + done.stderr, done
        return
    run = vramlab.run(flags, *command)
    has_shown = "reproduced" in run.stdout + run.stderr.partition("vramlab: ")[0]
    assert has_shown or run.code in (134, 139) or run.result["findings"], run.stderr
    if "--fail" in flags:
        assert run.result["faults_fired"]
        control = vramlab.run("", *command)
        assert control.code == 0, control.stderr
