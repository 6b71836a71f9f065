"""How much work a run did, to tell one that adapted to a limit from one that gave up."""

import re
from collections import Counter
from typing import NamedTuple

from vramlab.base.text import plural
from vramlab.capture.reader import Capture, RawStack
from vramlab.capture.stacks import Resolver
from vramlab.results.status import SessionStatus

_WORK_POINTS = ("launch", "copy", "memset", "graph.launch")
# With less room for a workspace, these may do the same work in fewer calls.
_LIBRARY = re.compile(r"/lib(cudnn|cublas|cufft|cusolver|cusparse)[^/]*$")
# It never fires. A call's stack is taken, and so counted, only if a rule could fail it.
COUNTING_RULE = f"{'+'.join(_WORK_POINTS)}:nth={2**64 - 1}"


class Work(NamedTuple):
    """Calls that succeeded, by stack."""

    operations: Counter[RawStack]  # launches, copies and memsets
    allocations: Counter[RawStack]  # but for those of a framework's cache
    went_on: bool  # it allocated again after its last refusal

    def common_with(self, other: "Work") -> "Work":
        return Work(self.operations & other.operations, self.allocations & other.allocations, False)


def measure_work(capture: Capture, status: SessionStatus) -> Work:
    last_refused = max((event.ordinal for event in capture.failures), default=0)
    work = Work(Counter(), Counter(), 0 < last_refused < status["allocations"])
    for origin in capture.origins.values():
        if any(_LIBRARY.search(frame[0]) for frame in origin.stack):
            continue
        if origin.point in _WORK_POINTS:
            work.operations[origin.stack] += origin.succeeded
        elif origin.point.startswith(("alloc.", "tensor")) and not origin.for_cache:
            work.allocations[origin.stack] += origin.succeeded
    return work


def skipped_work(clean: Work, limited: Work, stacks: Resolver) -> str | None:
    """Work that moved to another line, or was divided into more calls, was not skipped.

    A program that starts no operation has only its allocations to go by. If it does without one
    line's memory altogether and goes on, that memory is taken to have been optional.
    """
    if clean.operations.total():
        noun, before, after = "operation", clean.operations, limited.operations
        missing = before - after if after.total() < before.total() else Counter()
    else:
        noun, before, after = "allocation", clean.allocations, limited.allocations
        missing = before - after
        if after - before or (limited.went_on and not any(after[stack] for stack in missing)):
            return None
    if not missing:
        return None
    stack = missing.most_common(1)[0][0]
    made = plural(after[stack], noun)
    return f"{stacks.site(stack).name} made {made}, and makes {before[stack]} with no limit"
