"""CuPy's arrays, as keepers.py asks about them."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Arrays:
    owners = ()

    def __init__(self, cupy: "Any") -> None:
        self.tensor_type = cupy.ndarray

    def extent(self, array: "Any") -> "tuple[int, int]":
        """The address of its whole block, and the bytes that it shows of that."""
        return array.data.mem.ptr, array.nbytes

    def graph_of(self, _array: "Any") -> None:
        return None
