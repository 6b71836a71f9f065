"""Which of the calls from one place a sweep fails, when there are too many to fail them all.

The bounds are counts, so that a sweep has the same trials on every machine, warm or cold.
"""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Sequence

# A framework's trials are slower, and most of its calls lie beneath the same handlers.
_BUDGET, _BUDGET_WITH_TENSORS = 1000, 32
_FEWEST = 3
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def share(lengths: Iterable[int], has_tensors: bool) -> int:
    """The most calls that each place may have, for all of them to stay within the budget."""
    counts, budget = list(lengths), _BUDGET_WITH_TENSORS if has_tensors else _BUDGET
    fitting = bisect.bisect(
        range(1, budget + 1), budget, key=lambda each: sum(min(each, count) for count in counts)
    )
    return max(fitting, _FEWEST)


def _spread(indices: Sequence[int]) -> Iterator[int]:
    """Evenly, and in step with no period that a loop may have. It repeats itself for ever."""
    return (indices[int(step * _GOLDEN_RATIO % 1 * len(indices))] for step in itertools.count())


def choose(calls: Sequence[tuple[str, int]], most: int) -> list[int]:
    """Indices, given each call's stack and size.

    At the first call the place holds nothing yet, at the last it holds most, and the largest is the
    likeliest to fail in earnest. The second is the first to follow a success. Half of the rest go
    to the first calls of other stacks and sizes.
    """
    everything = range(len(calls))
    if len(calls) <= most:
        return list(everything)
    largest = max(everything, key=lambda index: calls[index][1])
    firsts = sorted({call: index for index, call in reversed(list(enumerate(calls)))}.values())
    others = itertools.chain.from_iterable(zip(_spread(firsts), _spread(everything), strict=True))
    chosen: set[int] = set()
    for index in itertools.chain((0, everything[-1], largest, 1), others):
        chosen.add(index)
        if len(chosen) == most:
            break
    return sorted(chosen)
