"""What a program prints when all is well, learnt from clean runs: what they differ in is noise."""

import re
from collections import Counter
from collections.abc import Sequence

# A failure path moves blocks and takes time, though two clean runs may agree on both by chance.
_ADDRESS_OR_TIMING = re.compile(r"\b0x[0-9a-fA-F]{11,12}\b|\b\d+(?:\.\d+)? ?(?:ns|us|µs|ms)\b")
_WORD = re.compile(r"([-+]?[\w.]+(?:(?<=\d[eE])[-+]\d+)?)")
_MAYBE_NUMBER = re.compile(r"[-+]?\b[\w.]+")
_DIGIT = re.compile(r"\d")
_SHOWN_CHARACTERS = 100


def outline(line: str) -> str:
    """The line but for its numbers."""
    masked = _MAYBE_NUMBER.sub(lambda word: "#" if _DIGIT.search(word[0]) else word[0], line)
    return " ".join(masked.split())


def _pieces(line: str) -> list[str]:
    """Words at odd places, and what lies between them; padding varies with a number's width."""
    return _WORD.split(" ".join(line.split()))


def _shared_start(rows: Sequence[Sequence[str]]) -> int:
    columns = enumerate(zip(*rows, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), min(map(len, rows)))


def _fits(line: str, clean_lines: Sequence[str]) -> bool:
    if line in clean_lines or len(set(clean_lines)) == 1:
        return line in clean_lines
    found, clean = _pieces(line), [_pieces(line) for line in clean_lines]
    if len(set(map(len, clean))) == 1:
        return len(found) == len(clean[0]) and all(
            piece == known[0] or len(set(known)) > 1
            for piece, *known in zip(found, *clean, strict=True)
        )
    start = _shared_start(clean)
    end = _shared_start([pieces[start:][::-1] for pieces in clean])
    return found[:start] == clean[0][:start] and found[::-1][:end] == clean[0][::-1][:end]


def _shown(line: str) -> str:
    return repr(line[:_SHOWN_CHARACTERS] + ("..." if len(line) > _SHOWN_CHARACTERS else ""))


class ExpectedOutput:
    def __init__(self, ignored: Sequence[re.Pattern[str]] = ()) -> None:
        self._ignored = ignored
        self._texts: list[str] = []
        self._clean: list[list[str]] = []
        self._optional: set[str] = set()  # outlines of lines whose number varies
        self._unordered = False

    def _lines(self, text: str) -> list[str]:
        lines = text.split("\n")
        for pattern in self._ignored:
            lines = [line for line in lines if not pattern.search(line)]
        lines = [_ADDRESS_OR_TIMING.sub("_", line) for line in lines]
        if self._optional:
            lines = [line for line in lines if outline(line) not in self._optional]
        return sorted(lines, key=lambda line: (outline(line), line)) if self._unordered else lines

    def learn(self, text: str) -> None:
        if text in self._texts:
            return
        self._texts.append(text)
        self._optional, self._unordered = set(), False
        first, *others = self._clean = [self._lines(text) for text in self._texts]
        if any(len(lines) != len(first) for lines in others):
            counts = [Counter(map(outline, lines)) for lines in self._clean]
            self._optional = {
                key
                for count in counts
                for key in count
                if any(other[key] != count[key] for other in counts)
            }
            first, *others = [self._lines(text) for text in self._texts]
        for kind in (str, outline):
            self._unordered |= any(
                [*map(kind, lines)] != [*map(kind, first)]
                and sorted(map(kind, lines)) == sorted(map(kind, first))
                for lines in others
            )
        self._clean = [self._lines(text) for text in self._texts]

    def difference(self, text: str) -> str | None:
        """The first thing in it that no clean run accounts for."""
        if text in self._texts:
            return None
        found, first = self._lines(text), self._clean[0]
        for at, (line, *clean) in enumerate(zip(found, *self._clean, strict=False)):
            if not _fits(line, clean):
                if not line and at == len(found) - 1:
                    return f"its output ends before {_shown(first[at])}"
                ends = not first[at] and at == len(first) - 1
                instead = "nothing more" if ends else _shown(first[at])
                return f"it printed {_shown(line)} where a clean run printed {instead}"
        if len(found) != len(first):
            return f"it printed {len(found) - 1} lines, and a clean run {len(first) - 1}"
        return None

    def has_same_outline(self, text: str) -> bool:
        """A looser test, for a run whose clock was stopped."""
        return not self.difference(text) or [*map(outline, self._lines(text))] == [
            *map(outline, self._clean[0])
        ]
