"""What every command's result has in common."""

import os
import sys
import time
from pathlib import Path
from typing import TypedDict

from vramlab import __version__
from vramlab.base.text import shell_command
from vramlab.machine.backend import Backend
from vramlab.results.simulator import SimulatorFigures

SCHEMA = 1


class Versions(TypedDict):
    vramlab: str
    python: str
    driver: str | None


class Header(TypedDict):
    schema: int
    backend: str | None  # None for a file that does not say where it was recorded
    versions: Versions
    started: str


class Summarised(TypedDict):
    summary: str
    exit_code: int


class CommandResult(Header, SimulatorFigures):
    seed: int | None
    exit_code: int


# Flags that every repro command of this process needs, after its command's name.
repro_flags: list[str] = []


def _driver_version() -> str | None:
    try:
        words = Path("/proc/driver/nvidia/version").read_text().split()
    except OSError:
        return None
    return next((word for word in words if word[0].isdigit() and "." in word), None)


def new_header(backend: Backend) -> Header:
    return {
        "schema": SCHEMA,
        "backend": backend.name,
        "versions": {
            "vramlab": __version__,
            "python": sys.version.split()[0],
            "driver": None if backend.simulated else _driver_version(),
        },
        "started": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime()),
    }


def repro_command(arguments: list[str]) -> str:
    """A command that runs this very vramlab, whatever is on the PATH."""
    launcher = Path(os.environ.get("VRAMLAB_LAUNCHER") or sys.argv[0])
    words = (
        [str(launcher.absolute())]
        if launcher.name == "vramlab"
        else [sys.executable, "-m", "vramlab"]
    )
    return shell_command(words + arguments[:1] + repro_flags + arguments[1:])


def repro_here(arguments: list[str]) -> str:
    """The same, from any directory."""
    return f"{shell_command(['cd', str(Path.cwd())])} && {repro_command(arguments)}"
