"""Where the compiled parts are, and the core's functions that Python calls."""

import ctypes
import functools
import itertools
import os
from pathlib import Path

from vramlab.errors import VramlabError

STATUS_BYTES = 32768
TORCH_HOOKS = "lib/libvramlab_torch_hooks.so"
_RULE_BYTES = 4096  # more than a vl_rule takes


class Error(ctypes.Structure):
    _fields_ = (("native", ctypes.c_int), ("message", ctypes.c_char * 508))

    def __str__(self) -> str:
        return os.fsdecode(self.message)


def directory() -> Path:
    """A wheel carries it. In a checkout, scripts/vramlab names the one in the build tree."""
    return Path(
        os.environ.get("VRAMLAB_NATIVE") or Path(__file__).parents[1] / "_native"
    ).absolute()


def cache_directory() -> Path:
    """For what is built or saved on the user's machine. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "vramlab")


@functools.cache
def core() -> ctypes.CDLL:
    path = directory() / "lib/libvramlab_session.so"
    if not path.exists():
        raise VramlabError(f"{path} is missing: use scripts/vramlab in a checkout, or reinstall")
    try:
        library = ctypes.CDLL(str(path))
    except OSError as reason:  # most often a glibc older than the one that built it
        raise VramlabError(f"{reason}; install vramlab from its source on this system") from reason
    text, session, error = ctypes.c_char_p, ctypes.c_void_p, ctypes.POINTER(Error)
    number = ctypes.c_uint64
    for name, result, arguments in (
        ("vl_session_create", session, [text, text, text, error]),
        ("vl_session_close", None, [session]),
        ("vl_session_set", ctypes.c_int, [session, text, text, error]),
        ("vl_session_arm", ctypes.c_int, [session, text, error]),
        ("vl_session_disarm", None, [session]),
        ("vl_session_status", None, [session, text]),
        ("vl_session_bytes", ctypes.c_size_t, []),
        ("vl_session_save", None, [session, session]),
        ("vl_session_restore", None, [session, session]),
        ("vl_points_parse", ctypes.c_int, [text, ctypes.POINTER(number), error]),
        ("vl_rule_parse", ctypes.c_int, [text, ctypes.c_void_p, error]),
        ("vl_selector_parse", ctypes.c_int, [text, ctypes.c_void_p, error]),
        ("vl_point_name", text, [ctypes.c_uint]),
        ("vl_call_name", text, [ctypes.c_uint]),
        ("vl_driver_error_name", text, [ctypes.c_int]),
    ):
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


@functools.cache
def _names(function: str) -> list[str]:
    names = itertools.takewhile(bool, map(getattr(core(), function), itertools.count()))
    return [name.decode() for name in names]


def point_names() -> list[str]:
    return _names("vl_point_name")


def points_named(text: str) -> list[str]:
    """By a point, a group, a glob or a CUDA function's name."""
    chosen, error = ctypes.c_uint64(), Error()
    if core().vl_points_parse(os.fsencode(text), chosen, error):
        raise VramlabError(str(error))
    return [name for bit, name in enumerate(point_names()) if chosen.value >> bit & 1]


def points_of(rule: str) -> list[str]:
    return points_named(rule.partition(":")[0].strip())


def check_selector(text: str) -> None:
    error = Error()
    if core().vl_selector_parse(os.fsencode(text), (ctypes.c_uint64 * (_RULE_BYTES // 8))(), error):
        raise VramlabError(f"--point {text[:120]}: {error}")


def check_rule(text: str) -> None:
    error = Error()
    if core().vl_rule_parse(os.fsencode(text), (ctypes.c_uint64 * (_RULE_BYTES // 8))(), error):
        raise VramlabError(str(error))


def plain_size(text: str) -> int | None:
    """None for a share of a card, or for what is no size."""
    words = (ctypes.c_uint64 * 2)()
    is_bad = core().vl_size_parse(text.encode(errors="replace"), words, ctypes.byref(Error()))
    return None if is_bad else words[0] or None


def call_names() -> list[str]:
    return _names("vl_call_name")


def error_name(code: int) -> str:
    name = core().vl_driver_error_name(code)
    return name.decode() if name else f"error {code}"
