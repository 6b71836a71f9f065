"""Turning what the user named into a library and its symbols."""

from pathlib import Path
from typing import NamedTuple

from vramlab import native
from vramlab.errors import VramlabError, did_you_mean


class Subject(NamedTuple):
    name: str  # as shown
    library: Path
    symbols: tuple[str, ...] = ()  # ALLOC, FREE and perhaps RELEASE, for a bare subject
    built_in: bool = False

    @property
    def argument(self) -> str:
        """Names it from any directory."""
        if self.built_in:
            return self.name
        return f"{self.library}:{','.join(self.symbols)}" if self.symbols else str(self.library)


def _built_in(pattern: str) -> list[Subject]:
    libraries = sorted((native.directory() / "subjects").glob(f"{pattern}/*.so"))
    return [Subject(library.stem, library, built_in=True) for library in libraries]


def own_subjects() -> list[Subject]:
    return _built_in("own")


def find_subject(text: str) -> Subject:
    built_in = {subject.name: subject for subject in _built_in("*")}
    if text in built_in:
        return built_in[text]

    path, colon, listed = text.rpartition(":")
    if not colon or Path(text).exists() or "/" in listed:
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
    return Subject(text, Path(path).absolute(), symbols)
