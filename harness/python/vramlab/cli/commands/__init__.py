"""One module for each command, named after it.

Each has `parser() -> Parser` and `execute(given) -> Result`, which prints the result too. Its
docstring's first line is its entry in the overview. Only the one that is asked for is imported.
"""

import importlib
from pathlib import Path
from types import ModuleType

from vramlab.cli.arguments import NO_SETTINGS, Parser

# What `vramlab` takes in the place of a command.
QUERIES = {
    "--version": "print the version",
    "--completion bash|zsh|fish": "print a script with which that shell completes commands",
    "--cmake-dir": "print the directory for CMake's vramlab_DIR",
    "--pkg-config-dir": "print the directory for PKG_CONFIG_PATH",
}


def names() -> list[str]:
    return sorted(
        path.stem
        for path in Path(__file__).parent.iterdir()
        if path.suffix == ".py" and path.stem != "__init__"
    )


def module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")


def summary(name: str) -> str:
    return (module(name).__doc__ or "").partition("\n")[0]


def parser(name: str) -> Parser:
    built: Parser = module(name).parser()
    built.add_argument(
        NO_SETTINGS, action="store_true", help="pass over [tool.vramlab] in pyproject.toml"
    )
    return built
