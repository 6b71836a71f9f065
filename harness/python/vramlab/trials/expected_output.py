"""What a program prints when all is well, learnt from clean runs: what they differ in is noise."""

import functools
import operator
import re
from collections import Counter
from collections.abc import Sequence

_NUMBER = r"\d+(?:,\d{3})*(?:\.\d*)?(?:[eE][-+]?\d+)?"
_SECONDS = r"(?:[nuµμm]?s(?:ecs?)?|(?:nano|micro|milli)?seconds?)\b(?!=|'\w)"
_LONGER = r"(?:mins?|minutes?|h|hrs?|hours?)\b"
# A failure path moves blocks and takes time, though two clean runs may agree on both by chance.
_ADDRESS_OR_TIMING = re.compile(
    "|".join(
        (
            r"\b0x[0-9a-fA-F]{11,12}\b",
            rf"(?<![\w.])(?:\d+ ?(?:h|hr|m|min) ?){{0,2}}{_NUMBER} ?{_SECONDS}(?:/it\b)?",  # 1m30s
            rf"(?<![\w.])(?:\d+ ?h ?)?{_NUMBER} ?{_LONGER}(?! ?[:=]| [-+]?\d)",  # not "max 9 min 1"
            rf"(?<![\w.]){_NUMBER} ?[A-Za-z]+(?:/| per ){_SECONDS}",  # a rate
            r"\b\d+:[0-5]\d:[0-5]\d(?:\.\d+)?\b|(?<=[\[<])\d\d:[0-5]\d\b",
        )
    )
)
# The unit may be in the label, as in "time_ms=3", "Elapsed (s): 0.3" and "seconds": 2.
_LABELLED_TIMING = re.compile(
    r"((?:\b(?:elapsed(?:[ _]time)?|duration|latency|seconds)"
    r"|[_(](?:[num]?s|secs?|seconds)\)?)"
    rf"""["']? ?[:=] *){_NUMBER}""",
    re.IGNORECASE,
)
_NOT_FINITE = re.compile(r"[-+]?(?:nan|inf(?:inity)?)\.?", re.IGNORECASE)
_FRACTION = re.compile(r"[-+]?\d*\.\d+(?:[eE][-+]?\d+)?\.?")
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


def _may_replace(word: str, known: Sequence[str]) -> bool:
    """A word that differs between clean runs may be any other, but a number must stay one."""
    if word in known or len(set(known)) == 1:
        return word in known
    if _NOT_FINITE.fullmatch(word):
        return any(map(_NOT_FINITE.fullmatch, known))
    return bool(_DIGIT.search(word)) or not all(map(_FRACTION.fullmatch, known))


def _fits(line: str, clean_lines: Sequence[str]) -> bool:
    if line in clean_lines or len(set(clean_lines)) == 1:
        return line in clean_lines
    found, clean = _pieces(line), [_pieces(line) for line in clean_lines]
    if len(set(map(len, clean))) == 1:
        return len(found) == len(clean[0]) and all(
            _may_replace(piece, known) for piece, *known in zip(found, *clean, strict=True)
        )
    start = _shared_start(clean)
    end = _shared_start([pieces[start:][::-1] for pieces in clean])
    words, known = Counter(found[1::2]), [Counter(pieces[1::2]) for pieces in clean]
    return (
        found[:start] == clean[0][:start]
        and found[::-1][:end] == clean[0][::-1][:end]
        and functools.reduce(operator.and_, known) <= words
        and all(any(word in one for one in known) for word in filter(_NOT_FINITE.fullmatch, words))
    )


def _without_timings(line: str) -> str:
    if not _DIGIT.search(line):
        return line
    masked = _LABELLED_TIMING.sub(r"\1_", _ADDRESS_OR_TIMING.sub("_", line))
    return line if masked == line else " ".join(masked.split())  # padding varies with its width


def _shown(line: str) -> str:
    return repr(line[:_SHOWN_CHARACTERS] + ("..." if len(line) > _SHOWN_CHARACTERS else ""))


def is_alike(one: str, other: str) -> bool:
    """But for durations and addresses."""
    return one == other or [*map(_without_timings, one.split("\n"))] == [
        *map(_without_timings, other.split("\n"))
    ]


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
        lines = list(map(_without_timings, lines))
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

    def differs_beyond_fractions(self, text: str) -> bool:
        """A looser test too: a GPU's sums vary in their last digits, even if a few runs agree."""
        masked = ExpectedOutput()
        for clean in self._texts:
            masked.learn(_FRACTION.sub("0.0", "\n".join(self._lines(clean))))
        return bool(masked.difference(_FRACTION.sub("0.0", "\n".join(self._lines(text)))))
