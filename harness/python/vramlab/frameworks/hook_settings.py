"""What a session tells hooks.py. Only a type checker imports this."""

from typing import TypedDict


class HookSettings(TypedDict):
    session: str
    backend: str
    tensors: bool
    leaks: str
    is_copied: bool
    explains: bool
    growth: bool
    torch_library: str
    torch_snapshot: str | None
