"""Runs inside the user's Python program as it exits, before its leaks are counted; see hooks.py.

A script ends with its model and its last batch in variables, and which batch that is depends on
where a fault fell. A variable holds one value, so that is no leak. Here the script lets go of its
variables, a moment before the interpreter would. What stays is in a collection or an exception, or
is held by nothing that the script can reach.
"""

import dis
import re
import sys
from collections import deque
from types import FunctionType, ModuleType
from typing import Any

_INSTALLED = re.compile(r"/(site|dist)-packages/|/lib/python3[.\dt]*/")
_COLLECTIONS = (list, set, deque, dict)
_DEEPEST = 4


def _is_own(module: object) -> bool:
    space = vars(module) if type(module) is ModuleType else {}
    path = space.get("__file__")
    return space.get("__name__") == "__main__" or (
        isinstance(path, str) and not _INSTALLED.search(path)
    )


def _is_model_state(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and (
        isinstance(value, (torch.nn.Module, torch.optim.Optimizer))
        or (isinstance(value, torch.Tensor) and value.is_leaf and value.requires_grad)
    )


def _set_by_functions(space: "dict[str, object]") -> "set[str]":
    return {
        instruction.argval
        for value in space.values()
        if type(value) is FunctionType and value.__globals__ is space
        for instruction in dis.get_instructions(value)
        if instruction.opname == "STORE_GLOBAL"
    }


class Leftovers:
    """With a clean run to compare with, more can be kept without blaming a sound program."""

    def __init__(self, has_baseline: bool) -> None:
        self._has_baseline = has_baseline
        self._kept: list[object] = []
        self._visited: set[int] = set()

    def _is_store(self, value: Any) -> bool:
        if isinstance(value, dict) and type(value).__module__ in ("builtins", "collections"):
            is_record = not self._has_baseline and all(type(key) is str for key in value)
            return not is_record and not all(map(_is_model_state, value.values()))
        if type(value) in _COLLECTIONS:
            return not all(map(_is_model_state, value))
        return isinstance(value, BaseException)

    def _visit(self, value: object, is_stored: bool, depth: int = 0) -> None:
        """`is_stored`: a function has put it there, to outlast its call."""
        if self._is_store(value):
            self._kept.append(value)
        elif _is_own(sys.modules.get(type(value).__module__)) and not _is_model_state(value):
            if id(value) not in self._visited and depth < _DEEPEST:
                self._visited.add(id(value))
                for field in list(getattr(value, "__dict__", {}).values()):
                    self._visit(field, True, depth + 1)
        elif is_stored and self._has_baseline and not _is_model_state(value):
            self._kept.append(value)
        elif _is_model_state(value) and not hasattr(value, "grad"):
            fields = vars(value).items()
            self._kept += [
                field
                for name, field in fields
                if type(field) in (list, deque) and name != "param_groups" and self._is_store(field)
            ]

    def drop_variables(self) -> None:
        for space in [vars(module) for module in list(sys.modules.values()) if _is_own(module)]:
            stored = _set_by_functions(space)
            for name in reversed(list(space)):
                kind = type(space[name])
                package = str(kind.__module__).partition(".")[0]
                # Locks, files and their like hold no tensor, and destructors may still need them.
                is_plain = package in getattr(sys, "stdlib_module_names", ("builtins",))
                holds = issubclass(kind, (tuple, *_COLLECTIONS))
                if name[:2] == "__" or issubclass(kind, type) or (is_plain and not holds):
                    continue
                self._visit(space[name], name in stored)
                if not self._kept or self._kept[-1] is not space[name]:
                    space[name] = None
        torch = sys.modules.get("torch")
        if torch and torch.cuda.is_initialized():
            torch._C._cuda_clearCublasWorkspaces()
