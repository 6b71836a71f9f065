"""Faults, limits and leak checks for your own tests. The process must be under `vramlab run`.

PyTorch's and CuPy's tensors are followed. Their caches are emptied whenever a scope begins or looks
for leaks.
"""

import contextlib
import ctypes
import functools
import gc
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from vramlab.errors import VramlabError
from vramlab.frameworks import hooks
from vramlab.frameworks.card_properties import show_current_card
from vramlab.machine import native

__all__ = [
    "Block",
    "Counts",
    "LeakError",
    "Ledger",
    "NotInterceptedError",
    "Scope",
    "SweepCounts",
    "SweepError",
    "UnfiredError",
    "blocks",
    "fail",
    "is_intercepted",
    "kernels_run",
    "ledger",
    "limit",
    "no_leaks",
    "sweep",
]

_INVALID = 2  # VL_ERR_INVALID
_TRIAL_OK, _TRIAL_ERROR, _TRIAL_WRONG = 0, 1, -0x5EEB
_MODES = ("once", "from", "both")
# No handler means to raise these. They are slips in one that has never run.
_SLIPS = (
    ArithmeticError,
    AttributeError,
    ImportError,
    LookupError,
    NameError,
    RecursionError,
    TypeError,
)


class NotInterceptedError(VramlabError):
    """This process was not started under `vramlab run`."""


class UnfiredError(AssertionError):
    """A scope's test never met its faults, and so proved nothing."""


class LeakError(AssertionError):
    """A scope ended holding more than it began with."""


class SweepError(AssertionError):
    """A trial misbehaved, or there was no call to fail."""


# The next four mirror structures of <vramlab/testing.h>, which describes their fields.
class Ledger(NamedTuple):
    device_bytes: int
    device_blocks: int
    host_bytes: int
    host_blocks: int
    handles: int
    charged_bytes: int


class Block(NamedTuple):
    kind: str
    handle: int
    bytes: int
    device: int


class Counts(NamedTuple):
    calls_matched: int
    faults_fired: int
    refusals: int
    peak_bytes: int
    leaked_bytes: int
    leaked_blocks: int
    leaked_handles: int


class SweepCounts(NamedTuple):
    trials: int
    recovered: int
    errors: int


class _Entry(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_char_p),
        ("handle", ctypes.c_uint64),
        ("bytes", ctypes.c_uint64),
        ("device", ctypes.c_int),
    )


class _SweepOptions(ctypes.Structure):
    _fields_ = (("point", ctypes.c_char_p), ("mode", ctypes.c_int), ("no_warm_up", ctypes.c_bool))


def is_intercepted() -> bool:
    """Whether this process was started under `vramlab run`."""
    return hasattr(ctypes.CDLL(None), "vl_shim_testing")


@functools.cache
def _library() -> ctypes.CDLL:
    if not is_intercepted():
        raise NotInterceptedError(
            "CUDA is not intercepted, so nothing can be failed or limited: start this program with "
            "`vramlab run --`, or pytest with --vramlab"
        )
    return ctypes.CDLL(str(native.directory() / "lib/libvramlab.so"))


def _call(name: str, *arguments: object, raises: type[Exception] = VramlabError) -> None:
    error = native.Error()
    if status := getattr(_library(), name)(*arguments, ctypes.byref(error)):
        raise (ValueError if status == _INVALID else raises)(str(error))


def _numbers(like: Any) -> "ctypes.Array[ctypes.c_uint64]":
    return (ctypes.c_uint64 * len(like._fields))()


def _empty_caches() -> None:
    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        # Each stream that has used cuBLAS keeps a workspace, and with it a whole segment.
        getattr(torch._C, "_cuda_clearCublasWorkspaces", lambda: None)()
        torch.cuda.empty_cache()
        getattr(torch._C, "_host_emptyCache", lambda: None)()
    if cupy := sys.modules.get("cupy"):
        cupy.get_default_pinned_memory_pool().free_all_blocks()
        if ledger().device_blocks:  # or this would start CUDA
            cupy.get_default_memory_pool().free_all_blocks()


def _follow_tensors() -> None:
    """A run does this as each framework is imported, unless it has --no-tensors."""
    if torch := sys.modules.get("torch"):
        hooks.follow_torch(torch, str(native.directory() / native.TORCH_HOOKS))
        _watch_errors(torch.cuda.OutOfMemoryError)
    if cupy := sys.modules.get("cupy"):
        hooks.follow_cupy(cupy)
        _watch_errors(cupy.cuda.memory.OutOfMemoryError)


def _watch_errors(kind: type) -> None:
    if not hasattr(kind, "__del__"):
        hooks._watch_errors(kind)


def kernels_run() -> bool:
    """Whether every kernel is sure to run: false on the simulator, which may skip one."""
    return not is_intercepted() or bool(_library().vl_kernels_run() & 0xFF)


def ledger() -> Ledger:
    """What this process holds."""
    _call("vl_read_ledger", totals := _numbers(Ledger))
    return Ledger(*totals)


def blocks() -> list[Block]:
    """The same one by one, oldest first."""
    count, entries = ctypes.c_size_t(1), (_Entry * 0)()
    while count.value > len(entries):
        entries = (_Entry * count.value)()
        _call("vl_list_ledger", entries, ctypes.c_size_t(len(entries)), ctypes.byref(count))
    return [
        Block(row.kind.decode(), row.handle, row.bytes, row.device)
        for row in entries[: count.value]
    ]


class Scope:
    """A context manager that binds every thread of this process. `counts` outlasts it.

    `limit` is the size of each device, and `room` what is left free beyond what is held.
    """

    def __init__(
        self,
        *rules: str,
        limit: str | int | None = None,
        room: str | int | None = None,
        check_leaks: bool = False,
    ) -> None:
        if limit is not None and room is not None:
            raise ValueError("give limit or room, not both")
        self._settings = [("vl_scope_fail", rule) for rule in rules]
        self._settings += [("vl_scope_limit", str(limit))] if limit is not None else []
        self._settings += [("vl_scope_leave_room", str(room))] if room is not None else []
        self._check_leaks = check_leaks
        self._has_limit = limit is not None or room is not None
        self._handle = ctypes.c_void_p()
        self._counts = _numbers(Counts)

    @property
    def counts(self) -> Counts:
        if self._handle:
            _call("vl_scope_read", self._handle, self._counts)
        return Counts(*self._counts)

    def __enter__(self) -> "Scope":
        if self._handle:
            raise ValueError("this scope is open already; make another")
        _library()
        _follow_tensors()
        if self._has_limit:
            show_current_card()
        _empty_caches()
        _call("vl_scope_begin", ctypes.byref(self._handle))
        try:
            for function, text in self._settings:
                _call(function, self._handle, os.fsencode(text))
        except BaseException:
            with contextlib.suppress(UnfiredError):
                self._end()
            raise
        return self

    def _end(self) -> None:
        _call("vl_scope_read", self._handle, self._counts)
        handle, self._handle = self._handle, ctypes.c_void_p()
        if self._has_limit:  # PyTorch may have been imported meanwhile
            show_current_card()
        _call("vl_scope_end", handle, raises=UnfiredError)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        __tracebackhide__ = True
        try:
            if self._check_leaks and kind is None:
                _empty_caches()
                _call("vl_scope_check_leaks", self._handle, raises=LeakError)
        finally:
            # An error that no fault caused must not satisfy a pytest.raises further out.
            with (
                contextlib.nullcontext()
                if issubclass(kind or Exception, Exception)
                else contextlib.suppress(UnfiredError)
            ):
                self._end()


def fail(rule: str, *more: str) -> Scope:
    """Fails the calls that these rules pick, counting from the start of the `with`."""
    return Scope(rule, *more)


def limit(size: str | int) -> Scope:
    """Makes each device as small as `size`, such as "256M"."""
    return Scope(limit=size)


def no_leaks() -> Scope:
    """Raises LeakError if more is held at the end of the `with` than at its start."""
    return Scope(check_leaks=True)


@contextlib.contextmanager
def _long_lived_objects_frozen() -> Iterator[None]:
    """Collecting after each trial would otherwise walk all of a framework's modules."""
    was_frozen = gc.get_freeze_count()
    gc.freeze()
    try:
        yield
    finally:
        if not was_frozen:
            gc.unfreeze()


def sweep(
    function: Callable[[], object],
    *,
    point: str = "memory",
    mode: str = "once",
    raises: type[BaseException] | tuple[type[BaseException], ...] | None = None,
    warm_up: bool = True,
) -> SweepCounts:
    """Calls `function` again and again, failing each of its calls in turn.

    A trial may return, or raise one of `raises` that is no AssertionError; it may not leak. By
    default it may raise any error but those of a slip in its code, such as AttributeError. With
    `warm_up`, a first call has no faults and may keep what it sets up.
    """
    __tracebackhide__ = True
    if mode not in _MODES:
        raise ValueError(f"the mode must be one of {', '.join(_MODES)}, not {mode!r}")
    raised: list[BaseException] = []

    def run_once() -> int:
        raised.clear()
        try:
            function()
        except BaseException as error:  # noqa: BLE001 (none can pass through C)
            raised.append(error)
            refused = (AssertionError, *(_SLIPS if raises is None else ()))
            if not isinstance(error, Exception if raises is None else raises) or isinstance(
                error, refused
            ):
                return _TRIAL_WRONG
            _release_locals(error)
        _empty_caches()
        return _TRIAL_ERROR if raised else _TRIAL_OK

    def trial(_: object) -> int:
        try:
            return run_once()
        except BaseException as error:  # noqa: BLE001 (ctypes would return 0, which means success)
            raised[:] = [error]
            return _TRIAL_WRONG

    options = _SweepOptions(os.fsencode(point), _MODES.index(mode), not warm_up)
    callback, counts = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(trial), _numbers(SweepCounts)
    _library()
    _follow_tensors()
    _empty_caches()
    try:
        with _long_lived_objects_frozen():
            _call("vl_sweep", callback, None, ctypes.byref(options), counts, raises=SweepError)
    except SweepError as failure:
        if not raised:
            raise
        if not isinstance(raised[0], Exception):  # an interrupt, or pytest's skip
            raise raised[0] from None
        raise SweepError(f"{failure}: it raised {raised[0]!r}") from raised[0]
    return SweepCounts(*counts)


def _release_locals(error: BaseException | None) -> None:
    """Or an exception that is kept for the report would keep its frames' tensors alive."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        traceback.clear_frames(error.__traceback__)
        error = error.__cause__ or error.__context__
