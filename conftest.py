"""Fixtures for every test. The preset `test` or `coverage` must be built; ci/test sees to that."""

import atexit
import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parent
_PRESET = "test" if (ROOT / "build/test").exists() else "coverage"
BUILD = Path(os.environ.get("VRAMLAB_BUILD", ROOT / "build" / _PRESET))
os.environ["VRAMLAB_NATIVE"] = str(BUILD / "native")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start vramlab thousands of times

from fixtures.warm_start import WarmStarter  # noqa: E402
from vramlab.machine.backend import choose_backend, find_runtime  # noqa: E402

LAUNCH = [sys.executable, str(ROOT / "scripts/launch.py")]
TIMEOUT_SECONDS = 500
# The program's own tracebacks pass through `run`. These frames are only ever vramlab's.
OUR_TRACEBACK = re.compile(r'File ".*/vramlab/(cli|workflows|trials|reports)/')


@functools.cache
def warm_starter():
    starter = WarmStarter(os.environ | {"PYTHONPATH": str(ROOT / "harness/python")})
    atexit.register(starter.close)
    return starter


class Outcome(NamedTuple):
    code: int
    stdout: str
    stderr: str
    result: dict

    @property
    def lines(self):
        return self.stdout.splitlines()

    @property
    def outcomes(self):
        return [trial["outcome"] for trial in self.result["trials"]]

    @property
    def cases(self):
        return {case["id"]: case for case in self.result["cases"]}


class Vramlab:
    """Runs the command line as a user would."""

    def __init__(self, folder, backend):
        self.folder = folder
        self.backend = backend
        self.command = list(LAUNCH)
        self.environment = os.environ | {"PYTHONPATH": str(ROOT / "harness/python")}
        # Shared, so that what is built against a framework is built once.
        self.environment["XDG_CACHE_HOME"] = str(ROOT / "build/cache")
        self.environment["PATH"] = f"{BUILD / 'programs'}:{os.environ['PATH']}"
        if backend == "gpu":  # the fixtures carry no search path, and need NVIDIA's runtime there
            folders = [os.environ.get("LD_LIBRARY_PATH"), str(find_runtime().parent)]
            self.environment["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))

    def _start(self, words, environment, options):
        command = [*self.command, *map(str, words)]
        is_plain = self.command == LAUNCH and not options and not os.getenv("VRAMLAB_COLD_STARTS")
        if is_plain and (
            done := warm_starter().run(command, self.folder, environment, TIMEOUT_SECONDS)
        ):
            return done
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            cwd=self.folder,
            env=environment,
            timeout=TIMEOUT_SECONDS,
            check=False,
            **options,
        )

    def __call__(self, *words, env=None, **options):
        done = self._start(words, self.environment | (env or {}), options)
        saved = self.folder / "result.json"
        result = json.loads(saved.read_text()) if saved.exists() else {}
        saved.unlink(missing_ok=True)
        assert not OUR_TRACEBACK.search(done.stderr), done.stderr
        if words[:1] not in (("run",), ("profile",)):
            assert "Traceback" not in done.stderr.replace("said: Traceback", ""), done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr, result)

    def run(self, flags, *command, **options):
        return self.on_program("run", flags, *command, **options)

    def sweep(self, flags, *command, **options):
        return self.on_program("sweep", flags, *command, **options)

    def fit(self, flags, *command, **options):
        return self.on_program("fit", flags, *command, **options)

    def on_program(self, name, flags, *command, **options):
        words = [name, "--backend", self.backend, "--json", "result.json", *shlex.split(flags)]
        if self.backend == "gpu" and name != "run":  # each trial's context then starts sooner
            options["env"] = {"CUDA_DEVICE_MAX_CONNECTIONS": "1"} | options.get("env", {})
        return self(*words, "--", *command, **options)

    def steps(self, flags, steps, **options):
        return self.run(flags, BUILD / "programs/steps", *steps.split(), **options)

    def check(self, *words, **options):
        return self("check", *words, "--backend", self.backend, "--json", "result.json", **options)

    def shell(self, line):
        return subprocess.run(
            ["/bin/sh", "-c", line],
            capture_output=True,
            text=True,
            errors="surrogateescape",
            cwd="/",
            env=self.environment,
            check=False,
        )


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and choose_backend("auto").simulated:
        pytest.skip("needs a GPU")
    release = item.get_closest_marker("uncounted") and os.getenv("VRAMLAB_RELEASE_NATIVE")
    os.environ["VRAMLAB_NATIVE"] = release or str(BUILD / "native")


@pytest.fixture
def sim(tmp_path):
    return Vramlab(tmp_path, "sim")


@pytest.fixture(params=[pytest.param("gpu", marks=pytest.mark.gpu)])
def gpu(tmp_path):
    return Vramlab(tmp_path, "gpu")


@pytest.fixture(params=["sim", pytest.param("gpu", marks=pytest.mark.gpu)])
def vramlab(request, tmp_path):
    """On each back end in turn."""
    return Vramlab(tmp_path, request.param)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def programs():
    return BUILD / "programs"


@pytest.fixture
def program(compile_source):
    """Builds a program, with debug information, from its main()'s body and what precedes it."""

    def build(body, before="", *flags, name="program"):
        headers = "cuda_runtime_api stdio stdlib string unistd fcntl pthread time".split()  # noqa: SIM905
        includes = "".join(f"#include <{header}.h>\n" for header in headers)
        source = (
            f"{includes}#define MIB (1ul << 20)\n{before}\nint main() {{ void *a, *b;\n{body}\n}}"
        )
        return compile_source(name, source, "-g", "-pthread", *flags)

    return build


def headers_of(part):
    cache = (BUILD / "CMakeCache.txt").read_text().splitlines()
    entry = next(line for line in cache if line.startswith(f"VRAMLAB_{part}_INCLUDE"))
    return Path(entry.partition("=")[2])


@pytest.fixture(scope="session")
def cuda_include():
    return headers_of("CUDA")


@pytest.fixture(scope="session")
def cupti_includes():
    return [headers_of(part) for part in ("CUDA", "CUPTI", "NVTX")]


@pytest.fixture
def compile_source(tmp_path, cuda_include):
    """Builds C or C++ text against CUDA, as a library unless the name has no .so."""

    def build(name, text, *flags, language="c", runtime=BUILD / "native/sim/libcudart.so.13"):
        source, output = tmp_path / f"{name}.{language}", tmp_path / name
        source.write_text(text)
        includes = [
            cuda_include,
            ROOT / "harness/include",
            ROOT / "allocators/include",
            ROOT / "allocators",
        ]
        command = ["cc" if language == "c" else "c++", "-w", "-fPIC", "-o", output, source, *flags]
        command += ["-shared"] if name.endswith(".so") else []
        command += [f"-I{path}" for path in includes] + ([runtime] if runtime else [])
        subprocess.run(
            [*command, BUILD / "link_only/libcuda.so.1", "-Wl,--allow-shlib-undefined"], check=True
        )
        return output

    return build


@pytest.fixture(scope="module")
def browser(root):
    api = pytest.importorskip("playwright.sync_api", reason="needs Playwright; see ci/test --slow")
    names = ("chromium", "chromium-browser", "google-chrome", root / "build/chromium/chromium")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium; see ci/test --slow")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
