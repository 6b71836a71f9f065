"""Finds PyTorch's modules and optimizers, and tells the core which tensors are theirs.

It keeps only weak references, and none to a tensor, since PyTorch will not swap one that has any.
"""

import ctypes
import gc
import os
import sys
from array import array
from functools import partial
from itertools import compress
from weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_WEIGHTS, _GRADIENTS, _OPTIMIZER, _OTHER = 1, 2, 3, 6  # of vl_memory_role
_LONGEST_NAME = 300
_DEEPEST = 4  # within an optimizer's state, or a tensor that is made of others


def _family(base: type) -> "set[int]":
    return {id(base)}.union(*map(_family, type.__subclasses__(base)))


def _instances(objects: "list[Any]", *bases: type) -> "list[Any]":
    """Unlike isinstance(), this runs none of the program's code."""
    kinds = set().union(*map(_family, bases))
    return list(compress(objects, map(kinds.__contains__, map(id, map(type, objects)))))


def _is_due(count: int) -> bool:
    """For a look at all the program's objects, which is slow: 1, 2, 16, 256 and so on."""
    return count == 2 or count == 16 ** (count.bit_length() // 4)


def _members(module: "Any", table: str) -> "list[tuple[str, Any]]":
    found = vars(module).get(table)
    return [row for row in found.items() if row[1] is not None] if found else []


def _note_use_after_fork(cuda: "Any") -> None:
    """In a forked child, PyTorch raises an error of its own and never asks CUDA."""
    is_in_bad_fork = cuda._is_in_bad_fork

    def noting() -> bool:
        if sys._getframe(1).f_code.co_name == "_lazy_init":
            ctypes.PyDLL(None).vl_facts_note_use_after_fork()
        return True

    if is_in_bad_fork():
        cuda._is_in_bad_fork = noting


class Models:
    def __init__(
        self, torch: "Any", library: str, take: "Callable[..., None]", on_growth: "Any"
    ) -> None:
        self._torch, self.tensor_type = torch, torch.Tensor
        self.owners = self._module_type, self._optimizer_type = (
            torch.nn.Module,
            torch.optim.Optimizer,
        )
        self._plain_types = torch.Tensor, torch.nn.Parameter
        self._core, self._hooks = core, hooks = ctypes.PyDLL(None), ctypes.PyDLL(library)
        address = ctypes.c_void_p
        core.vl_name_module.argtypes = address, ctypes.c_char_p
        core.vl_module_of_tensor.argtypes = [ctypes.c_uint64]
        core.vl_forget_module.argtypes = address, ctypes.py_object
        hooks.vl_torch_label.argtypes = address, ctypes.c_int, ctypes.c_uint32
        hooks.vl_torch_address.argtypes, hooks.vl_torch_address.restype = [address], ctypes.c_uint64
        hooks.vl_torch_call_census.restype = ctypes.c_bool
        self._modules: dict[int, Any] = {}
        self._names: dict[int, int] = {}  # the core's numbers for theirs
        self._optimizers: dict[int, tuple[Any, int]] = {}  # with the size of their state
        self._roots = self._passes = 0
        self._callbacks = [partial(take, self._on_module), partial(take, self._on_backward)]
        self._callbacks.append(on_growth)
        # An optimizer that takes one step and dies would never be seen with its state.
        self._optimizer_type.__del__ = lambda dying: take(self._label_optimizer, dying)
        torch.cuda._lazy_call(self._start)
        os.register_at_fork(after_in_child=partial(_note_use_after_fork, torch.cuda))

    def _start(self) -> None:
        self._core.vl_watch_modules(ctypes.py_object(self._module_type.__call__.__code__))
        self._hooks.vl_torch_call_census(*map(ctypes.py_object, self._callbacks))

    def unobserved(self, work: "Callable[..., object]", arguments: "Any") -> None:
        """By the program's modes and subclasses of Tensor."""
        self._hooks.vl_torch_note_census(True)
        try:
            with self._torch._C.DisableTorchFunction():
                work(*arguments)
        finally:
            self._hooks.vl_torch_note_census(False)

    def extent(self, tensor: "Any") -> "tuple[int, int]":
        """The address of its whole storage, and the bytes that it shows of that."""
        address = self._hooks.vl_torch_address(tensor._cdata)
        return address, address and tensor.numel() * tensor.element_size()

    def graph_of(self, tensor: "Any") -> "Any":
        try:
            return tensor.grad_fn
        except RuntimeError:  # a view whose base has changed in a way that autograd forbids
            return None

    def _label(self, value: "Any", role: int, module: int, depth: int = 0) -> None:
        kind = type(value)
        if issubclass(kind, self.tensor_type):
            self._hooks.vl_torch_label(value._cdata, role, module)
            if kind in self._plain_types:
                return
            if role == _WEIGHTS and value.is_leaf:
                self._label(value.grad, _GRADIENTS, module)
        elif not depth and kind not in (dict, list, tuple):
            return
        # A sharded or quantised tensor keeps its data in others.
        if depth < _DEEPEST and not callable(value) and not issubclass(kind, self.owners):
            for part in filter(gc.is_tracked, gc.get_referents(value)):
                self._label(part, role, module, depth + 1)

    def _label_module(self, module: "Any", name: int) -> None:
        for table in "_parameters", "_buffers":
            for _, tensor in _members(module, table):
                self._label(tensor, _WEIGHTS, name)

    def _label_optimizer(self, optimizer: "Any") -> None:
        fields = vars(optimizer)
        for group in fields.get("param_groups", ()):
            for tensor in group["params"]:
                self._label(tensor, _WEIGHTS, 0)
        for key, state in list(fields.get("state", {}).items()):
            address = self.extent(key)[0] if issubclass(type(key), self.tensor_type) else 0
            self._label(state, _OPTIMIZER, self._core.vl_module_of_tensor(address))

    def _is_known(self, module: "Any") -> bool:
        return id(module) in self._modules and self._modules[id(module)]() is module

    def _adopt(self, module: "Any", name: str, seen: "set[int]") -> None:
        key = id(module)
        if key in seen:
            return
        seen.add(key)
        if not self._is_known(module):
            self._modules[key] = ref(module, partial(self._core.vl_forget_module, key))
        text = name[-_LONGEST_NAME:].encode(errors="replace")
        self._names[key] = self._core.vl_name_module(key, text)
        self._label_module(module, self._names[key])
        for field, child in _members(module, "_modules"):
            self._adopt(child, f"{name}.{field}", seen)

    def label_all(self) -> None:
        found = _instances(gc.get_objects(), self.tensor_type, *self.owners)
        modules, seen = _instances(found, self._module_type), set[int]()
        inner = {id(child) for module in modules for _, child in _members(module, "_modules")}
        for module in modules:
            if id(module) not in inner:
                self._adopt(module, type(module).__name__, seen)
        for optimizer in _instances(found, self._optimizer_type):
            self._optimizers[id(optimizer)] = ref(optimizer), len(vars(optimizer).get("state", ()))
            self._label_optimizer(optimizer)
        for tensor in _instances(found, self.tensor_type):
            is_weight = issubclass(type(tensor), self._torch.nn.Parameter)
            self._hooks.vl_torch_label(tensor._cdata, _WEIGHTS if is_weight else _OTHER, 0)

    def _on_module(self, address: int) -> None:
        """It is the outermost that is running, but it may be a part of a larger one."""
        module = ctypes.py_object.from_buffer(array("Q", [address])).value
        if self._is_known(module):
            self._label_known()
            return
        if _members(module, "_parameters") or _members(module, "_modules"):
            self._roots += 1
            if _is_due(self._roots):
                self.label_all()
        if not self._is_known(module):
            self._adopt(module, type(module).__name__, set())

    def _label_known(self) -> None:
        for key, known in list(self._modules.items()):
            if (module := known()) is None:
                del self._modules[key], self._names[key]
            else:
                self._label_module(module, self._names[key])
        for key, (known, size) in list(self._optimizers.items()):
            if (optimizer := known()) is None:
                del self._optimizers[key]
            elif size != len(state := vars(optimizer).get("state", ())) or not self._modules:
                self._optimizers[key] = known, len(state)
                self._label_optimizer(optimizer)

    def _on_backward(self) -> None:
        self._passes += 1
        if _is_due(self._passes):
            self.label_all()
        else:
            self._label_known()
