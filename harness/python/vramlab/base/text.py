"""Numbers and other people's text, made fit to show."""

import io
import json
import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from vramlab.base.secrets import mask

# Control codes, those that turn the text around them about, bytes that were not UTF-8, and what
# else XML forbids. Compiling it takes milliseconds, so ordinary text is let through first.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def size(count: int) -> str:
    for unit, shift in (("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if count >> shift and not count >> 60:
            return f"{count / (1 << shift):.2f}".rstrip("0").rstrip(".") + f" {unit}"
    return plural(count, "byte")


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count} {noun}{ending}"


def _bytes_of(text: str) -> bytes:
    """JSON and pickles can hold half of a surrogate pair, which stands for no byte."""
    try:
        return os.fsencode(text)
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")


def as_text(file: io.BufferedReader, errors: str = "backslashreplace") -> io.TextIOWrapper:
    """Of UTF-8 or UTF-16, with any line ending. Other bytes are shown as escapes, never guessed."""
    return io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors)


def start_of(file: io.BufferedReader) -> str:
    """Some thousands of characters, by which to tell a format. The file stays where it is."""
    start = file.peek(4)
    return start.decode(json.detect_encoding(start[:4]), "ignore")


def read_text(path: Path, most_characters: int, errors: str = "backslashreplace") -> str | None:
    """None if the file is longer."""
    with path.open("rb") as file:
        text = as_text(file, errors).read(most_characters + 1)
    return text if len(text) <= most_characters else None


def _escape_bytes(text: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in _bytes_of(text))


def printable(text: str) -> str:
    """With secrets masked, and control codes as escapes."""
    text = mask(text)
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda match: _escape_bytes(match[0]), text)


def shell_command(words: Iterable[str]) -> str:
    """One printable line that any POSIX shell reads back as exactly these words."""

    def quote(word: str) -> str:
        if word.isprintable():
            return shlex.quote(word)
        # Odd pieces are unprintable. A newline stays as it is, since $(...) would drop it.
        pieces = re.split(f"({_UNPRINTABLE}+)", word)
        for index, piece in enumerate(pieces):
            if index % 2:
                octal = "".join(f"\\{byte:03o}" for byte in _bytes_of(piece))
                pieces[index] = f"\"$(printf '{octal}')\""
            elif piece:
                pieces[index] = shlex.quote(piece)
        return "".join(pieces)

    return " ".join(map(quote, words))
