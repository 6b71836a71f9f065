"""Masks values that look like secrets in all that vramlab prints or saves."""

import functools
import os
import re
import sys

MASK = "REDACTED"

# Compiling the patterns takes milliseconds, so text with none of these words is let through first.
_NAME_HINTS = ("token", "secret", "passw", "passphrase", "key", "credential")
_VALUE_HINTS = ("://", "bearer ", "hf_", "sk-", "ghp_", "gho_", "ghs_", "_pat_", "glpat-", "akia")
_NAME = (
    r"(?<![a-z0-9])(?:(?:api|access|auth|secret|private|licen[cs]e|hf)[_-]?(?:key|token)"
    r"|token|secret|passw(?:or)?d|pgpassword|passphrase|credentials?)"
)
# In language models a token is also a piece of text.
_OF_A_VOCABULARY = r"(?:[be]os|pad|unk|mask|sep|cls|st(?:op|art)|end|next|last|first|per)[_-]token$"
_VALUE = r"""(?P<value>"[^"\n]+"|'[^'\n]+'|[^\s"'&;$<-][^\s"'&;]*)"""
_NAMED_VALUE = (
    rf"(?i)(?<![\w-])(?P<name>(?P<flag>--?)?[\w-]{{0,60}}?{_NAME})(?(flag)[= ]|=){_VALUE}"
)
_SHAPED_VALUE = (
    r"(?:(?<=://)[^\s/:@]{0,200}:(?=[^\s/@]{1,200}@)|[Bb]earer (?=[\w.~+/=-]{12}))"
    r"(?P<value>[^\s/@'\"]+)"
    r"|(?<![\w-])(?P<whole>(?:hf_|gh[pos]_|github_pat_)\w{30,}"
    r"|(?:sk|glpat)-[\w-]{20,}|AKIA[A-Z0-9]{16})"
)
_SHORTEST_TO_SEARCH_FOR = 6


def _is_a_setting(value: str) -> bool:
    words = ("true", "false", "none", "yes", "no", MASK.lower())
    return value.lower() in words or (value.isdecimal() and len(value) < _SHORTEST_TO_SEARCH_FOR)


def _has_hint(text: str, hints: tuple[str, ...]) -> bool:
    lowered = text.lower()
    return any(map(lowered.__contains__, hints))


def _is_secret_name(name: str) -> bool:
    if not _has_hint(name, _NAME_HINTS):
        return False
    return bool(re.search(f"(?i){_NAME}$", name)) and not re.search(f"(?i){_OF_A_VOCABULARY}", name)


@functools.cache
def _known_values() -> list[str]:
    """From the environment and our own arguments. A program may print them with no name."""
    arguments = [word.partition("=")[::2] for word in sys.argv]
    flags = [pair for pair in zip(sys.argv, sys.argv[1:], strict=False) if pair[0][:1] == "-"]
    values = {
        value
        for name, value in (*os.environ.items(), *arguments, *flags)
        if len(value) >= _SHORTEST_TO_SEARCH_FOR and _is_secret_name(name)
        # A plain word, an option or a file would be masked where it is no secret.
        if not (value.isalpha() and value.islower()) and value[0] not in "-$"
        if not os.path.lexists(value)
    }
    return sorted(values, key=len, reverse=True)


def _mask_named(match: re.Match[str]) -> str:
    if not _is_secret_name(match["name"]) or _is_a_setting(match["value"]):
        return match[0]
    quote = match["value"][0] if match["value"][0] in "'\"" else ""
    return f"{match[0].removesuffix(match['value'])}{quote}{MASK}{quote}"


def _mask_shaped(match: re.Match[str]) -> str:
    return match[0].removesuffix(match["value"] or match["whole"]) + MASK


def mask(text: str) -> str:
    for value in _known_values():
        text = text.replace(value, MASK)
    if _has_hint(text, _NAME_HINTS):
        text = re.sub(_NAMED_VALUE, _mask_named, text)
    if _has_hint(text, _VALUE_HINTS):
        text = re.sub(_SHAPED_VALUE, _mask_shaped, text)
    return text


def mask_json(value: object) -> object:
    """A list of texts may be a command, in which a flag's value is the next word."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {name: mask_json(item) for name, item in value.items()}
    if not isinstance(value, list | tuple) or not value or isinstance(value[0], int):
        return value
    return [
        MASK if _is_secret_argument(before, item) else mask_json(item)
        for before, item in zip([None, *value], value, strict=False)
    ]


def _is_secret_argument(flag: object, word: object) -> bool:
    if not (isinstance(flag, str) and flag.startswith("-") and isinstance(word, str)):
        return False
    return _is_secret_name(flag) and not word.startswith("-") and not _is_a_setting(word)
