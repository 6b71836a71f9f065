"""What it means for a verdict that the program read bytes which the simulator did not compute."""

from vramlab.capture.reader import REFUSALS, Capture, Read
from vramlab.results.simulator import Guess, sum_guesses

_WAY_FORWARD = "use --backend gpu, or accept such reads with --allow-uncomputed"
# These can make a program ask for more memory than it would with the real values.
_PESSIMISTIC = ("choice", "size")
_MOST_LISTED = 3


def _site(capture: Capture, read: Read) -> str:
    from vramlab.capture.stacks import resolver

    stacks = resolver(tuple(capture.description.get("own_code", ())))
    return stacks.site(capture.stack_of(read.process, read.origin)).name


def _is_accepted(capture: Capture) -> bool:
    return bool(capture.description.get("allows_uncomputed"))


def guesses(capture: Capture) -> list[Guess]:
    """One for each kind, cause and line, in the order in which they were first read."""
    return sum_guesses(
        {"kind": read.kind, "cause": read.cause, "site": _site(capture, read), "count": read.times}
        for read in sorted(capture.reads, key=lambda read: read.first_ns)
    )


def _conversion(capture: Capture, read: Read) -> str | None:
    """The place at which a guessed number became an integer."""
    from vramlab.analysis.conversions import line_of_conversion
    from vramlab.capture.stacks import Frame

    stack = capture.stack_of(read.process, read.origin)
    file, function, line = next((frame for frame in stack if frame[1]), ("", "", 0))
    converted = function and line_of_conversion(file, line)
    return str(Frame(function, file, converted)) if converted else None


def uncomputed_reads(capture: Capture) -> list[str]:
    """Obstacles: whatever the program did next may not be what it does on a GPU."""
    if _is_accepted(capture):
        return []
    causes: dict[str, str] = {}
    for read in capture.reads:
        if read.kind == "uncomputed":
            causes.setdefault(_site(capture, read), read.cause)
    first_advice = "".join(f"{text}; " for text in capture.noted("no_values")[:1])
    places = (_conversion(capture, read) for read in capture.reads if read.kind == "number")
    return [
        f"at {place} the program made an integer of a number that the simulator had guessed, and "
        f"no guess is safe for a size; {_WAY_FORWARD}"
        for place in list(dict.fromkeys(filter(None, places)))[:_MOST_LISTED]
    ] + [
        f"the program read bytes at {site} that come from {cause}; {first_advice}{_WAY_FORWARD}"
        for site, cause in list(causes.items())[:_MOST_LISTED]
    ]


def doubts_of_failure(capture: Capture) -> list[str]:
    """Obstacles, for a program that failed: the guess that the failure may rest on.

    A failure that follows a refusal is taken to come from that refusal. It then rests on a guess
    only if the memory that was asked for may have.
    """
    reads = [read for read in capture.reads if read.kind != "uncomputed"]
    if not reads or _is_accepted(capture) or capture.noted("measured"):
        return []
    latest = max(reads, key=lambda read: read.last_ns)
    refusals = [event for event in capture.failures if event.cause in REFUSALS]
    if not refusals or refusals[-1].time_ns < latest.last_ns:
        suspect = latest
    elif refusals[-1].cause in ("rule", "sticky"):
        return []
    elif pessimistic := [read for read in reads if read.kind in _PESSIMISTIC]:
        suspect = max(pessimistic, key=lambda read: read.last_ns)
    else:
        return []
    return [
        f"the failure may not happen on a GPU: at {_site(capture, suspect)} the program read the "
        f"result of skipped work, and the simulator guessed that {suspect.cause}; {_WAY_FORWARD}"
    ]
