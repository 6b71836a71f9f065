"""`under_atheris.py TARGET [LIBFUZZER ARGUMENT]...` fuzzes one of the targets of readers.py."""

import importlib
import pkgutil
import random
import signal
import sys
import tempfile
from pathlib import Path

import atheris

_PATIENCE_SECONDS = 5
_TREE_SHARE = 0.8

with atheris.instrument_imports(include=["vramlab"], enable_loader_override=False):
    import readers
    import trees

    for package in ("vramlab.cli.commands", "vramlab.reports", "vramlab.reports.text"):
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__):
            importlib.import_module(f"{package}.{module.name}")


def _give_up(*_: object) -> None:
    raise SystemError(f"this input has taken {_PATIENCE_SECONDS} s of CPU time")


def main(name: str, arguments: list[str], folder: Path) -> None:
    form = readers.TARGETS[name].form

    def run(data: bytes) -> None:
        signal.setitimer(signal.ITIMER_PROF, _PATIENCE_SECONDS)
        readers.fuzz(name, data, folder)
        signal.setitimer(signal.ITIMER_PROF, 0)

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        chance = random.Random(seed)
        tree = trees.mutated(form, data, chance) if chance.random() < _TREE_SHARE else None
        return tree if tree and len(tree) <= longest else bytes(atheris.Mutate(data, longest))

    signal.signal(signal.SIGPROF, _give_up)
    atheris.Setup([name, *arguments], run, **{"custom_mutator": mutate} if form != "bytes" else {})
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:], Path(tempfile.gettempdir()))
