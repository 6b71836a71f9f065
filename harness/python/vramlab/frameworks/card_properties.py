"""Makes PyTorch's device properties follow a scope's limit. PyTorch reads them only once."""

import ctypes
import sys
from typing import Any

reads = 0  # each stands for a call to CUDA that PyTorch spared itself


class _Resized:
    def __init__(self, properties: Any, total_memory: int) -> None:
        self._properties, self.total_memory = properties, total_memory

    def __getattr__(self, name: str) -> Any:
        return getattr(self._properties, name)


def _total_bytes(index: int) -> int | None:
    driver, device, total = ctypes.CDLL(None), ctypes.c_int(), ctypes.c_size_t()
    if driver.cuDeviceGet(ctypes.byref(device), index):
        return None
    return None if driver.cuDeviceTotalMem_v2(ctypes.byref(total), device) else total.value


def show_current_card() -> None:
    """It stays in place, since PyTorch may have read its properties while a limit held."""
    if not (torch := sys.modules.get("torch")):
        return

    def install() -> None:
        read = torch.cuda._get_device_properties
        if getattr(read, "__module__", None) == __name__:
            return

        def read_current(index: int) -> Any:
            global reads
            reads += 1
            properties, total = read(index), _total_bytes(index)
            is_current = total in (None, properties.total_memory)
            return properties if is_current else _Resized(properties, total or 0)

        torch.cuda._get_device_properties = read_current

    torch.cuda._lazy_call(install)
