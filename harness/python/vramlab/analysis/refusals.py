"""Which refusals a program saw. A framework meets many by emptying its cache and trying again."""

from vramlab.capture.reader import REFUSALS, Capture


def seen_refusals(capture: Capture) -> int:
    """Where tensors are followed, a cache's own calls do not count. Nor do the tensors of a process
    whose framework never raised its error, as when a convolution found a leaner way."""
    raised = {note.process for note in capture.notes if note.kind == "raised"}
    hidden = sum(
        origin.failed
        for (process, _), origin in capture.origins.items()
        if origin.for_cache or (origin.point == "tensor" and process not in raised)
    )
    refused = sum(
        process.causes.get(cause, 0) for process in capture.processes.values() for cause in REFUSALS
    )
    return max(refused - hidden, 0)
