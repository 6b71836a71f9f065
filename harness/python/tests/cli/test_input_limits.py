"""Input past a stated limit is refused with its cause, in 5 s of CPU time and 500 MB."""

import gzip
import os
import pickle
import resource
import struct
import subprocess

import pytest

HEADER = b"op,id,bytes,stream\n"
SLOW = pytest.mark.slow
COMMANDS = {
    "replay": "replay --backend sim --allocator direct {}",
    "report": "report {}",
    "waivers": "check allocator direct --backend sim --waivers {}",
    "baseline": "check allocator direct --backend sim --baseline {}",
    "verify": "check --verify {}",
    "moves": "check allocator direct --backend sim --trace {}",
    "faultinj": "run --backend sim --faultinj {} -- true",
}


def bomb(start, filling):
    """10 GiB, in many members, which is quick to make."""
    return gzip.compress(start) + gzip.compress(filling * ((1 << 20) // len(filling))) * 10240


def capture(description):
    return struct.pack("<8sIIQQ", b"VRAMLAB\n", 1, 64, 64, len(description)) + description


def echoing_snapshot():
    block = {"size": 1, "state": "inactive"}
    return pickle.dumps({"segments": [{"address": 0, "blocks": [block] * 10**5}] * 10**5})


def doubling_key():
    """A tuple of two of a tuple of two of..., which would take centuries to hash."""
    return b"\x80\x04})" + b"q\x00h\x00\x86" * 80 + b"Ns."


def refusal(sim, command, path, **options):
    def limit():  # so that a failure is not the machine's end
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 30, 2 << 30))

    words = [*sim.command, *COMMANDS[command].format(path).split()]
    with subprocess.Popen(
        words,
        cwd=sim.folder,
        env=sim.environment,
        stderr=subprocess.PIPE,
        preexec_fn=limit,
        **options,
    ) as process:
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10
    print(f"{command}: {seconds:.2f} s, {megabytes} MB")
    assert (os.waitstatus_to_exitcode(status), len(said.splitlines())) == (2, 1), said
    assert seconds < 5
    assert megabytes < 500
    return said


def case(command, make, cause, name, marks=()):
    return pytest.param(command, make, cause, id=f"{command}-{name}", marks=marks)


@pytest.mark.parametrize(
    ("command", "make", "cause"),
    [
        case("replay", lambda: bomb(HEADER, b"ALLOC,1,8,0\nFREE,1,8,0\n"), "unpacks to", "bomb"),
        case("replay", lambda: bomb(b"\x80\x04", b"]"), "unpacks to", "pickle-bomb", SLOW),
        case("replay", lambda: bomb(capture(b"{}"), b"\0"), "unpacks to", "capture-bomb", SLOW),
        case("report", lambda: bomb(b"{", b" "), "unpacks to", "bomb", SLOW),
        case("baseline", lambda: bomb(b"{", b" "), "unpacks to", "bomb", SLOW),
        case("replay", lambda: HEADER + b"\n" * 10**7, "a million lines", "empty-lines"),
        case("replay", lambda: HEADER + b"#\n" * 10**7, "a million lines", "comments", SLOW),
        case("replay", lambda: HEADER * 10**7, "a million lines", "headers", SLOW),
        case("replay", lambda: HEADER + b"9" * 10**7, "65,536 characters", "long-line"),
        case("replay", lambda: b"\x80\x04})" + b"\x85" * 10**6 + b"Ns.", "too deeply", "deep-key"),
        case("replay", doubling_key, "too deeply", "doubling-key"),
        case(
            "replay",
            lambda: b"\x80\x04" + b"]" * 10**6 + b"a" * 999_999 + b".",
            "dicts",
            "deep",
            SLOW,
        ),
        case("replay", lambda: b"\x80\x04" + b"]" * 10**8, "cut short", "no-end", SLOW),
        case("replay", echoing_snapshot, "repeats its lists", "echoes"),
        case("report", lambda: capture(b"[" * 10**6), "damaged", "deep-capture", SLOW),
        case("report", lambda: b'{"a":' * 10**6, "100 deep", "deep"),
        case("report", lambda: b'{"a":' * 101 + b"1" + b"}" * 101, "100 deep", "just-too-deep"),
        case("verify", lambda: b'{"a":' * 900 + b"1" + b"}" * 900, "100 deep", "deep"),
        case("moves", lambda: b"op\n" + b"a\n" * 10**7, "moves; use", "lines", SLOW),
        case("moves", lambda: b"op\n" + b"," * 6 * 10**7, "more columns", "cells", SLOW),
        case("faultinj", lambda: b"[" * 10**6, "too deeply", "deep", SLOW),
        case(
            "waivers", lambda: b'a.b "' + b"x" * 9990 + b"\n" * 10**6, "never closed", "quote", SLOW
        ),
    ],
)
def test_a_file_past_a_limit_is_refused(sim, command, make, cause):
    (sim.folder / "input").write_bytes(make())
    assert cause in refusal(sim, command, "input")
    (sim.folder / "input").unlink()


@pytest.mark.parametrize(
    ("command", "start", "cause"),
    [("replay", b"\x80\x04", "at most 4 GiB"), ("report", b"{", "over 1 GiB")],
)
def test_a_file_that_is_too_large_is_not_read(sim, command, start, cause):
    (sim.folder / "input").write_bytes(start)
    os.truncate(sim.folder / "input", 5 << 30)
    assert cause in refusal(sim, command, "input")
    (sim.folder / "input").unlink()


@pytest.mark.parametrize("command", COMMANDS)
def test_an_endless_line_is_refused(sim, command):
    assert "/dev/zero" in refusal(sim, command, "/dev/zero")


@SLOW
@pytest.mark.parametrize(
    ("command", "start", "cause"),
    [
        ("replay", HEADER, "65,536 characters"),
        ("replay", b"\x80\x04", "too large for a pipe"),
        ("replay", b"VRAMLAB\n", "too large for a pipe"),
        ("report", b"{", "too large for a pipe"),
    ],
)
def test_an_endless_pipe_is_refused(sim, command, start, cause):
    (sim.folder / "start").write_bytes(start)
    with subprocess.Popen(
        ["cat", sim.folder / "start", "/dev/zero"], stdout=subprocess.PIPE
    ) as cat:
        assert cause in refusal(sim, command, "/dev/stdin", stdin=cat.stdout)
