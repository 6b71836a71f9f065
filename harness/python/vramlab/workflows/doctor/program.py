"""Whether a program can be intercepted, from its files and, if that is asked for, from a run."""

import contextlib
import errno
import functools
import os
import re
import shutil
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path

from vramlab.analysis.obstacles import NVIDIA_LIBRARIES, RELINK
from vramlab.base.text import plural
from vramlab.errors import VramlabError
from vramlab.machine import native
from vramlab.machine.backend import Backend
from vramlab.machine.plan import Plan
from vramlab.machine.stand_ins import has_stand_in
from vramlab.trials import observation
from vramlab.trials.background import cannot_start
from vramlab.trials.trial import check_startable
from vramlab.workflows.doctor import elf
from vramlab.workflows.doctor.elf import Elf
from vramlab.workflows.doctor.remarks import BACKENDS, NOTE, OK, PROBLEM, Remark

USES_CUDA = "CUDA"  # the topic of each remark that shows it

_SIM, _GPU = ("sim",), ("gpu",)
_SYSTEM_LOADER = "/lib64/ld-linux-x86-64.so.2"
_DRIVER = r"lib(cuda|nvidia-ml)\.so[.\d]*"
_RUNTIME = r"libcudart\.so(\.1[23][.\d]*)?"
_MOST_INTERPRETERS = 5  # as the kernel allows
_LEAVE_THE_RUN = ("sudo", "su", "doas", "ssh", "docker", "podman", "apptainer", "srun", "sbatch")
_SHOWN_CALLS = 8


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def _executable(name: str) -> Path:
    """What the kernel would load: for a script, its interpreter. A library is taken too."""
    if not (".so" in Path(name).name and Path(name).is_file()):
        check_startable(name)
    path = Path(shutil.which(name) or name)
    for _ in range(_MOST_INTERPRETERS):
        if (start := _start_of(path)).startswith(elf.MAGIC):
            return path.absolute()
        line = os.fsdecode(start.partition(b"\n")[0])
        if not line.startswith("#!") or not (words := re.findall("[^ \t\0]+", line[2:])):
            break
        named = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
        interpreter = named[0] if named and words[0].endswith("/env") else words[0]
        if not (found := shutil.which(interpreter)):
            cure = "save it with Unix line ends" if "\r" in interpreter else "install it"
            raise VramlabError(
                f"'{name}' names the interpreter {interpreter!r}, missing here; {cure}"
            )
        path = Path(found)
    raise cannot_start(name, OSError(errno.ENOEXEC, ""))


@functools.cache
def _read(path: Path) -> Elf:
    try:
        return elf.read(path)
    except ValueError as error:
        raise VramlabError(f"{path} cannot be read as a program: {error}") from error


def _libraries(program: Elf) -> dict[str, Path | None]:
    """As ldd lists them, but by the system's loader, so that none of the program's code is run."""
    listing = subprocess.run(
        [_SYSTEM_LOADER, program.path.resolve()],
        env=os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    lines = r"^\t(?:(.+?) => )?(?:not found|(.*/.*) \(0x\w+\))$"
    return {
        Path(name or path).name: Path(path) if path else None
        for name, path in re.findall(lines, os.fsdecode(listing.stdout), re.MULTILINE)
    }


def _gains_privilege(path: Path) -> bool:
    status = path.stat()
    if status.st_mode & stat.S_ISUID and status.st_uid != os.getuid():
        return True
    if status.st_mode & stat.S_ISGID and status.st_gid != os.getgid():
        return True
    with contextlib.suppress(OSError):
        return bool(os.getuid() and os.getxattr(path, "security.capability"))
    return False


def _why_not_loadable(program: Elf) -> tuple[str, str] | None:
    """Why the loader would not bring vramlab in, and the cure."""
    if not program.is_x86_64:
        return "is not built for x86-64", "build it for 64-bit x86"
    if not program.needs_libraries:
        return "is fully static, so no library can be put into it", "link it without -static"
    if "musl" in Path(program.loader).name:
        return "uses musl, and vramlab needs glibc's loader", "build it against glibc"
    if program.loader and not Path(program.loader).exists():
        return f"names the loader {program.loader}, missing here", "build it for this system"
    if _gains_privilege(program.path):
        reason = "is setuid or setgid, or has capabilities, so the loader ignores LD_PRELOAD"
        return reason, "test a plain copy of it"
    return None


def _stand_ins() -> list[Elf]:
    return [_read(path) for path in (native.directory() / "sim").glob("lib*")]


def _unknown_calls(files: list[Elf]) -> Iterator[Remark]:
    """Imports that neither the simulator nor the program's own files define."""
    known = {name for file in (*files, *_stand_ins()) for name in file.defined | file.weak}
    for file in files:
        if not file.path.name.startswith(NVIDIA_LIBRARIES) and (names := file.imported - known):
            message = f"{file.path.name} imports {', '.join(sorted(names))}, unknown to vramlab"
            cure = "if they are called, upgrade vramlab or build with an older CUDA"
            yield Remark("calls", NOTE, message, cure, _SIM)


def _unimplemented(names: frozenset[str]) -> list[str]:
    """A stub is a weak symbol. So is a per-thread twin, which stands or falls with its call."""
    stubs = frozenset[str]().union(*(library.weak for library in _stand_ins()))
    return sorted({re.sub("_pt(ds|sz)$", "", name) for name in names} & stubs)


def _static_runtime(file: Elf) -> Iterator[Remark]:
    name = file.path.name
    if {"__cudaRegisterFatBinary", "cudaMalloc"} <= file.defined:  # as loader/static_runtime.c asks
        yield Remark(USES_CUDA, OK, f"{name} has a static runtime, with its symbols")
        return
    yield Remark(USES_CUDA, OK, f"{name} has a static runtime", backends=_GPU)
    if has_stand_in(name):
        return
    if name.startswith(NVIDIA_LIBRARIES):
        message = f"the simulator cannot run NVIDIA's {name}, so a call to it ends the test"
        yield Remark("library", NOTE, message, "use --backend gpu if it is called", _SIM)
    else:
        message = f"{name} has a static runtime with its symbols stripped"
        yield Remark("runtime", PROBLEM, message, RELINK, _SIM)


def _file(file: Elf) -> Iterator[Remark]:
    name = file.path.name
    if file.holds_runtime:
        yield from _static_runtime(file)
    if name.startswith(NVIDIA_LIBRARIES):
        return
    if file.imported:
        count = plural(len(file.imported), "function")
        yield Remark(USES_CUDA, OK, f"{name} imports {count} of CUDA's")
    elif file.names_driver and not file.holds_runtime:
        yield Remark(USES_CUDA, OK, f"{name} opens the driver by name")
    if file.imported and (lacking := _unimplemented(file.imported)):
        more = len(lacking) - _SHOWN_CALLS
        listed = ", ".join(lacking[:_SHOWN_CALLS]) + (f" and {more} more" if more > 0 else "")
        message = f"{name} imports {listed}, which the simulator lacks"
        yield Remark("calls", NOTE, message, "use --backend gpu if they are called", _SIM)


def _library(name: str, path: Path | None) -> Iterator[Remark]:
    missing = f"{name} was not found", "add its directory to LD_LIBRARY_PATH"
    if re.fullmatch(_DRIVER, name):
        return
    if re.fullmatch(_RUNTIME, name):
        yield from [] if path else [Remark("library", PROBLEM, *missing, _GPU)]
        return
    if not path:
        yield Remark("library", PROBLEM, *missing)
    elif re.fullmatch(r"libcudart\.so[.\d]+", name):
        message = f"the simulator stands in for CUDA 12 and 13, and not for {name}"
        yield Remark("runtime", PROBLEM, message, "rebuild it, or use --backend gpu", _SIM)
    else:
        yield from _file(_read(path))


def _inspect(name: str) -> list[Remark]:
    program = _read(_executable(name))
    if why := _why_not_loadable(program):
        return [Remark("program", PROBLEM, f"{program.path} {why[0]}", why[1])]
    remarks = [Remark("program", OK, f"{program.path} is linked dynamically"), *_file(program)]
    files = [program]
    for library, path in _libraries(program).items():
        remarks += _library(library, path)
        if path and not re.fullmatch(f"{_DRIVER}|{_RUNTIME}", library):
            files.append(_read(path))
    remarks += _unknown_calls(files)
    if program.has_asan:
        remarks.append(Remark("sanitizer", OK, "vramlab sets what ASan needs in ASAN_OPTIONS"))
    return remarks


def uses_cuda(remarks: list[Remark]) -> bool:
    return any(remark.topic == USES_CUDA for remark in remarks)


def inspect(command: list[str]) -> list[Remark]:
    """Past a launcher such as `timeout` or `mpirun`, the first program with CUDA is read too."""
    launcher = Path(command[0]).name
    clears = launcher == "env" and {"-i", "-", "--ignore-environment"} & {*command[1:2]}
    if launcher in _LEAVE_THE_RUN or clears:
        message = f"{launcher} starts the program elsewhere, or without vramlab's variables"
        return [Remark("program", PROBLEM, message, f"put vramlab after {launcher}, not before")]
    remarks = _inspect(command[0])
    if uses_cuda(remarks) or any(remark.status == PROBLEM for remark in remarks):
        return remarks
    for word in filter(shutil.which, command[1:]):
        with contextlib.suppress(VramlabError, OSError):
            if uses_cuda(later := _inspect(word)):
                return remarks + later
    return remarks


def try_on(backend: Backend, command: list[str], seconds: float) -> Remark:
    """What a run shows is final, whatever the files suggested."""
    seen, only = observation.observe(command, Plan(backend), seconds), (backend.name,)
    ending = f"was stopped after {seconds:g} s" if seen.ending.timed_out else str(seen.ending)
    if seen.obstacles:
        return Remark("run", PROBLEM, f"on {backend}, {'; '.join(seen.obstacles)}", backends=only)
    if not seen.status["processes"]:
        said = "".join(f", and said: {line[:300]}" for line in seen.stderr.splitlines()[-1:])
        message = f"on {backend} no CUDA call was seen; it {ending}{said}"
        cure = "see that it gets as far as CUDA, and that nothing clears LD_PRELOAD and LD_AUDIT"
        return Remark("run", PROBLEM, message, cure, only)
    allocations = plural(seen.status["allocations"], "allocation")
    return Remark("run", OK, f"on {backend} it made {allocations} and {ending}", backends=only)


def verdicts(remarks: list[Remark]) -> dict[str, str]:
    """For each back end: yes, no, or unknown where only a run can tell."""

    def verdict(own: list[Remark]) -> str:
        runs = [remark for remark in own if remark.topic == "run"]
        statuses = {remark.status for remark in runs or own}
        if PROBLEM in statuses:
            return "no"
        return "yes" if runs or (uses_cuda(own) and NOTE not in statuses) else "unknown"

    return {name: verdict([one for one in remarks if name in one.backends]) for name in BACKENDS}
