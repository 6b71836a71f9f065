"""Measures each test's peak, saves the peaks, and fails a test that outgrew its baseline."""

import ctypes
import gc
import itertools
import linecache
import re
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from vramlab import errors, reports, testing
from vramlab.base import inputs
from vramlab.base.files import check_writable, write_atomically
from vramlab.base.text import plural, printable
from vramlab.errors import VramlabError
from vramlab.frameworks.caches import is_switched_off
from vramlab.machine.backend import Backend
from vramlab.reports.text.compare import part_rows
from vramlab.results.common import new_header
from vramlab.results.compare import PeakOfTest, PytestResult, SourceLine
from vramlab.results.simulator import no_figures
from vramlab.results.validation import bad_field
from vramlab.workflows.compare import Side, Tolerance, compare, compare_test

_MOST_LINES = 50
_MEASURED_RECORD = 42  # so that `run` does not put the failure down to a guess of the simulator's
_SITE = re.compile(r"(.+):([0-9]+)(?: \((.*)\))?")
_BLIND = (
    "a framework's cache hides what the tests allocate; for JAX, set "
    "XLA_PYTHON_CLIENT_ALLOCATOR=platform, and otherwise run with no --no-tensors or --no-stacks"
)


class _Window:
    """core/window.h says what counts."""

    def __init__(self) -> None:
        self._core = ctypes.CDLL(None)
        self._core.vl_window_peak.restype = ctypes.c_uint64
        self._core.vl_window_row.restype = self._core.vl_window_is_blind.restype = ctypes.c_bool
        self._sites: dict[int, str] = {}  # by origin

    def open(self) -> None:
        """Each test pays for its own workspaces, and has its garbage collected at like moments."""
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            getattr(torch._C, "_cuda_clearCublasWorkspaces", lambda: None)()
        gc.collect(1)
        self._core.vl_window_open()

    @property
    def is_blind(self) -> bool:
        return bool(self._core.vl_window_is_blind()) and not is_switched_off("XLA")

    def _site(self, index: int, origin: int) -> str:
        if origin not in self._sites:
            text = ctypes.create_string_buffer(1024)
            self._core.vl_window_site(ctypes.c_size_t(index), text, ctypes.c_size_t(len(text)))
            self._sites[origin] = text.value.decode(errors="replace")
        return self._sites[origin]

    def read(self, name: str) -> PeakOfTest:
        lines: dict[str, SourceLine] = {}
        figures = (ctypes.c_uint64 * 3)()
        for index in itertools.count():
            if not self._core.vl_window_row(ctypes.c_size_t(index), figures):
                break
            site = self._site(index, figures[0])
            line = lines[site] = lines.get(site) or _source_line(site)
            line["bytes"] += figures[1]
            line["most_bytes"] += figures[2]
        ranked = sorted(lines.values(), key=lambda line: (-line["bytes"], -line["most_bytes"]))
        peak = self._core.vl_window_peak()
        return {
            "name": name,
            "passed": True,
            "allocated_bytes": peak,
            "lines": ranked[:_MOST_LINES],
        }


def _source_line(site: str) -> SourceLine:
    parts = _SITE.fullmatch(site)
    file, line, function = (parts[1], int(parts[2]), parts[3] or "") if parts else ("", 0, "")
    source = linecache.getline(file, line).strip()[:200]
    return SourceLine(
        site=site, file=file, line=line, function=function, source=source, bytes=0, most_bytes=0
    )


def _card() -> tuple[str, int]:
    """Asked last, since a test may fork, or choose devices, before CUDA starts."""
    driver, name, total = ctypes.CDLL(None), ctypes.create_string_buffer(256), ctypes.c_size_t()
    if not driver.cuInit(0) and not driver.cuDeviceGetName(name, len(name), 0):
        driver.cuDeviceTotalMem_v2(ctypes.byref(total), 0)
    return name.value.decode(errors="replace"), total.value


def _backend() -> Backend:
    return Backend("gpu" if testing.kernels_run() else "sim")


def _load(path: Path) -> PytestResult:
    cure = "write one with --vramlab-json"
    try:
        saved = inputs.parse_json(path.read_bytes())
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise VramlabError(f"cannot read the baseline {path}: {why}; {cure}") from error
    if bad_field(saved, PytestResult):
        raise VramlabError(f"{path} does not hold tests' peaks, or is damaged; {cure}")
    if saved["backend"] != _backend().name:
        raise VramlabError(f"{path} is of another back end, so its peaks cannot be compared")
    baseline: PytestResult = saved
    return baseline


class Peaks:
    """A plugin. Peaks travel on the tests' reports, so that pytest-xdist's workers send them."""

    def __init__(self, config: pytest.Config) -> None:
        folder, self._config = config.invocation_params.dir, config
        output, baseline = (config.getoption(f"--vramlab-{name}") for name in ("json", "baseline"))
        self._output = output and folder / output
        self._tolerance = Tolerance.parse(config.getoption("--vramlab-tolerance"))
        self._baseline = Side(str(baseline), _load(folder / baseline)) if baseline else None
        self._known: dict[str, PeakOfTest] = {}
        if self._baseline and self._baseline.result["kind"] == "pytest":
            self._known = {
                one["name"]: one for one in self._baseline.result["tests"] if one["passed"]
            }
        if baseline and output and (folder / baseline).resolve() == self._output.resolve():
            raise VramlabError("--vramlab-json would replace the baseline; name another file")
        if self._output:
            check_writable("--vramlab-json", self._output)
        self._window = _Window()
        self._pieces: list[PeakOfTest] = []  # of the test under way, and its shared fixtures
        self._measuring = ""
        self._tests: dict[str, PeakOfTest] = {}
        self._is_blind = False
        self._outgrown = 0
        self._messages: list[str] = []

    def _measure(self, name: str) -> None:
        """Ends what was being measured, and begins on this."""
        if self._measuring:
            self._pieces.append(self._window.read(self._measuring))
        self._measuring = name
        if name:
            self._window.open()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        self._pieces, self._measuring = [], ""
        self._measure(item.nodeid)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, None, None]:
        """A fixture that tests share has a peak of its own, whichever of them comes first."""
        if fixturedef.scope == "function" or not (outer := self._measuring):
            yield
            return
        index = f"[{request.param_index}]" if hasattr(request, "param") else ""
        owner = f" of {request.node.nodeid}" if request.node.nodeid else ""
        self._measure(f"the fixture {fixturedef.argname}{index}{owner}")
        outcome: Any = yield
        self._measure(outer)
        self._pieces[-1]["passed"] = not outcome.excinfo

    def _growth(self, peaks: list[PeakOfTest]) -> list[str]:
        lines = []
        for peak in peaks:
            base = self._known.get(peak["name"])
            if base and (part := compare_test(base, peak, self._tolerance))["verdict"] == "grew":
                lines.append(f"{peak['name']} outgrew its baseline by over {self._tolerance.text}")
                lines += [printable(f"  {label:<11}{text}") for label, text in part_rows(part)]
        return lines

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if not self._measuring or (report.when == "setup" and report.passed):
            return
        self._measure("")
        pieces = sorted(self._pieces, key=lambda piece: piece["allocated_bytes"])
        peaks = {piece["name"]: piece for piece in pieces}
        own = peaks[item.nodeid]
        own["passed"] = report.passed
        if report.skipped:
            del peaks[item.nodeid]
        item.user_properties.append(("vramlab_peak_bytes", own["allocated_bytes"]))
        report.vramlab_peaks, report.vramlab_is_blind = [*peaks.values()], self._window.is_blind
        if not report.failed and (lines := self._growth(report.vramlab_peaks)):
            report.outcome, report.longrepr = "failed", "\n".join(lines)
            report.vramlab_outgrew = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._tests |= {peak["name"]: peak for peak in getattr(report, "vramlab_peaks", ())}
        self._is_blind |= getattr(report, "vramlab_is_blind", False)
        self._outgrown += getattr(report, "vramlab_outgrew", False)

    def _result(self) -> PytestResult:
        tests = sorted(self._tests.values(), key=lambda test: test["name"])
        count, (name, total) = sum(bool(test["allocated_bytes"]) for test in tests), _card()
        obstacles = [_BLIND] if self._is_blind else [] if count else ["no test took device memory"]
        code = errors.OK if all(test["passed"] for test in tests) else errors.FINDINGS
        return {
            "kind": "pytest",
            **new_header(_backend()),
            **no_figures(),
            "seed": None,
            "card_name": name,
            "card_bytes": total,
            "tests": tests,
            "obstacles": obstacles,
            "exit_code": code or (errors.UNEXERCISED if obstacles else errors.OK),
            "summary": f"measured {plural(count, 'peak')}",
        }

    def _conclude(self) -> int:
        result = self._result()
        code, problems = errors.UNEXERCISED if result["obstacles"] else 0, result["obstacles"]
        if self._output:
            write_atomically(self._output, reports.render("json", result))
            self._messages.append(f"{result['summary']}, and saved them in {self._output}")
        if self._baseline:
            found = compare(self._baseline, Side("this run", result), self._tolerance)
            code, problems = found["exit_code"], found["obstacles"]
            self._messages += [found["summary"], *found["warnings"]]
        self._messages += problems
        return code

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """A session that was interrupted, or ran no test, saves nothing."""
        is_whole = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if hasattr(self._config, "workerinput") or self._config.option.collectonly or not is_whole:
            return
        if session.testsfailed == self._outgrown:
            ctypes.CDLL(None).vl_record_text(_MEASURED_RECORD, b"")
        try:
            code = self._conclude()
        except VramlabError as error:
            code = session.exitstatus = pytest.ExitCode.USAGE_ERROR
            self._messages.append(str(error))
        session.exitstatus = session.exitstatus or code

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for message in self._messages:
            terminalreporter.write_line(printable(f"vramlab: {message}"))
