"""What frameworks' compilers need in order to run on the simulator, and to leave no trace."""

import os
from pathlib import Path

from vramlab.machine.native import cache_directory

_SHARED_CACHES = (
    "JAX_ENABLE_COMPILATION_CACHE",
    "TORCHINDUCTOR_AUTOGRAD_REMOTE_CACHE",
    "TORCHINDUCTOR_AUTOTUNE_REMOTE_CACHE",
    "TORCHINDUCTOR_BUNDLED_AUTOTUNE_REMOTE_CACHE",
    "TORCHINDUCTOR_FX_GRAPH_REMOTE_CACHE",
)


def compiler_environment(session: Path) -> dict[str, str]:
    """Autotuning times nothing real here, so its choices must never reach the user's caches.

    Tuning also takes memory, so each run starts with none done. Triton's machine code is slow to
    make and changes no allocation; it is kept in a cache of our own, as is CuPy's. Both compilers
    are told to leave PTX in what they load, since that is what the simulator runs.
    """
    cache = cache_directory()
    is_writable = os.access(
        next(at for at in (cache, *cache.parents) if os.access(at, os.F_OK)), os.W_OK
    )
    return {
        **dict.fromkeys(_SHARED_CACHES, "0"),
        "TORCHINDUCTOR_CACHE_DIR": str(session / "inductor"),
        "TRITON_CACHE_DIR": str((cache if is_writable else session) / "triton"),
        "CUPY_CACHE_DIR": str((cache if is_writable else session) / "cupy"),
        "CUPY_COMPILE_WITH_PTX": "1",
        "TRITON_DISABLE_LINE_INFO": "0",
        "TRITON_LIBCUDA_PATH": str(session),
        "LIBRARY_PATH": ":".join(filter(None, (os.environ.get("LIBRARY_PATH"), str(session)))),
    }
