"""Markers that limit, fail, sweep and leak-check a test. pytest loads this by its entry point."""

import contextlib
import functools
import os
import sys
from collections.abc import Generator
from typing import Any

import pytest

_MARKERS = {
    "vramlab_limit": "(size): run the test on a device of this size, such as '256M'",
    "vramlab_fail": "(rule, ...): fail the calls that the rules pick, such as 'alloc:nth=2'",
    "vramlab_sweep": "(point='alloc', mode='once', raises=Exception, warm_up=True): run the test "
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


def pytest_configure(config: pytest.Config) -> None:
    for name, description in _MARKERS.items():
        config.addinivalue_line("markers", name + description)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    backend = config.getoption("--vramlab-backend")
    if not backend and not config.getoption("--vramlab"):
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


def _scopes(item: pytest.Item) -> list[contextlib.AbstractContextManager[object]]:
    from vramlab import testing

    makers: dict[str, Any] = {
        "vramlab_no_leaks": testing.no_leaks,
        "vramlab_limit": testing.limit,
        "vramlab_fail": testing.fail,
    }
    markers = filter(None, map(item.get_closest_marker, makers))
    return [makers[marker.name](*marker.args, **marker.kwargs) for marker in markers]


def _run_marked(item: pytest.Item, run: Any) -> None:
    __tracebackhide__ = True
    from vramlab import testing

    with contextlib.ExitStack() as scopes:
        for scope in _scopes(item):
            scopes.enter_context(scope)
        if not (marker := item.get_closest_marker("vramlab_sweep")):
            run()
            return
        if item.get_closest_marker("vramlab_fail") or _is_unittest(item):
            pytest.fail(
                "vramlab_sweep takes a plain test with no vramlab_fail; call vramlab.testing.sweep",
                pytrace=False,
            )
        counts = testing.sweep(
            run, **dict(zip(["point"], marker.args, strict=False)), **marker.kwargs
        )
        item.user_properties.append(("vramlab_trials", counts.trials))


def _is_unittest(item: pytest.Item) -> bool:
    """These report their exceptions and do not raise them, so a sweep would see none."""
    import unittest

    return issubclass(getattr(item, "cls", None) or object, unittest.TestCase)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    with pytest.MonkeyPatch.context() as patch:
        if any(map(item.get_closest_marker, _MARKERS)):
            patch.setattr(item, "runtest", functools.partial(_run_marked, item, item.runtest))
        yield
