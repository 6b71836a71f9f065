"""Subjects that are built with a sanitizer: loading its runtime first, and reading its reports."""

import contextlib
import functools
import itertools
import os
import re
from pathlib import Path

from vramlab.machine.plan import Plan
from vramlab.trials.session import Session
from vramlab.workflows.check.findings import RawFinding, RawStack

_NAMES_BYTES = 4 << 20  # a library names those that it needs near its start
_RUNTIME = re.compile(rb"\0(lib(?:a|t|ub)san\.so\.\d+)\0")
_FRAMES = "symbolize=0:stack_trace_format='    #%n (%m+%o)'"
_OPTIONS = {
    # A case ends with the subject alive, and has rules of its own for leaks.
    "ASAN_OPTIONS": f"{_FRAMES}:detect_leaks=0:print_legend=0:allocator_may_return_null=1",
    "TSAN_OPTIONS": f"{_FRAMES}:exitcode=0:die_after_fork=0:report_thread_leaks=0:"
    "report_signal_unsafe=0:allocator_may_return_null=1",
    "UBSAN_OPTIONS": f"{_FRAMES}:print_stacktrace=1",
}
_HEADLINE = (
    r"(?m)^(?:==\d+==)?(?:ERROR|WARNING): (\w+Sanitizer: .*?)(?: \(pid=\d+\)| at pc .*| \(pc .*)?$"
    r"|^\S[^\n:]*:\d+:\d+: (runtime error: .*)"
)
_FRAME = r"\s+#\d+ .*\((.+)\+0x([0-9a-f]+)\)"
_MOST_REPORTS, _MOST_STACKS = 64, 3


@functools.cache
def _runtimes_of(library: Path) -> list[str]:
    with contextlib.suppress(OSError), library.open("rb") as file:
        return sorted({name.decode() for name in _RUNTIME.findall(file.read(_NAMES_BYTES))})
    return []


def is_sanitized(library: Path) -> bool:
    return bool(_runtimes_of(library) or re.search(r"san[.-]", os.environ.get("LD_PRELOAD", "")))


class SubjectSession(Session):
    def __init__(self, plan: Plan, command: list[str], library: Path) -> None:
        super().__init__(plan, command)
        self._library = library

    def environment(self, program: str) -> dict[str, str]:
        """A sanitizer that is loaded late sees nothing. The user's own options for it still win."""
        environment = super().environment(program)
        if not is_sanitized(self._library):
            return environment
        wanted = {*_runtimes_of(self._library)} - {*_runtimes_of(Path(program))}
        runtimes = sorted(name for name in wanted if "ubsan" not in name)
        environment["LD_PRELOAD"] = ":".join([*runtimes, environment["LD_PRELOAD"]])
        if any("tsan" in name for name in runtimes):  # its thread-local storage is vast
            environment["GLIBC_TUNABLES"] += f":glibc.rtld.optional_static_tls={2 << 20}"
        return environment | {
            name: f"{ours}:{environment.get(name, '')}" for name, ours in _OPTIONS.items()
        }


def _stacks(report: str) -> tuple[RawStack, ...]:
    """Each run of frames, under the line before it. A report's first stack is where it happened."""
    stacks, title = [], "it happened"
    lines = report.partition("\nSUMMARY: ")[0].splitlines()
    for is_stack, group in itertools.groupby(lines, lambda line: bool(re.match(_FRAME, line))):
        if is_stack:
            frames = filter(None, (re.match(_FRAME, line) for line in group))
            addresses = tuple((frame[1], int(frame[2], 16)) for frame in frames)
            stacks.append(RawStack("report", title, addresses))
        else:
            said = re.sub(r" at 0x\w+| here|:$|==\d+==", "", [*group][-1].strip())
            title = said if re.search("(?i)read|write|freed|allocated|mutex", said) else title
    return tuple(stacks[:_MOST_STACKS])


def sanitizer_findings(output: str) -> list[RawFinding]:
    headlines = list(itertools.islice(re.finditer(_HEADLINE, output), _MOST_REPORTS))
    ends = [headline.start() for headline in headlines[1:]] + [len(output)]
    return [
        RawFinding(
            "fail" if headline[2] or "Thread" in headline[1] else "crash",
            "sanitizer",
            "",
            (headline[1] or f"UndefinedBehaviorSanitizer: {headline[2]}")[:300],
            _stacks(output[headline.end() : end]),
        )
        for headline, end in zip(headlines, ends, strict=False)
    ]
