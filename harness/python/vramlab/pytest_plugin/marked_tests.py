"""Runs a test under its markers, and gives it the verdict that the command line would."""

import contextlib
import ctypes
import unittest
from collections.abc import Callable, Iterator

import pytest

from vramlab import testing
from vramlab.base.text import size
from vramlab.frameworks import card_properties

# It never fires, and only counts the calls.
_EVERY_CALL = f"*+tensor:nth={2**64 - 1}"


class _InlineSubtests:
    """pytest's own would report a trial's error as a failure, and hide it from the sweep."""

    def test(self, *_: object, **__: object) -> contextlib.nullcontext[None]:
        return contextlib.nullcontext()


def _findings() -> tuple[int, str]:
    core, message = ctypes.CDLL(None), ctypes.create_string_buffer(400)
    count = core.vl_read_findings(message, ctypes.c_size_t(len(message)))
    return count, message.value.decode(errors="replace")


@contextlib.contextmanager
def _no_findings() -> Iterator[None]:
    __tracebackhide__ = True
    core = ctypes.CDLL(None)
    before, kept_errors = _findings()[0], core.vl_tensor_kept_errors()
    yield
    count, latest = _findings()
    if count > before:
        pytest.fail(f"the test misused CUDA: {latest}", pytrace=False)
    if core.vl_tensor_kept_errors() > kept_errors:
        pytest.fail(
            "the test went on allocating while an out-of-memory exception kept tensors alive; "
            "retry outside the `except` block",
            pytrace=False,
        )


@contextlib.contextmanager
def _some_cuda_call() -> Iterator[None]:
    __tracebackhide__ = True
    scope, reads = testing.fail(_EVERY_CALL).__enter__(), card_properties.reads
    try:
        yield
    finally:
        with contextlib.suppress(testing.UnfiredError):
            scope.__exit__(None)
    if not scope.counts.calls_matched and card_properties.reads == reads:
        raise testing.UnfiredError("the test made no CUDA call, so its markers tested nothing")


@contextlib.contextmanager
def _limit(marker: pytest.Mark) -> Iterator[None]:
    """Fixtures are set up outside the limit, since a wider one would keep its error."""
    __tracebackhide__ = True
    with testing.limit(*marker.args, **marker.kwargs):
        over = ctypes.CDLL(None).vl_scopes_excess
        over.restype = ctypes.c_uint64
        if excess := over():
            pytest.fail(
                f"its fixtures and earlier tests already hold {size(excess)} more than its limit",
                pytrace=False,
            )
        yield


def _limits(item: pytest.Item) -> list[pytest.Mark]:
    """A test's own limits take the place of its class's and its module's."""
    found = list(item.iter_markers_with_node("vramlab_limit"))
    return [marker for node, marker in found if node is found[0][0]]


def _sweep(item: pytest.Item, run: Callable[[], None], marker: pytest.Mark) -> None:
    __tracebackhide__ = True
    # unittest reports a test's exceptions and does not raise them, so a sweep would see none.
    is_unittest = issubclass(getattr(item, "cls", None) or object, unittest.TestCase)
    if item.get_closest_marker("vramlab_fail") or is_unittest:
        pytest.fail(
            "vramlab_sweep takes a plain test with no vramlab_fail; call vramlab.testing.sweep",
            pytrace=False,
        )
    if "subtests" in (arguments := getattr(item, "funcargs", {})):
        arguments["subtests"] = _InlineSubtests()
    counts = testing.sweep(run, **dict(zip(["point"], marker.args, strict=False)), **marker.kwargs)
    item.user_properties.append(("vramlab_trials", counts.trials))


def run_marked(item: pytest.Item, run: Callable[[], None]) -> None:
    __tracebackhide__ = True
    testing.ledger()  # which says so if the process is not intercepted
    sweeps = list(item.iter_markers("vramlab_sweep"))
    with contextlib.ExitStack() as scopes:
        if item.get_closest_marker("vramlab_no_leaks"):
            scopes.enter_context(testing.no_leaks())
        for marker in _limits(item):
            scopes.enter_context(_limit(marker))
        # Rules and sweeps say for themselves whether they were exercised.
        faults = list(item.iter_markers("vramlab_fail"))
        if not faults and not sweeps:
            scopes.enter_context(_some_cuda_call())
        for marker in faults:
            scopes.enter_context(testing.fail(*marker.args, **marker.kwargs))
        with _no_findings():
            for marker in sweeps:
                _sweep(item, run, marker)
            if not sweeps:
                run()
