"""Adds the functions that some of NVIDIA's libraries export to a stand-in's list of names.

Usage: list_names.py FOLDER/names.txt LIBRARY...

A program must load whichever function it links, so the list keeps the names of every version seen.
"""

import subprocess
import sys
import textwrap
from pathlib import Path

_HEADING = "# Exported by some version of the library. list_names.py writes this file.\n"


def exported_functions(library: Path) -> set[str]:
    command = ["nm", "--dynamic", "--defined-only", "--portability", str(library)]
    listing = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    symbols = (line.split()[:2] for line in listing.splitlines())
    names = {name.partition("@")[0] for name, kind in symbols if kind in "TW"}
    return {name for name in names if not name.startswith("_Z")} - {"_init", "_fini"}


def read_names(path: Path) -> list[str]:
    return path.read_text().removeprefix(_HEADING).split()


def main(output: Path, *libraries: Path) -> None:
    names = set(read_names(output) if output.exists() else ())
    names = names.union(*map(exported_functions, libraries))
    output.write_text(_HEADING + textwrap.fill(" ".join(sorted(names)), 100) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
