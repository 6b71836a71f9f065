"""Turns what the user named into a library and its symbols."""

from pathlib import Path

from vramlab.errors import VramlabError, did_you_mean
from vramlab.subjects.subject import Subject, own_subjects

PEERS = (  # other people's allocators, which peers.py finds
    *("cub", "thrust", "cuda-async", "rmm-pool", "rmm-arena", "rmm-async", "cupy"),
    *("torch", "torch-expandable", "torch-async"),
)
_ON_TORCH = "torch-pool"  # ours, but built against the user's PyTorch, so peers.py finds it too


def find_adapter(text: str) -> Subject:
    from vramlab.subjects import adapters

    name = text.removesuffix("_adapter")
    if name in adapters.NAMES:
        subject = Subject(f"{name}_adapter", adapters.path(name), built_in=True, kind="adapter")
    else:
        subject = find_subject(text, "adapter")
    return subject._replace(framework=tuple(adapters.framework_libraries(subject.library)))


def find_subject(text: str, kind: str = "allocator") -> Subject:
    own = {subject.name: subject for subject in own_subjects(kind)}
    built_in = [*own, *((*PEERS, _ON_TORCH) if kind == "allocator" else ())]
    if text in own:
        return own[text]
    if text in built_in:
        from vramlab.subjects.peers import find_peer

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
