"""Reads the command line, runs a workflow, and gives the exit code."""

import gc


def main(words: list[str] | None = None) -> int:
    gc.disable()  # imports make many objects and no garbage; dispatch turns it on again
    try:
        from vramlab.cli.dispatch import dispatch

        return dispatch(words)
    finally:
        gc.enable()


def main_and_exit() -> None:
    """Spares a short command the milliseconds in which Python takes its modules apart."""
    code = main()
    import atexit
    import contextlib
    import ctypes
    import sys

    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with contextlib.suppress(OSError):
            stream.flush()
    ctypes.PyDLL(None).exit(code)
