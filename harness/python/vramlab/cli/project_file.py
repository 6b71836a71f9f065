"""Finds and reads the table [tool.vramlab] of a pyproject.toml."""

import os
import re
import stat
import sys
from pathlib import Path
from typing import Any

from vramlab.base.dependencies import import_dependency
from vramlab.base.text import read_text
from vramlab.errors import VramlabError

LARGEST_BYTES = 1 << 20

# tomllib takes time as the square of a key's parts.
_LONG_KEY = r"""(?:\.[ \t]*(?:[\w-]+|"[^"\n.]*"|'[^'\n.]*')[ \t]*){100}"""
# A line that may begin our table, or a misnamed one; not one that names us as a dependency.
_OURS = r"""(?imx) ^[ \t["']* tools? (?: [ \t"'.:_-]+ vramlab | [ \t"']* []=] )
    | ^[ \t]* \[ [ \t"']* vramlab"""
_NEAR_MISSES = ("vramlab", "tool:vramlab", "tool-vramlab", "tool_vramlab")

Table = dict[str, Any]


def spelling(key: str) -> str:
    return key.strip().lower().lstrip("-").replace("_", "-")


def _text(path: Path) -> str:
    if (text := read_text(path, LARGEST_BYTES, "surrogateescape")) is None:
        raise ValueError("it is over 1 MiB, which is too large; --no-settings passes over it")
    if "\0" in text:
        raise ValueError("it is not text; save it as UTF-8")
    return text


def _loads(text: str) -> Table:
    if sys.version_info >= (3, 11):
        import tomllib

        return tomllib.loads(text)
    document: Table = import_dependency("tomli").loads(text)
    return document


def _parse(text: str) -> Table:
    try:
        if re.search(_LONG_KEY, text):
            raise RecursionError
        return _loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except ValueError as error:
        if not (place := re.search(r"at line (\d+)", str(error))):
            raise
        line = text.split("\n")[int(place[1]) - 1].strip()[:80]
        raise ValueError(
            f'{error}: {line}\n  it must be TOML, with text in plain quotes, as in limit = "1G"'
        ) from None


def normalised(table: object, name: str) -> Table:
    """With its keys spelt as flags are."""
    if not isinstance(table, dict):
        raise ValueError(f"{name} must be a table: write [{name}] on a line of its own")
    rows: Table = {}
    for key, value in table.items():
        if spelling(key) in rows:
            raise ValueError(f"[{name}] has '{spelling(key)}' twice; keep one")
        rows[spelling(key)] = value
    return rows


def _within(table: object, name: str) -> list[object]:
    rows = table.items() if isinstance(table, dict) else []
    return [value for key, value in rows if key.lower() == name]


def table_of(path: Path) -> Table | None:
    """A file that has no such table is not parsed, so its mistakes are not ours to find."""
    if "vramlab" not in (text := _text(path)).lower() or not re.search(_OURS, text):
        return None
    document = _parse(text)
    astray = [table for name in _NEAR_MISSES for table in _within(document, name)]
    if astray or any(_within(tools, "vramlab") for tools in _within(document, "tools")):
        raise ValueError("vramlab's table must be named [tool.vramlab]")
    ours = [table for tools in _within(document, "tool") for table in _within(tools, "vramlab")]
    rows = [row for table in ours for row in normalised(table, "tool.vramlab").items()]
    if len(dict(rows)) < len(rows):
        raise ValueError("[tool.vramlab] is there twice, in two spellings; keep one")
    return dict(rows) if ours else None


def _is_untrusted(path: Path) -> bool:
    """Settings can name commands, so one that anybody could have left in /tmp does not count."""
    is_public = path.parent.stat().st_mode & stat.S_ISVTX
    return bool(is_public) and path.lstat().st_uid not in (0, os.getuid())


def find() -> tuple[Path, Table] | None:
    """The nearest one, from the current directory up to the top of its repository."""
    try:
        here = Path.cwd()
    except OSError:
        return None
    for folder in (here, *here.parents):
        path = folder / "pyproject.toml"
        if os.path.isfile(path) and not _is_untrusted(path):  # noqa: PTH113, which can raise
            try:
                if (table := table_of(path)) is not None:
                    return path, table
            except (ValueError, OSError) as error:
                raise VramlabError(f"{path}: {getattr(error, 'strerror', error)}") from error
        if os.path.lexists(folder / ".git"):
            break
    return None
