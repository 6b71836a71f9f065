"""Writing a failure's moves into reproducer.c, and both to their files."""

import os
import re
import shlex
import textwrap
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vramlab.base.files import write_atomically
from vramlab.results.rows import Reproducer
from vramlab.shrinking.moves import ON_A_BLOCK, PER_THREAD, Move, Op, points_text, to_text
from vramlab.shrinking.shrink import Shrunk
from vramlab.subjects.subject import Subject

_FRAME_BEGINS = "/* The frame begins. */\n"
_MOST_SHOWN_MOVES = 100
_LEGEND = "It exits 0 only if the failure does not show. An argument names another library."


class Setup(NamedTuple):
    """All but the moves that it takes to show a failure again."""

    subject: Subject
    options: Sequence[str]
    words: Collection[str]  # its capabilities and promises
    message: str
    run_flags: Sequence[str]  # for `vramlab run`
    pinned: bool = False
    kind: str = "other"  # of the finding
    limit_bytes: int = 0  # that it is created with, if no move says


def _literal(text: str) -> str:
    plain = re.compile(rb"[ !#-)+->@-\[\]-~]")  # nothing that could end a string or a comment
    codes = (bytes([code]) for code in os.fsencode(text))
    return '"' + "".join(c.decode() if plain.match(c) else f"\\{c[0]:03o}" for c in codes) + '"'


def _steps(moves: list[Move], setup: Setup) -> Iterator[str]:
    covered = set()
    for move in moves:
        fields: dict[str, object] = {"op": Op(move.op).name}
        fields |= {name: getattr(move, name) for name in ("id", "bytes", "alignment", "stream")}
        fields |= {name: getattr(move, name) for name in ("thread", "device", "current")}
        if move.op not in (Op.CREATE, Op.ALLOC, Op.ROOM):
            fields["bytes"] = 0
        if move.op in (Op.USE, Op.RECORD) and "record_late" in setup.words:
            fields["recorded"] = move.op == Op.USE and (move.id, move.stream) in covered and "true"
            covered.add((move.id, move.stream))
        if move.stream == PER_THREAD:
            fields["stream"] = "PER_THREAD"
        if move.fail_points:
            fields |= {"fail": _literal(points_text(move.fail_points)), "fail_nth": move.fail_nth}
            then = move.then_points and _literal(points_text(move.then_points))
            fields |= {"error": move.error, "then": then}
        if move.pause_points:
            fields |= {"pause": _literal(points_text(move.pause_points))}
            fields |= {"pause_nth": move.pause_nth, "pause_after": move.pause_after and "true"}
        pairs = (f".{name} = {value}" for name, value in fields.items() if value)
        yield f"    {{{', '.join(pairs)}}},\n"


def _features(moves: list[Move], setup: Setup) -> dict[str, bool]:
    ops = {move.op for move in moves}
    streams = {(move.id, move.stream) for move in moves if move.op in (Op.ALLOC, Op.FREE)}
    renews = bool(ops & {Op.RENEW, Op.RECYCLE})
    return {
        "ALIGNS": setup.kind == "misaligned",
        "BARE": bool(setup.subject.symbols),
        "CURRENT_DEVICE": "current_device" in setup.words,
        "GATES": Op.USE in ops or setup.kind == "race",
        "HOOKS": renews or any(move.fail_points or move.pause_points for move in moves),
        "LEAKS": setup.kind == "leak",
        "PLACEMENT": setup.kind == "wrong_device" or "is on device" in setup.message,
        "RECORDS": "record" in setup.words
        and not setup.subject.symbols
        and len(streams) > len(dict(streams)),
        "REFUSALS": setup.kind == "refusal",
        "RENEWS": renews,
        "SQUEEZES": Op.ROOM in ops,
        "SEEN_BY_VRAMLAB": setup.kind in ("race", "bad_free") or "was unmapped" in setup.message,
        "STATISTICS": "stats" in setup.words
        and not setup.subject.symbols
        and not setup.pinned
        and setup.kind in ("statistics", "deadlock", "hang"),
        "THREADED": any(move.thread or move.pause_points for move in moves),
    }


def _resolved(frame: str, features: dict[str, bool]) -> str:
    kept, conditions = [], []
    for line in frame.splitlines(keepends=True):
        if opening := re.match(r"#if (!?)(\w+)", line):
            conditions.append(features[opening[2]] != bool(opening[1]))
        elif line.startswith("#else"):
            conditions[-1] = not conditions[-1]
        elif line.startswith("#endif"):
            conditions.pop()
        elif all(conditions):
            kept.append(line)
    return re.sub(r"\n{3,}", "\n\n", "".join(kept))


def _settings(moves: list[Move], setup: Setup, features: dict[str, bool]) -> dict[str, object]:
    subject = setup.subject
    declared = (word.partition("=") for word in setup.words)
    settings: dict[str, object] = {"SUBJECT": _literal(str(subject.library))}
    if subject.symbols:
        names = ("ALLOC_NAME", "FREE_NAME", "RELEASE_NAME")
        settings |= zip(names, map(_literal, (*subject.symbols, "")), strict=False)
    else:
        settings["OPTIONS"] = ", ".join([*map(_literal, setup.options), "NULL"])
    settings |= {
        "ALIGNMENT": next((value for name, _, value in declared if name == "alignment"), 256),
        "MEMORY_KIND": "1 /* pinned */" if setup.pinned else "0 /* the device's */",
        "DEVICES": 1 + max(max(move.device, move.current) for move in moves),
        "STREAMS": 1 + max(0, *(move.stream for move in moves)),
        "BLOCKS": 1 + max(move.id if move.op in ON_A_BLOCK else 0 for move in moves),
    }
    if features["THREADED"]:
        settings["THREADS"] = 1 + max(move.thread for move in moves)
    if features["LEAKS"]:
        lasting = subject.symbols or "process_wide" in setup.words
        settings["HANDLES_COUNT"] = (
            "false" if lasting and "block" in setup.message.partition("left behind")[2] else "true"
        )
    return settings


def _story(setup: Setup, name: str, features: dict[str, bool], devices: object) -> str:
    flags = [
        *setup.run_flags,
        *(["--limit", "8G"] if features["SQUEEZES"] else []),
        *(["--devices", str(devices)] if devices != 1 else []),
    ]
    needs_vramlab = features["HOOKS"] or features["LEAKS"] or "--limit" in flags
    needs_vramlab |= features["SEEN_BY_VRAMLAB"]
    lines = [
        *textwrap.wrap(f"{setup.subject.name}: {setup.message}", 96, break_long_words=False),
        "",
        "    " + shlex.join(["cc", f"./{name}", "-o", "reproducer", "-pthread", "-ldl"]),
        "    " + shlex.join(["vramlab", "run", *flags, "--", "./reproducer"]),
        "",
        _LEGEND,
        *([] if needs_vramlab else ["On a GPU it also runs without vramlab."]),
    ]
    safe = (re.sub(r"[^ -~]|(?<=\*)/|(?<=/)\*|(?<=\?)\?|\\$", "_", line) for line in lines)
    return "/* " + "\n * ".join(safe).replace(" * \n", " *\n") + " */\n"


def c_source(moves: list[Move], setup: Setup, name: str) -> str:
    if setup.limit_bytes or not moves:
        moves = [Move(op=Op.CREATE, bytes=setup.limit_bytes), *moves]
    features = _features(moves, setup)
    settings = _settings(moves, setup, features)
    frame = Path(__file__).with_suffix(".c").read_text().partition(_FRAME_BEGINS)[2]
    return (
        _story(setup, name, features, settings["DEVICES"])
        + "".join(f"#define {setting} {value}\n" for setting, value in settings.items())
        + _resolved(frame, features).replace("{STEPS}", f"{{\n{''.join(_steps(moves, setup))}}}")
    )


def is_reproducer(path: Path) -> bool:
    with path.open("rb") as file:
        return _LEGEND.encode() in file.read(1 << 16)


def save(
    shrunk: Shrunk, from_events: int, setup: Setup, trace_file: Path, c_file: Path
) -> Reproducer:
    moves = shrunk.moves or [Move(op=Op.CREATE)]
    write_atomically(trace_file, to_text(moves))
    write_atomically(c_file, c_source(shrunk.moves, setup, c_file.name))
    return summary(shrunk, from_events, setup.message) | {
        "trace_file": str(trace_file),
        "c_file": str(c_file),
    }


def summary(shrunk: Shrunk, from_events: int, message: str) -> Reproducer:
    is_short = len(shrunk.moves) <= _MOST_SHOWN_MOVES
    return {
        "from_events": from_events,
        "events": len(shrunk.moves),
        "minimal": shrunk.minimal,
        "message": message,
        "trace": to_text(shrunk.moves) if is_short else None,
    }
