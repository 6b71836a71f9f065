"""Numbers and other people's text, made fit to show."""

import codecs
import os
import re
import shlex
from collections.abc import Iterable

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


def decoded(content: bytes) -> str | None:
    """A small file as an editor saved it, or None if it is not text."""
    encodings = ["utf-8-sig", "cp1252"]
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in content[:2]:
        encodings = ["utf-16-le" if content[0] else "utf-16-be"]
    for encoding in encodings:
        try:
            if "\0" not in (text := content.decode(encoding)):
                return text
        except UnicodeDecodeError:
            continue
    return None


def _escape_bytes(text: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in _bytes_of(text))


def printable(text: str) -> str:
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
