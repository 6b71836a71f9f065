"""What `check` and `replay` test, and the subjects that are built in."""

from pathlib import Path
from typing import NamedTuple

from vramlab.machine import native

KINDS = ("allocator", "dispatcher", "adapter", "executable", "profiler")


class Subject(NamedTuple):
    name: str  # as shown
    library: Path
    symbols: tuple[str, ...] = ()  # ALLOC, FREE and perhaps RELEASE, for a bare subject
    built_in: bool = False
    kind: str = "allocator"
    framework: tuple[str, ...] = ()  # libraries that an adapter expects to have been loaded
    options: tuple[str, ...] = ()  # that it cannot do without
    package: str = ""  # someone else's, with its version
    brings_runtime: bool = False

    @property
    def needs_runtime(self) -> bool:
        """Whether, on a GPU, the session must find a CUDA runtime for it."""
        return self.built_in and not self.framework and not self.brings_runtime

    @property
    def argument(self) -> str:
        """Names it from any directory."""
        if self.built_in:
            return self.name
        return f"{self.library}:{','.join(self.symbols)}" if self.symbols else str(self.library)


def own_subjects(kind: str = "allocator") -> list[Subject]:
    folder = native.directory() / "subjects" / ("own" if kind == "allocator" else kind)
    libraries = sorted(folder.glob("*.so"))
    return [Subject(library.stem, library, built_in=True, kind=kind) for library in libraries]
