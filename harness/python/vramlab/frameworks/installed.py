"""Asking about packages that the user has installed, without importing them here."""

import importlib.util
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def ask_pythons(script: str) -> Iterator[str]:
    """The last line that each interpreter prints, of those that can run the script.

    A checkout runs in an environment of its own, and a user's packages are in theirs.
    """
    for python in dict.fromkeys(filter(None, (sys.executable, shutil.which("python3")))):
        done = subprocess.run([python, "-c", script], capture_output=True, text=True, check=False)
        if not done.returncode:
            yield done.stdout.strip().rpartition("\n")[2]


def package_folders(name: str) -> Iterator[Path]:
    """Wherever a package is installed, or the parts of a namespace package are."""
    spec = importlib.util.find_spec(name)
    if spec:
        yield from map(Path, spec.submodule_search_locations or [])
    find = f"importlib.util.find_spec({name!r}).submodule_search_locations"
    for answer in ask_pythons(f"import importlib.util, json; print(json.dumps(list({find})))"):
        yield from map(Path, json.loads(answer))
