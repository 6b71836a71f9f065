"""Exit codes, and the errors that end a command with one."""

from collections.abc import Iterable

OK = 0
FINDINGS = 1
BAD_USAGE = 2
UNEXERCISED = 3
TIMED_OUT = 124
# What a verdict of `check` or `replay` begins with.
HEADINGS = {FINDINGS: "FAILED: ", UNEXERCISED: "NOT EXERCISED: "}


class VramlabError(Exception):
    """Its message names the cause and the cure, and is all that the user sees."""

    exit_code = BAD_USAGE


class UnexercisedError(VramlabError):
    """The request was sound, but nothing could be tested."""

    exit_code = UNEXERCISED


def did_you_mean(given: str, valid: Iterable[str], cutoff: float = 0.5) -> str:
    """A clause to end a message with, or nothing if no valid word is close."""
    import difflib

    by_lower_case = {word.lower(): word for word in valid}
    nearest = difflib.get_close_matches(given.lower(), by_lower_case, n=1, cutoff=cutoff)
    return f"; did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
