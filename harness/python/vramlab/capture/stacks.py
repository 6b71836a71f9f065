"""Recorded stacks as people read them: frames, and the site in the user's own code."""

import fnmatch
import functools
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, cast

from vramlab.capture import symbols
from vramlab.capture.reader import RawFrame, RawStack
from vramlab.results.rows import Place, StackFrame, StackTable

_INSTALLED = re.compile(
    r"^/(usr/)?lib(32|64)?/|^/usr/(local/)?include/|^/(usr/local|opt)/(cuda|nvidia)[-.\d]*/"
    r"|/(site|dist)-packages/|/lib/python3[.\dt]*/|/bin/python[.\dt]*$|^<frozen "
    r"|^(torch|cupy)/"
    r"|(?i:^[a-z]:/(.*/)?(c?python[^/]*|\w*(conda|forge)\d*|envs/[^/]+)/lib/|\.exe/__main__\.py$)"
    r"|/include/(c\+\+|cccl|crt|cub|cuda|rmm|thrust|ATen|c10)/|/cuda_runtime(_api)?\.h$"
    r"|\.cudafe1\.stub\.c$|^" + re.escape(f"{Path(__file__).resolve().parents[1]}/")
)
_RUNTIME = re.compile(
    r"ld-linux|libvramlab|lib(c|m|dl|pthread|stdc\+\+|gcc_s|ffi|[alt]san|cuda|cudart|nvidia)[.-]"
)
_FRAMEWORK = re.compile(
    r"lib(cudnn|cublas|python3)|lib(gomp|nccl|nvrtc|cufft|curand|cusolver|cusparse|rmm)[.-]"
    r"|lib(torch|c10)(_cpu|_cuda|_python|_cuda_linalg)?\."
)
# With no debug information, only their names tell these from the user's functions.
_STATIC_RUNTIME = re.compile(
    r"cuda[A-Z]\w+$|cudaError cuda[A-Z]\w+<|__cuda|libcudart_static|cudart::"
)
_TEMPLATES = re.compile(r"([\w:*&]+ )*(std|thrust|cub|cuda|rmm|__gnu_cxx)::")


class Frame(NamedTuple):
    function: str
    file: str
    line: int
    library: str = ""  # none for Python
    address: int = 0

    @property
    def short_function(self) -> str:
        """With no parameters."""
        return self.function.replace("(anonymous namespace)::", "").partition("(")[0]

    def fits(self, glob: str) -> bool:
        names = [self.function, self.short_function, self.short_function.rpartition("::")[2]]
        paths = [self.library, self.file, self.line and f"{self.file}:{self.line}"]
        return any(name and fnmatch.fnmatchcase(name, glob) for name in names) or any(
            fnmatch.fnmatchcase(path, glob) or fnmatch.fnmatchcase(path, f"*/{glob}")
            for path in paths
            if path
        )

    def as_row(self, own: bool) -> StackFrame:
        known = {field: value for field, value in self._asdict().items() if value}
        return cast(StackFrame, known | {"text": str(self), "own": own})

    def __str__(self) -> str:
        if not (self.file or self.library):  # a label, where a file gives no line
            return self.function
        if self.line:
            place = f"{self.file.removeprefix(os.path.join(Path.cwd(), ''))}:{self.line}"  # noqa: PTH118
        else:
            place = f"{Path(self.library or self.file).name}+{self.address:#x}"
        return f"{place} ({self.short_function[:120]})" if self.function else place


class Site(NamedTuple):
    """Two calls are from one site if their names are equal."""

    name: str
    file: str = ""  # these two only in the user's own code, and with debug information
    line: int = 0
    function: str = ""


def stack_id(stack: RawStack) -> str:
    """The same in every run of the same program, wherever it is installed."""
    frames = [(Path(file).name, function, position) for file, function, position in stack]
    return hashlib.sha256(ascii(frames).encode()).hexdigest()[:12]


@functools.cache
def _is_foreign(path: str) -> bool:
    name = Path(path).name
    return bool(_INSTALLED.search(path) or _RUNTIME.match(name) or _FRAMEWORK.match(name))


class Resolver:
    """Libraries that are not the user's are slow to read, so they are read only `in_full`."""

    def __init__(self, own_code: tuple[str, ...]) -> None:
        self._own_code = own_code
        self._sites: dict[RawStack, Site] = {}
        self._owned: dict[RawFrame, bool] = {}

    def _reads(self, library: str, in_full: bool) -> bool:
        return in_full or bool(self._own_code) or not _is_foreign(library)

    def prefetch(self, stacks: Iterable[RawStack], in_full: bool = False) -> None:
        symbols.prefetch(
            (file, position)
            for stack in stacks
            if in_full or stack not in self._sites
            for file, function, position in stack
            if not function and self._reads(file, in_full)
        )

    def frames(self, stack: RawStack, in_full: bool = False) -> list[Frame]:
        self.prefetch([stack], in_full)
        frames = []
        for file, function, position in stack:
            if function:
                frames.append(Frame(function, file, position))
            elif self._reads(file, in_full):
                frames += [Frame(*at, file, position) for at in symbols.symbols_at(file, position)]
            else:
                frames.append(Frame("", "", 0, file, position))
        return frames

    def fits(self, stack: RawStack, glob: str) -> bool:
        return any(
            frame.fits(glob) for in_full in (False, True) for frame in self.frames(stack, in_full)
        )

    def _is_own(self, frame: Frame) -> bool:
        for glob in reversed(self._own_code):
            if frame.fits(glob.removeprefix("!")):
                return not glob.startswith("!")
        if _is_foreign(frame.library) or _is_foreign(frame.file):
            return False
        return bool(frame.line) or not _TEMPLATES.match(frame.function)

    def _ownership(self, frames: list[Frame]) -> list[bool]:
        """Whatever a static runtime calls is its own too, and nvcc wraps each kernel twice."""
        first = 0
        for index, frame in enumerate(frames):
            if "__device_stub__" in frame.function:
                first = index + 2
            elif not frame.line and _STATIC_RUNTIME.match(frame.function):
                first = index + 1
        return [index >= first and self._is_own(frame) for index, frame in enumerate(frames)]

    def _is_own_call(self, raw: RawFrame) -> bool:
        if raw not in self._owned:
            self._owned[raw] = any(map(self._is_own, self.frames((raw,))))
        return self._owned[raw]

    def may_be_own(self, raw: RawFrame) -> bool:
        """By its file alone, unless the user has said which code is theirs."""
        return self._is_own_call(raw) if self._own_code else not _is_foreign(raw[0])

    def own_depth(self, stack: RawStack) -> int | None:
        """How many frames lie beneath the user's own; None if it has none of those."""
        return next((depth for depth, raw in enumerate(stack) if self._is_own_call(raw)), None)

    def context(self, stack: RawStack) -> RawStack:
        """The user's own frames, which decide what handles a failure; or else all of them."""
        return tuple(filter(self._is_own_call, stack)) or stack

    def _find_site(self, stack: RawStack) -> Site:
        frames = self.frames(stack)
        own = [
            frame for frame, is_own in zip(frames, self._ownership(frames), strict=True) if is_own
        ]
        if own and own[0].line:
            return Site(str(own[0]), own[0].file, own[0].line, own[0].short_function)
        if own and own[0].function:
            return Site(str(own[0]))
        # This frame may lie under every call that the program makes, so it cannot stand alone.
        others = own or [frame for frame in frames if frame.line]
        others += [frame for frame in frames if not _RUNTIME.match(Path(frame.library).name)]
        return Site(f"{others[0]} [{stack_id(stack)[:6]}]" if others else "an unknown site")

    def site(self, stack: RawStack) -> Site:
        if stack not in self._sites:
            self._sites[stack] = self._find_site(stack)
        return self._sites[stack]

    def describe(self, stacks: Iterable[RawStack], in_full: bool) -> StackTable:
        """The `stacks` of a result."""
        distinct = list(filter(None, dict.fromkeys(stacks)))
        self.prefetch(distinct, in_full)
        described = {}
        for stack in distinct:
            frames = self.frames(stack, in_full)
            described[stack_id(stack)] = [
                frame.as_row(own)
                for frame, own in zip(frames, self._ownership(frames), strict=True)
            ]
        return described

    def locate(self, stack: RawStack) -> Place:
        """The fields by which a row of a result says where a call was made."""
        return {
            "site": self.site(stack).name if stack else None,
            "stack": stack_id(stack) if stack else None,
        }


@functools.cache
def resolver(own_code: tuple[str, ...]) -> Resolver:
    return Resolver(own_code)
