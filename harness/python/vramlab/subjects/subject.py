"""Turning what the user named into a library and its symbols."""

from pathlib import Path
from typing import NamedTuple

from vramlab import native
from vramlab.errors import VramlabError, did_you_mean

KINDS = ("allocator", "dispatcher", "adapter", "executable", "profiler")
PEERS = (  # other people's allocators, which peers.py finds
    *("cub", "thrust", "cuda-async", "rmm-pool", "rmm-arena", "rmm-async", "cupy"),
    *("torch", "torch-expandable", "torch-async"),
)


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


def find_adapter(text: str) -> Subject:
    from vramlab import adapters

    name = text.removesuffix("_adapter")
    if name in adapters.NAMES:
        subject = Subject(f"{name}_adapter", adapters.path(name), built_in=True, kind="adapter")
    else:
        subject = find_subject(text, "adapter")
    return subject._replace(framework=tuple(adapters.framework_libraries(subject.library)))


def find_subject(text: str, kind: str = "allocator") -> Subject:
    own = {subject.name: subject for subject in own_subjects(kind)}
    built_in = [*own, *(PEERS if kind == "allocator" else ())]
    if text in own:
        return own[text]
    if text in built_in:
        from vramlab.peers import find_peer

        return find_peer(text)

    path, colon, listed = text.rpartition(":")
    if not colon or kind != "allocator" or Path(text).exists() or "/" in listed:
        path, colon, listed = text, "", ""
    symbols = tuple(symbol.strip() for symbol in listed.split(",")) if colon else ()
    if colon and (len(symbols) not in (2, 3) or not all(symbols)):
        raise VramlabError(
            f"'{text}' needs two or three symbols: write {path}:ALLOC,FREE or "
            f"{path}:ALLOC,FREE,RELEASE"
        )
    if not Path(path).is_file():
        nearby = [str(library) for library in Path(path).parent.glob("*.so*")]
        hint = did_you_mean(path, [*built_in, *nearby]) or "."
        raise VramlabError(
            f"there is no library or built-in subject '{path}'{hint} The built-in ones are "
            f"{', '.join(built_in)}"
        )
    return Subject(text, Path(path).absolute(), symbols, kind=kind)


def find(kind: str, text: str) -> Subject:
    return find_adapter(text) if kind == "adapter" else find_subject(text, kind)
