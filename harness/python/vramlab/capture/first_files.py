"""Finds the code whose file GNU addr2line gets wrong, up to its version 2.40.

In DWARF 5, a sequence of lines is in its unit's file 1 until it names another, and addr2line takes
it for file 0. It then gives a header's lines to the file that includes it, and a .cu file's to
nvcc's temporary file.
"""

import os
import re
import shutil
import subprocess
from typing import NamedTuple

LARGEST_LIBRARY = 32 << 20  # readelf prints several times as much

_ENTRY = r"(?:\(indirect [^)]*\): )?(.*)"
_PATIENCE_SECONDS = 60


class Stretch(NamedTuple):
    start: int
    end: int
    mistaken: str
    file: str


def _stretches_of(unit: str) -> list[Stretch]:
    tables, _, statements = unit.partition("Line Number Statements:")
    folder_table, _, file_table = tables.partition("The File Name Table")
    folders = dict(re.findall(rf"(?m)^  (\d+)\t{_ENTRY}$", folder_table))
    files = {
        number: os.path.normpath(os.path.join(folders.get("0", ""), folders.get(folder, ""), name))  # noqa: PTH118
        for number, folder, name in re.findall(rf"(?m)^  ([01])\t(\d+)\t{_ENTRY}$", file_table)
    }
    if len(set(files.values())) < 2:
        return []
    stretches = []
    for sequence in statements.split("End of Sequence"):
        first_part, changes_file, rest = sequence.partition("Set File Name")
        addresses = re.findall(r"to (0x[0-9a-f]+)", first_part)
        # Its last row lasts until the next file's first.
        addresses += (
            re.findall(r"to (0x[0-9a-f]+)", rest[:2000])[:1] if addresses and changes_file else []
        )
        if addresses:
            start, end = int(addresses[0], 16), int(addresses[-1], 16)
            stretches.append(Stretch(start, end, files["0"], files["1"]))
    return stretches


def stretches(library: str) -> list[Stretch]:
    if not (program := shutil.which("readelf")):
        return []
    done = subprocess.run(
        [program, "--debug-dump=rawline", library],
        capture_output=True,
        env=os.environ | {"DEBUGINFOD_URLS": "", "LC_ALL": "C"},
        timeout=_PATIENCE_SECONDS,
        check=False,
    )
    units = os.fsdecode(done.stdout).split("The Directory Table")[1:]
    return [stretch for unit in units for stretch in _stretches_of(unit)]
