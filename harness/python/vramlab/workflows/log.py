"""`vramlab report` on a log: what PyTorch's message, or its summary table, says of the failure."""

import io
from collections import Counter
from pathlib import Path

from vramlab import errors
from vramlab.analysis import logged_failures
from vramlab.base.inputs import InputError
from vramlab.base.text import plural
from vramlab.capture.stacks import resolver
from vramlab.machine.backend import Backend
from vramlab.results.common import new_header, repro_command
from vramlab.results.diagnosis import describe_cause
from vramlab.results.log import LogResult
from vramlab.results.simulator import no_figures
from vramlab.traces import logs
from vramlab.traces.builder import Selection

_ADVICE = {
    "capacity": "No allocator setting can mend that: hold less, or use a larger card. "
    "`vramlab fit` with --vary finds the batch size that fits.",
    "fragmentation": "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, which lets the idle "
    "pieces serve one request.",
    "other-process": "See in nvidia-smi what else is on the card. End it, or choose another card "
    "with CUDA_VISIBLE_DEVICES.",
    "outside": "Leave room for it: call torch.cuda.empty_cache() first, and see in nvidia-smi "
    "what else is on the card.",
    "cap": "Raise that cap, which the program or PYTORCH_CUDA_ALLOC_CONF sets, or hold less.",
}


def _is_wanted(found: logs.Message | logs.Table, wanted: Selection) -> bool:
    """A log knows its processes by rank."""
    has_rank = wanted.process is None or found.rank == str(wanted.process)
    return has_rank and wanted.device in (None, found.figures["device"])


def _detail(message: logs.Message) -> int:
    """An error that is raised again is often shortened, or followed by a vaguer one."""
    figures = message.figures["request_bytes"], message.figures["allocated_bytes"]
    return sum(one is not None for one in figures)


def _with_message(result: LogResult, message: logs.Message, own_code: tuple[str, ...]) -> list[str]:
    stacks, cause = resolver(own_code), logged_failures.cause_of(message.figures)
    result["failure"] = {
        **message.figures,
        **stacks.locate(message.stack),
        "line": message.line,
        "rank": message.rank,
        "shares": logged_failures.shares(message.figures),
    }
    result["stacks"] = stacks.describe([message.stack], in_full=False)
    result["cause"], result["message"] = cause
    return logged_failures.reproducing_flags(message.figures)


def explain(
    path: Path, file: io.BufferedReader, wanted: Selection, own_code: tuple[str, ...]
) -> LogResult | None:
    """None if the file has no message and no table."""
    message, table, causes, has_any = None, None, Counter[str](), False
    for found in logs.read(file):
        has_any = True
        if not _is_wanted(found, wanted):
            continue
        if isinstance(found, logs.Message):
            causes[logged_failures.cause_of(found.figures).name] += 1
            message = max(found, message or found, key=_detail)
        elif not table or found.figures["failed_requests"] or not table["failed_requests"]:
            table = found.figures
    if not has_any:
        return None
    result: LogResult = {
        "kind": "log",
        **new_header(Backend("sim")),
        "backend": None,
        **no_figures(),
        "seed": None,
        "file": str(path),
        "failure": None,
        "causes": dict(causes.most_common()),
        "table": table,
        "cause": None,
        "message": "",
        "advice": [],
        "stacks": {},
        "exit_code": errors.FINDINGS,
        "summary": "",
        "repro": "",
    }
    if message:
        flags = _with_message(result, message, own_code)
    elif not table:
        raise InputError("it has no message of that rank or device; drop --process and --device")
    elif table["failed_requests"]:
        result["cause"], result["message"] = logged_failures.cause_of_table(table)
        flags = logged_failures.limit_flags(table["peak_reserved_bytes"])
    else:
        retries = plural(table["retries"], "time")
        result["exit_code"], result["summary"] = errors.OK, "it records no failed request"
        if table["retries"]:
            result["advice"] = [f"The card was full, so PyTorch emptied its cache {retries}."]
        return result
    cause = result["cause"] or ""
    result["summary"] = f"ran out of memory {describe_cause(cause)}"
    result["advice"] = [_ADVICE[cause]] if cause in _ADVICE else []
    result["repro"] = repro_command(["run", *flags, "--", "COMMAND"]) if flags else ""
    return result
