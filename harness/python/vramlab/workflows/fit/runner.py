"""A fit's worker. It runs the program under a plan, from a cold start or as a copy."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vramlab.analysis.work import COUNTING_RULE
from vramlab.machine.plan import Plan
from vramlab.trials import observation
from vramlab.trials.copies import UnsafeError
from vramlab.trials.copies.original import AT_START, Original
from vramlab.trials.observation import Observation


class Job(NamedTuple):
    plan: Plan | None
    timeout: float
    is_warm: bool = False  # a copy differs from its original only in the limit


class _Runner:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._original: Original | None = None

    def close(self) -> None:
        if self._original:
            self._original.close()

    def _finish(self, timeout: float) -> None:
        original, self._original = self._original, None
        if original:
            original.finish(timeout)

    def _copy(self, plan: Plan, timeout: float) -> Observation:
        if not (original := self._original):
            original = self._original = Original(self._command, plan._replace(limit=None))
            original.advance(AT_START, timeout)
            if original.session.status()["size_queries"]:
                raise UnsafeError("it asks for the card's size before it starts CUDA")
        original.prepare(limit=plan.limit or "")
        seen = original.observe(original.run_copy(timeout))
        if original.is_copy_doubtful() or seen.status["processes"] > 1:
            raise UnsafeError("a copy would not go as a cold run does")
        if not plan.limit:
            original.learn_from_clean_copy()
        return seen

    def run(self, job: Job) -> Observation | None:
        """A job with no plan only lets the original end."""
        plan = job.plan and job.plan._replace(rules=(COUNTING_RULE,), tensors=True)
        if plan and job.is_warm:
            return self._copy(plan, job.timeout)
        self._finish(job.timeout)
        return observation.observe(self._command, plan, job.timeout) if plan else None


@contextlib.contextmanager
def runner(command: list[str]) -> Iterator[Callable[[Job], Observation | None]]:
    with contextlib.closing(_Runner(command)) as made:
        yield made.run
