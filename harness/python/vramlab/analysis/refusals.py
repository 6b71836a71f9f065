"""Which refusals a program saw. A framework meets many by emptying its cache and trying again."""

from vramlab.capture.reader import REFUSALS, Capture, Event, Origin
from vramlab.frameworks.caches import cache_of

_OUT_OF_MEMORY = 2


def _is_retried(origin: Origin | None) -> bool:
    """A cache of pinned memory passes CUDA's refusal on."""
    return bool(origin and origin.for_cache and not origin.point.startswith("host."))


def seen_refusals(capture: Capture) -> int:
    """Where tensors are followed, a cache's own calls do not count. Nor do the tensors of a process
    whose framework never raised its error, as when a convolution found a leaner way."""
    raised = {note.process for note in capture.notes if note.kind == "raised"}
    hidden = sum(
        origin.failed
        for (process, _), origin in capture.origins.items()
        if _is_retried(origin) or (origin.point == "tensor" and process not in raised)
    )
    refused = sum(
        process.causes.get(cause, 0) for process in capture.processes.values() for cause in REFUSALS
    )
    return max(refused - hidden, 0)


def seen_events(capture: Capture) -> list[Event]:
    """The refusals that seen_refusals() counts, as far as the capture lists them."""
    raised = {note.process for note in capture.notes if note.kind == "raised"}

    def is_seen(event: Event) -> bool:
        origin = capture.origins.get((event.process, event.origin))
        return event.process in raised if event.point == "tensor" else not _is_retried(origin)

    return [event for event in capture.failures if event.cause in REFUSALS and is_seen(event)]


def saw_out_of_memory(capture: Capture) -> int:
    """How many of the refusals that the program saw were for lack of memory, real or injected.
    A cache whose tensors are not followed may have absorbed its own, so those are left out."""
    others = sum(
        event.result != _OUT_OF_MEMORY
        or (
            event.point != "tensor"
            and bool(cache_of(capture.stack_of(event.process, event.origin)))
        )
        for event in seen_events(capture)
    )
    return max(seen_refusals(capture) - others, 0)
