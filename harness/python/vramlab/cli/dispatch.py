"""The `vramlab` command. What only one path needs is imported there, to keep start-up short."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import nullcontext

from vramlab import __version__, reports
from vramlab.base.files import write_atomically
from vramlab.base.text import printable
from vramlab.cli import commands, outputs, project_flags
from vramlab.errors import BAD_USAGE, OK, VramlabError, did_you_mean
from vramlab.machine import native
from vramlab.trials.guardian import guarded

_RUN_NOTHING = ("compare", "ctl", "report")


def _overview() -> str:
    rows = "".join(f"  {name:<9}{commands.summary(name)}\n" for name in commands.names())
    rows += "\n" + "".join(f"  {flag:<28}{text}\n" for flag, text in commands.QUERIES.items())
    return f"usage: vramlab COMMAND [OPTION]...\n\n{rows}\n`vramlab COMMAND --help` says more."


def _completion(words: list[str]) -> str:
    from vramlab.cli.completion import SHELLS, script

    if len(words) != 1 or words[0] not in SHELLS:
        raise VramlabError(f"--completion needs a shell: {', '.join(SHELLS)}")
    return script(words[0]).removesuffix("\n")


def _answer(flag: str, words: list[str]) -> str | None:
    """What is asked of vramlab itself, and not of a command."""
    answers: dict[str, Callable[[], str]] = {
        "--version": lambda: f"vramlab {__version__}",
        "--completion": lambda: _completion(words),
        "--cmake-dir": lambda: str(native.directory() / "cmake"),
        "--pkg-config-dir": lambda: str(native.directory() / "pkgconfig"),
    } | dict.fromkeys(("-h", "--help", "help"), _overview)
    return answers[flag]() if flag in answers else None


def _execute(words: list[str]) -> int:
    if not words:
        raise VramlabError(f"a command is needed\n{_overview()}")
    name = words[0]
    flag, equals, value = name.partition("=")
    if answer := _answer(flag, [value] if equals else words[1:]):
        print(answer)
        return OK
    if name not in (names := commands.names()):
        hint = did_you_mean(name, [*names, *(query.split()[0] for query in commands.QUERIES)])
        raise VramlabError(f"unknown command '{name}'{hint}\n{_overview()}")
    command = commands.module(name)
    given = project_flags.parse(name, words[1:])
    gc.freeze()
    gc.enable()
    with outputs.reserved(given), nullcontext() if name in _RUN_NOTHING else guarded():
        result = command.execute(given)
        if capture := getattr(given, "capture", None):
            from vramlab.capture.length import record_length

            record_length(capture)
    render = getattr(command, "render", reports.render)
    paths = {form: path for form in reports.FORMATS if (path := getattr(given, form, None))}
    # A result that one format refuses leaves no file at all.
    for path, text in [(path, render(form, result)) for form, path in paths.items()]:
        write_atomically(path, text)
    exit_code: int = (
        command.exit_code(result) if hasattr(command, "exit_code") else result["exit_code"]
    )
    return exit_code


def dispatch(words: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not fit it
    try:
        return _execute(sys.argv[1:] if words is None else words)
    except VramlabError as error:
        print(f"vramlab: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting would flush it
        return 128 + signal.SIGPIPE
    except OSError as error:
        print(f"vramlab: {printable(str(error))}", file=sys.stderr)
        return BAD_USAGE
