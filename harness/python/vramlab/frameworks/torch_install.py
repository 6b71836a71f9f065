"""Makes the pool PyTorch's allocator, in the process that has PyTorch.

hooks.py runs this file in an interpreter that may be another version than ours and lack our
package, so nothing of ours is imported.
"""

from __future__ import annotations

import ctypes
import functools
import os
from typing import Any

VARIABLE = "VRAMLAB_POOL"


def options_in_environment() -> str | None:
    """None where the variable does not ask for the pool."""
    value = os.environ.get(VARIABLE, "")
    return None if value in ("", "0") else "" if value == "1" else value


def release_of(torch: Any) -> list[Any]:
    """The arguments of torch_pool.library()."""
    abi = torch._C._GLIBCXX_USE_CXX11_ABI
    return [torch.__path__[0], str(torch.__version__), torch.version.git_version, abi]


def _move_before_sharing(torch: Any, library: ctypes.CDLL) -> None:
    share, move = torch.UntypedStorage._share_cuda_, library.vl_torch_pool_make_shareable
    move.restype, move.argtypes = ctypes.c_char_p, [ctypes.c_void_p]

    @functools.wraps(share)
    def move_and_share(storage: Any) -> Any:
        if why := move(storage._cdata):
            is_full = why.startswith(b"CUDA out of memory")
            raise (torch.OutOfMemoryError if is_full else RuntimeError)(os.fsdecode(why))
        return share(storage)

    torch.UntypedStorage._share_cuda_ = move_and_share


def install(torch: Any, path: str, options: str) -> str:
    """Returns why it could not, or nothing. A second call only checks the settings."""
    library = ctypes.CDLL(path)
    start = library.vl_torch_pool_install
    start.restype, start.argtypes = ctypes.c_char_p, [ctypes.c_char_p]
    before = torch.cuda.get_allocator_backend()
    why = os.fsdecode(start(os.fsencode(options)) or b"")
    if torch.cuda.get_allocator_backend() != before:
        _move_before_sharing(torch, library)
    return why
