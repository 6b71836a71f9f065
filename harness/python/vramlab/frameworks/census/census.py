"""Decides when to look at the program's objects, and leaves no trace of having looked."""

import ctypes
import gc
import json
import os
import signal
import struct
import sys
from _thread import allocate_lock
from array import array
from time import monotonic
from types import CellType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vramlab.frameworks.hook_settings import HookSettings

LISTED_TENSOR = struct.Struct("<3Q3IhH")  # a vl_listed_tensor

_WARNING_RECORD, _KEEPERS_RECORD = 10, 55
_LONGEST_RECORD = 16000
# The first errors are looked at, and so is one with more live than any before. The others take at
# most a tenth of the program's time.
_PROMPT_ERRORS, _NEWS = 3, 1.1
_BALLAST = 20_000


def _came_from_a_signal(error: BaseException) -> bool:
    handlers = map(signal.getsignal, signal.valid_signals())
    codes = {getattr(handler, "__code__", None) for handler in handlers}
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_code not in codes:
        traceback = traceback.tb_next
    return bool(traceback)


class Census:
    def __init__(self, load: "Callable[[str, str], Any]", settings: "HookSettings") -> None:
        self._load, self._settings = load, settings
        self._core = core = ctypes.PyDLL(None)
        core.vl_list_tensors.argtypes = ctypes.c_void_p, ctypes.c_size_t
        core.vl_tensor_mark.restype = ctypes.c_uint64
        core.vl_python_local.argtypes = ctypes.py_object, ctypes.c_int
        core.vl_python_local.restype = ctypes.c_void_p
        self._find_keepers = load("keepers", "find_keepers")
        self._frameworks: list[Any] = []
        self._models: Any = None  # PyTorch's
        self._set_compiler: Callable[[object], object] = bool
        self._lock = allocate_lock()
        # The collector runs when it has counted enough new objects. Dropping one of these takes
        # one off that count.
        self._ballast = [CellType() for _ in range(_BALLAST)]
        self._marks = [0, 0]  # the serials of the last two errors
        self._errors, self._not_before, self._missed_error = 0, 0.0, False
        self._most_seen = 0
        self._has_failed = self._has_ended = False
        os.register_at_fork(after_in_child=self._lock._at_fork_reinit)  # type: ignore[attr-defined]

    def add(self, name: str) -> None:
        """A framework that has been imported."""
        module = sys.modules[name]
        if name == "cupy":
            self._frameworks.append(self._load("cupy_arrays", "Arrays")(module))
        elif module.version.cuda:
            self._set_compiler = module._C._dynamo.eval_frame.set_eval_frame
            make = self._load("torch_models", "Models")
            self._models = make(module, self._settings["torch_library"], self.take, self.on_growth)
            self._frameworks.append(self._models)

    def take(self, work: "Callable[..., object]", *arguments: object) -> None:
        """torch.compile would trace the frames beneath this one."""
        compiler = self._set_compiler(None)
        try:
            if not self._has_ended and self._lock.acquire(blocking=False):
                try:
                    self._take_uncollected(work, arguments)
                finally:
                    self._lock.release()
        finally:
            self._set_compiler(compiler)

    def _take_uncollected(self, work: "Callable[..., object]", arguments: "Any") -> None:
        was_collecting = gc.isenabled()
        gc.disable()
        count = gc.get_count()[0]
        try:
            if self._models:
                self._models.unobserved(work, arguments)
            else:
                work(*arguments)
        except Exception as error:  # it would take the place of the program's own
            if _came_from_a_signal(error):
                raise
            if not self._has_failed:
                self._record(_WARNING_RECORD, f"some tensors could not be looked at: {error!r}")
            self._has_failed = True
        finally:
            while gc.get_count()[0] < count:
                self._ballast.append(CellType())
            while gc.get_count()[0] > count and self._ballast:
                self._ballast.pop()
            if was_collecting:
                gc.enable()

    def _record(self, kind: int, text: str) -> None:
        self._core.vl_record_text(kind, text.encode(errors="replace"))

    def _live_tensors(self) -> bytes:
        room = self._core.vl_list_tensors(None, 0)
        rows = array("B", bytes(room * LISTED_TENSOR.size))  # ctypes would leave a type behind
        count = self._core.vl_list_tensors(rows.buffer_info()[0], room)
        return rows.tobytes()[: count * LISTED_TENSOR.size]

    def _record_keepers(self, occasion: str) -> None:
        if not self._core.vl_list_tensors(None, 0):
            return
        if self._models:
            self._models.label_all()
        live = LISTED_TENSOR.iter_unpack(self._live_tensors())
        earlier = self._marks[0] if occasion == "error" else 0
        rows = self._find_keepers(live, self._frameworks, self._core.vl_python_local, earlier)
        found = {"occasion": occasion, "earlier_error": earlier, "keepers": rows}
        while len(text := json.dumps(found, separators=(",", ":"))) > _LONGEST_RECORD:
            rows.pop()
        self._record(_KEEPERS_RECORD, text)

    def on_error(self) -> None:
        """The framework is raising its out-of-memory error."""
        self._marks = [self._marks[1], self._core.vl_tensor_mark()]
        self._errors += 1
        start = monotonic()
        live = sum(row[1] for row in LISTED_TENSOR.iter_unpack(self._live_tensors()))
        is_news = self._errors <= _PROMPT_ERRORS or live > self._most_seen * _NEWS
        self._missed_error = not is_news and start < self._not_before
        if not self._missed_error:
            self._most_seen = max(self._most_seen, live)
            self.take(self._record_keepers, "error")
            self._not_before = monotonic() + 9 * (monotonic() - start)

    def on_growth(self) -> None:
        self.take(self._record_keepers, "growth")

    def on_exit(self) -> None:
        if self._missed_error and hasattr(sys, "last_value"):  # which keeps the frames as they were
            self.take(self._record_keepers, "error")
        elif self._settings["growth"]:
            self.take(self._record_keepers, "exit")
        elif self._models and self._core.vl_list_tensors(None, 0):
            self.take(self._models.label_all)
        self._has_ended = True
