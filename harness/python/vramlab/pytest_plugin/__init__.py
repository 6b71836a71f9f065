"""Markers that limit, fail, sweep and leak-check a test, and a gate on each test's peak.

pytest loads this by its entry point.
"""

import functools
import os
import sys
from collections.abc import Generator

import pytest

_MARKERS = {
    "vramlab_limit": "(size): run the test on a device of this size, such as '256M'",
    "vramlab_fail": "(rule, ...): fail the calls that the rules pick, such as 'alloc:nth=2'",
    "vramlab_sweep": "(point='memory', mode='once', raises=None, warm_up=True): run the test "
    "again and again, failing each of its calls in turn",
    "vramlab_no_leaks": ": fail the test if it ends holding more than it began with",
}
_RESTARTED = "VRAMLAB_PYTEST_PID"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("vramlab")
    group.addoption("--vramlab", action="store_true", help="restart pytest under `vramlab run`")
    group.addoption(
        "--vramlab-backend", choices=("auto", "gpu", "sim"), help="the same, on this back end"
    )
    group.addoption("--vramlab-json", metavar="FILE", help="the same, and save each test's peak")
    group.addoption(
        "--vramlab-baseline",
        metavar="FILE",
        help="the same, and fail a test whose peak outgrew the one that this file saved",
    )
    group.addoption(
        "--vramlab-tolerance",
        default="2%",
        metavar="N%|SIZE",
        help="how much a peak may grow (default 2%%)",
    )


def _measures_peaks(config: pytest.Config) -> bool:
    return bool(config.getoption("--vramlab-json") or config.getoption("--vramlab-baseline"))


def pytest_configure(config: pytest.Config) -> None:
    for name, description in _MARKERS.items():
        config.addinivalue_line("markers", name + description)
    if _measures_peaks(config):
        from vramlab.errors import VramlabError
        from vramlab.pytest_plugin.peaks import Peaks

        try:
            config.pluginmanager.register(Peaks(config), "vramlab-peaks")
        except VramlabError as error:
            raise pytest.UsageError(str(error)) from error


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    backend = config.getoption("--vramlab-backend")
    if not backend and not config.getoption("--vramlab") and not _measures_peaks(config):
        return
    from vramlab.testing import is_intercepted

    if is_intercepted():
        return
    if os.environ.get(_RESTARTED) == str(os.getppid()):
        raise pytest.UsageError("--vramlab: this Python cannot be intercepted; is it a static one?")
    if capture := config.pluginmanager.getplugin("capturemanager"):
        capture.stop_global_capturing()
    sys.stdout.flush()
    # The marked tests say for themselves whether they were exercised.
    run = ["run", *(["--backend", backend] if backend else []), "--allow-unexercised", "--"]
    words = [sys.executable, "-m", "vramlab", *run, sys.executable, *sys.orig_argv[1:]]
    os.execve(sys.executable, words, os.environ | {_RESTARTED: str(os.getpid())})


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    with pytest.MonkeyPatch.context() as patch:
        if any(map(item.get_closest_marker, _MARKERS)):
            from vramlab.pytest_plugin.marked_tests import run_marked

            patch.setattr(item, "runtest", functools.partial(run_marked, item, item.runtest))
        yield
