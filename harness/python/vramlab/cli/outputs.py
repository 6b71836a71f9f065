"""Refuses an output that would take the place of something that the user needs."""

import contextlib
import os
import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from vramlab import reports
from vramlab.base.files import check_writable, claim, is_claimed
from vramlab.base.programs import find_program
from vramlab.errors import VramlabError

_OF_A_PROGRAM = ("capture", "torch-snapshot", "trace", "snapshot")
_CAPTURE = b"VRAMLAB\n"
_PROGRAMS = (b"\x7fELF", b"#!")
_SOURCES = (".py", ".sh", ".c", ".cc", ".cpp", ".cu", ".h")


def _outputs(given: Namespace) -> dict[str, Path]:
    """By flag. For `replay` and `check`, a trace is an input."""
    names = (*reports.FORMATS, *(_OF_A_PROGRAM if "command" in given else ()))
    paths = {f"--{name}": getattr(given, name.replace("-", "_"), None) for name in names}
    paths["--certificate"] = getattr(given, "certificate", None)
    paths["--lcov"] = paths["--lcov"] or getattr(given, "lcov_file", None)
    return {flag: path for flag, path in paths.items() if path}


def _files_of_the_command(given: Namespace) -> set[str]:
    """Also those in a shell's command line, in `--flag=FILE`, and on the standard input."""
    command = getattr(given, "command", [])
    lines = [
        *command,
        *(getattr(given, name, None) or "" for name in ("ready", "workload", "probe")),
    ]
    names = {*command, *(word for line in lines for word in re.split(r"""[\s=,;<|&()'"]+""", line))}
    if command:
        names |= {str(find_program(command[0]) or ""), "/proc/self/fd/0"}
    return {os.path.realpath(name) for name in names if os.path.isfile(name)}  # noqa: PTH113


def _inputs(given: Namespace, flag: str) -> set[str]:
    """`report --json` may merge into one of its own results."""
    names = [
        getattr(given, name, None) for name in ("faultinj", "baseline", "verify", "base", "new")
    ]
    names += [] if "command" in given else [getattr(given, "trace", None)]
    names += [
        *getattr(given, "waivers", []),
        *(getattr(given, "files", []) if flag != "--json" else []),
    ]
    return {os.path.realpath(name) for name in names if name}


def _why_kept(flag: str, path: Path, given: Namespace) -> str | None:
    if flag != "--capture" and is_claimed(path):
        return "another run is writing its capture there"
    if str(path).startswith("/dev/") or not path.is_file():
        return None
    if os.path.realpath(path) in _files_of_the_command(given):
        return "the command uses that file"
    if os.path.realpath(path) in _inputs(given, flag):
        return "that is an input"
    start = b""
    with contextlib.suppress(OSError), path.open("rb") as file:
        start = file.read(len(_CAPTURE))
    if start.startswith(_PROGRAMS) or path.suffix in _SOURCES:
        return "that is a program"
    return "that is a capture" if start == _CAPTURE and flag != "--capture" else None


@contextlib.contextmanager
def reserved(given: Namespace) -> Iterator[None]:
    """Finds out before a long run that its result would be lost, or would cost a file."""
    flags_by_file: dict[str, str] = {}
    with contextlib.ExitStack() as claims:
        for flag, path in _outputs(given).items():
            check_writable(flag, path)
            if flags_by_file.setdefault(os.path.realpath(path), flag) != flag:
                raise VramlabError(
                    f"{flag} {path}: another output goes there; give each its own file"
                )
            if flag == "--capture" and not claims.enter_context(claim(path)):
                why: str | None = "another run is writing its capture there"
            else:
                why = _why_kept(flag, path, given)
            if why:
                raise VramlabError(f"{flag} {path}: {why}; name another file")
        yield
