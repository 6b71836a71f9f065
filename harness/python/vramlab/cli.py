"""The `vramlab` command. What only one path needs is imported there, to keep start-up short."""

import os
import signal
import sys
from argparse import Namespace

from vramlab import arguments
from vramlab.backend import choose_backend
from vramlab.errors import BAD_USAGE, VramlabError, did_you_mean
from vramlab.reports import terminal
from vramlab.results import Result, check_writable, render_json, write_atomically
from vramlab.run import run
from vramlab.session import Plan
from vramlab.text import printable


def _plan(given: Namespace) -> Plan:
    simulator_flags = [
        f"--{name}" for name in ("devices", "card") if getattr(given, name) is not None
    ]
    backend = choose_backend(given.backend, next(iter(simulator_flags), None))
    return Plan(backend, seed=given.seed, devices=given.devices, card=given.card)


def _run(given: Namespace) -> Result:
    command = given.command[1:] if given.command[:1] == ["--"] else given.command
    if not command or not command[0]:
        raise VramlabError(
            "there is no program to run: write vramlab run [OPTION]... -- COMMAND..."
        )
    if given.capture and given.capture.exists() and not given.capture.is_file():
        raise VramlabError(f"--capture {given.capture}: a capture must be an ordinary file")
    plan = _plan(given)._replace(
        limit=given.limit,
        rules=tuple(given.fail),
        context_cost=given.context_cost,
        capture=given.capture,
    )
    if plan.context_cost == "auto":
        from vramlab.context_cost import context_cost

        plan = plan._replace(context_cost=str(context_cost(plan.backend)))
    result = run(
        command,
        plan,
        timeout=given.timeout,
        fail_on=given.fail_on,
        allow_unexercised=given.allow_unexercised,
    )
    terminal.print_run(result, str(plan.backend), sys.stderr)
    return result


def _check(given: Namespace) -> Result:
    from vramlab.check import Settings, check
    from vramlab.subjects import find_subject, own_subjects

    if given.kind not in (None, "allocator"):
        hint = (
            did_you_mean(given.kind, ["allocator"], cutoff=0.6)
            or "; the only kind is 'allocator', as in: vramlab check allocator SUBJECT"
        )
        raise VramlabError(f"cannot check the kind '{given.kind}'{hint}")
    subjects = own_subjects() if given.subject is None else [find_subject(given.subject)]
    plan = _plan(given)
    settings = Settings(
        plan,
        ",".join(given.declare),
        tuple(given.option),
        tuple(given.case),
        given.timeout,
        given.jobs,
    )
    printer = terminal.CheckPrinter(str(plan.backend), sys.stdout)
    # As an exception, so that the cases are ended and their directories removed.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    result = check(subjects, settings, printer.case)
    printer.summary(result)
    return result


def _check_outputs(given: Namespace) -> None:
    seen: dict[str, str] = {}
    for name in ("json", "junit", "capture"):
        if path := getattr(given, name, None):
            check_writable(f"--{name}", path)
            if seen.setdefault(os.path.realpath(path), name) != name:
                raise VramlabError(
                    f"--{name} {path}: another output goes there; give each its own file"
                )


def _execute(words: list[str]) -> int:
    name, given = arguments.parse(words)
    _check_outputs(given)
    result = _run(given) if name == "run" else _check(given)
    if given.json:
        write_atomically(given.json, render_json(result))
    if given.junit:
        from vramlab.reports.junit import render_junit

        write_atomically(given.junit, render_junit(result))
    exit_code: int = result["exit_code"]
    return exit_code


def main(words: list[str] | None = None) -> int:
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
