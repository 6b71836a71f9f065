"""The lines of a subject built with --coverage that a check ran, as lcov data."""

import json
import mmap
import os
import re
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from vramlab.base.text import printable
from vramlab.errors import VramlabError
from vramlab.results.check import LineCoverage

_SUFFIX = b".gcda\0"
_NOT_THE_SUBJECTS = re.compile("^/usr/(include|lib|local/cuda)|/include/vramlab/")


def counter_files(libraries: Iterable[Path]) -> list[Path]:
    """Where the code of these libraries writes its counters, unless GCOV_PREFIX moves them."""
    names: set[bytes] = set()
    for library in libraries:
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as image:
            end = 0
            while (end := image.find(_SUFFIX, end + 1)) > 0:
                text = image[max(end - 4096, 0) : end].rpartition(b"\0")[2]
                names.update(re.findall(rb"/.+", text))
    return sorted(Path(os.fsdecode(name) + ".gcda") for name in names)


def _read(counters: Path, counts: Path) -> dict[str, Any]:
    notes, moved = counters.with_suffix(".gcno"), counts / counters.relative_to("/")
    if not notes.exists():
        raise VramlabError(f"{notes} is missing; check the subject where it was built")
    moved.parent.mkdir(parents=True, exist_ok=True)
    moved.with_suffix(".gcno").symlink_to(notes)
    program = shlex.split(os.environ.get("GCOV") or "gcov")
    command = [*program, "--branch-probabilities", "--json-format", "--stdout", str(moved)]
    try:
        done = subprocess.run(command, capture_output=True, cwd=counts, check=False)
        report: dict[str, Any] = json.loads(os.fsdecode(done.stdout))
    except (OSError, ValueError):
        report = {}
    if not report.get("files") or done.returncode:
        raise VramlabError(
            f"{program[0]} cannot read {notes}; build with GCC 9 or later, and set GCOV to the "
            "gcov of that compiler"
        )
    return report


class _Source:
    """One file's counts, summed over the objects that it went into."""

    def __init__(self) -> None:
        self.lines = Counter[int]()
        self.branches = Counter[tuple[int, int]]()
        self.functions = Counter[tuple[int, str]]()

    def add(self, file: dict[str, Any]) -> None:
        for function in file["functions"]:
            self.functions[function["start_line"], function["name"]] += function["execution_count"]
        for line in file["lines"]:
            self.lines[line["line_number"]] += line["count"]
            for index, branch in enumerate(line["branches"]):
                self.branches[line["line_number"], index] += branch["count"]

    def records(self) -> Iterator[str]:
        functions, branches = sorted(self.functions.items()), sorted(self.branches.items())
        yield from (f"FN:{line},{name}" for (line, name), _ in functions)
        yield from (f"FNDA:{count},{name}" for (_, name), count in functions)
        yield from (f"FNF:{len(functions)}", f"FNH:{len(+self.functions)}")
        for (line, index), count in branches:
            yield f"BRDA:{line},0,{index},{count if self.lines[line] else '-'}"
        yield from (f"BRF:{len(branches)}", f"BRH:{len(+self.branches)}")
        yield from (f"DA:{line},{count}" for line, count in sorted(self.lines.items()))
        yield from (f"LF:{len(self.lines)}", f"LH:{len(+self.lines)}", "end_of_record")


def measure(files: list[Path], counts: Path) -> tuple[str, LineCoverage]:
    """The lcov data, and the numbers of lines found and run. `counts` was GCOV_PREFIX."""
    sources: dict[str, _Source] = {}
    for counters in files:
        report = _read(counters, counts)
        for file in report["files"]:
            path = os.path.normpath(Path(report.get("current_working_directory", ""), file["file"]))
            if not _NOT_THE_SUBJECTS.search(path):
                sources.setdefault(path, _Source()).add(file)
    text = "".join(
        f"{record}\n"
        for path, source in sorted(sources.items())
        for record in ("TN:vramlab", f"SF:{printable(path)}", *source.records())
    )
    return text, {
        "lines": sum(len(source.lines) for source in sources.values()),
        "lines_run": sum(len(+source.lines) for source in sources.values()),
    }
