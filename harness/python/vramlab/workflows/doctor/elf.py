"""What a program's or a library's file says about its use of CUDA."""

import mmap
import os
import re
import struct
from pathlib import Path
from typing import NamedTuple

MAGIC = b"\x7fELF"

_X86_64 = MAGIC + b"\x02\x01", b"\x3e\x00"
_HEADER = struct.Struct("<32xQQ8xH2xH2x")
_SEGMENT = struct.Struct("<I4xQ16xQ16x")
_SECTION = struct.Struct("<4xI16xQQI20x")
_SYMBOL = struct.Struct("<IBxH16x")
_PT_DYNAMIC, _PT_INTERP, _DT_NEEDED = 2, 3, 1
_SHT_SYMTAB, _SHT_DYNSYM, _STB_WEAK = 2, 11, 2
# A linker may store one name as the tail of another, so matches overlap.
_CUDA_NAME = re.compile(rb"(?=((?:__cuda|cuda|cu|nvml)[A-Z]\w{0,80})[\0@])")
# Stripping leaves a static runtime its texts. Bindings have the error's name too, but not its text.
_RUNTIME_TEXTS = b"cudaErrorInsufficientDriver\0", b"is insufficient for CUDA runtime version\0"


class Elf(NamedTuple):
    path: Path
    is_x86_64: bool = True
    loader: str = ""
    needs_libraries: bool = False
    imported: frozenset[str] = frozenset()  # this and the next two hold only CUDA's names
    defined: frozenset[str] = frozenset()
    weak: frozenset[str] = frozenset()
    names_driver: bool = False
    holds_runtime: bool = False
    has_asan: bool = False


def _piece(image: mmap.mmap, offset: int, size: int) -> bytes:
    if offset + size > len(image):
        raise ValueError("it is cut short")
    return image[offset : offset + size]


def _rows(image: mmap.mmap, form: struct.Struct, offset: int, count: int) -> list[tuple[int, ...]]:
    return list(form.iter_unpack(_piece(image, offset, count * form.size)))


def _symbols(image: mmap.mmap, sections: list[tuple[int, ...]]) -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = {"imported": set(), "defined": set(), "weak": set()}
    tables = {row[0]: row for row in sections if row[0] in (_SHT_SYMTAB, _SHT_DYNSYM)}
    for _, offset, size, link in tables.values():
        text = _piece(image, *sections[link][1:3])
        names = {match.start(): match[1].decode() for match in _CUDA_NAME.finditer(text)}
        for name, info, section in _SYMBOL.iter_unpack(_piece(image, offset, size * bool(names))):
            if name in names:
                kind = "weak" if info >> 4 == _STB_WEAK else "defined"
                found[kind if section else "imported"].add(names[name])
    return {kind: frozenset(names) for kind, names in found.items()}


def _read(path: Path, image: mmap.mmap) -> Elf:
    segments_at, sections_at, segment_count, section_count = _rows(image, _HEADER, 0, 1)[0]
    if (image[:6], image[18:20]) != _X86_64:
        return Elf(path, is_x86_64=False)
    segments = {row[0]: row[1:] for row in _rows(image, _SEGMENT, segments_at, segment_count)}
    loader = _piece(image, *segments.get(_PT_INTERP, (0, 0))).partition(b"\0")[0]
    dynamic = _piece(image, *segments.get(_PT_DYNAMIC, (0, 0)))
    symbols = _symbols(image, _rows(image, _SECTION, sections_at, section_count))
    names_driver = image.find(b"libcuda.so") >= 0
    return Elf(
        path,
        loader=os.fsdecode(loader),
        needs_libraries=any(tag == _DT_NEEDED for (tag,) in struct.iter_unpack("<q8x", dynamic)),
        imported=symbols["imported"],
        defined=symbols["defined"],
        weak=symbols["weak"],
        names_driver=names_driver,
        holds_runtime=names_driver and all(image.find(text) >= 0 for text in _RUNTIME_TEXTS),
        has_asan=image.find(b"__asan_init\0") >= 0,
    )


def read(path: Path) -> Elf:
    """Raises ValueError for a damaged file."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as image:
        try:
            return _read(path, image)
        except (IndexError, struct.error):
            raise ValueError("its tables are damaged") from None
