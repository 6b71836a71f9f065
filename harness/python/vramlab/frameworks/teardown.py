"""Runs inside a copy of the user's PyTorch program as it exits; see hooks.py.

The interpreter ends by searching all of its objects for cycles, several times, and with PyTorch
loaded that takes longer than the rest of a short trial. The searches matter only if they would run
a destructor of the program's, so they are left out where it has none.
"""

import gc
import os
import re
import sys
from pathlib import Path

_NOT_OWN = re.compile(
    r"/(site|dist)-packages/|/lib/python3|^/(usr/)?lib(64)?/|^/usr/local/(cuda|nvidia)"
    r"|/(lib)?python[.\dt]*(\.so[.\d]*)?$|/libvramlab|/native/(front|sim|lib)/"
)


def _own_modules() -> "dict[str, object]":
    paths = {
        name: vars(module).get("__file__") or ("?" if name == "__main__" else None)
        for name, module in list(sys.modules.items())
        if type(module) is type(sys)
    }
    own = [name for name, path in paths.items() if path and not _NOT_OWN.search(str(path))]
    return {name: sys.modules[name] for name in own}


def _has_python_destructor(modules: "dict[str, object]") -> bool:
    waiting: list[type] = [object]
    seen: set[int] = set()
    while waiting:
        kind = waiting.pop()
        space = vars(kind)
        if "__del__" in space and space.get("__module__") in modules:
            return True
        fresh = [one for one in type.__subclasses__(kind) if id(one) not in seen]
        seen.update(map(id, fresh))
        waiting += fresh
    return False


def _has_native_code(session: str) -> bool:
    paths = os.fsdecode(Path(session, "loaded").read_bytes()).split("\0")
    return any(".so" in path and not _NOT_OWN.search(path) for path in paths)


def skip_last_collections(session: str) -> None:
    modules = _own_modules()
    if "cupy" in sys.modules or _has_native_code(session) or _has_python_destructor(modules):
        return
    # The interpreter empties each module that is still alive, which closes the files that it has.
    cycle: list[object] = [modules]
    cycle.append(cycle)
    gc.freeze()
