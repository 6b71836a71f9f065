"""What ten times the input costs each reader, in CPU time. formats.md gives the figures."""

import gzip
import json
import os
import pickle
import struct
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarking import ROOT

os.environ.setdefault("VRAMLAB_NATIVE", str(ROOT / "build/release/native"))

from vramlab import traces
from vramlab.cli import faultinj, load, project_file
from vramlab.results import waivers
from vramlab.shrinking import moves
from vramlab.workflows.check.certificate import document

SAMPLES = ROOT / "fixtures/formats"


def table(header: str, row: str) -> Callable[[int], bytes]:
    return lambda count: (header + "".join(row.format(n, n + 9) for n in range(count))).encode()


def snapshot(count: int) -> bytes:
    def event(n: int) -> dict[str, object]:
        frames = [{"filename": "train.py", "name": "step", "line": 1 + n // 10}]
        action = "oom" if n % 10 == 9 else "alloc"
        return {"action": action, "addr": n << 9, "size": 512, "frames": frames}

    return pickle.dumps({"segments": [], "device_traces": [[*map(event, range(count))]]})


def capture(count: int) -> bytes:
    """Blocks that stay live, and a refusal for every nine."""

    def event(n: int) -> bytes:
        result = cause = 2 * (n % 10 == 9)
        numbers = n + 1, n + 1 << 9, 512, 0, 0, n, n << 9, n << 9, 1, result, 0, 0, cause, 0, 0
        return struct.pack("<II8QIiHBBhH16x", 3, 96, *numbers)

    about = json.dumps({"calls": ["cuMemAlloc"], "points": ["alloc.device"]}).encode()
    header = struct.pack("<8sIIQQ", b"VRAMLAB\n", 1, 8 + 104 * 500, 32 + len(about), len(about))
    chunks = (b"".join(map(event, range(n, n + 500))) for n in range(0, count, 500))
    return header + about + b"".join(struct.pack("<II", 1, len(one)) + one for one in chunks)


def with_more_cases(name: str) -> Callable[[int], bytes]:
    def make(count: int) -> bytes:
        saved = json.loads((SAMPLES / name).read_text())
        cases = [saved["cases"][0] | {"id": f"a.b/{n}", "position": n} for n in range(count)]
        return json.dumps(saved | {"cases": cases}).encode()

    return make


def rules(count: int) -> bytes:
    selectors = {f"cudaUnknown{n}": {"percent": 0} for n in range(count)}
    every = {"*": {"percent": 5, "substituteReturnCode": 2}}
    return json.dumps({"cudaRuntimeFaults": selectors | every}).encode()


def replay(path: Path) -> object:
    return traces.read_trace(path, path.parent)


events = table("op,id,bytes\n", "alloc,{0},{1}\n")
READERS: dict[str, tuple[Callable[[int], bytes], int, Callable[[Path], object]]] = {
    "events": (events, 100_000, replay),
    "events, gzip": (lambda count: gzip.compress(events(count), 1), 100_000, replay),
    "events, irregular": (table("op;id;bytes\n", "ALLOC;{0};{1}.0\n\n"), 5000, replay),
    "RMM log": (table("Action,Pointer,Size\n", "allocate,{1:#x},{1}\n"), 100_000, replay),
    "minimalloc": (table("id,lower,upper,size\n", "b{0},{0},{1},8\n"), 50_000, replay),
    "snapshot, replayed": (snapshot, 5000, replay),
    "snapshot, explained": (snapshot, 2000, load.load),
    "capture, replayed": (capture, 10_000, replay),
    "capture, explained": (capture, 5000, load.load),
    "result": (with_more_cases("check-1-shard-1.json"), 500, load.load),
    "certificate": (with_more_cases("certificate-1.json"), 5000, document.load),
    "waivers": (table("", "a.b/{0} why\n"), 3000, lambda path: waivers.read([path])),
    "settings": (table("[tool.vramlab]\n", "k{0} = {1}\n"), 3000, project_file.table_of),
    "faultinj": (rules, 100, faultinj.read),
    "moves": (table("op,id,bytes\n", "alloc,{0},{1}\n"), 1000, moves.read),
}


def seconds(read: Callable[[Path], object], path: Path) -> float:
    start = time.process_time()
    read(path)
    return time.process_time() - start


def main() -> None:
    print("Readers: CPU time for N rows and for ten times as many (best of 3)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for name, (make, count, read) in READERS.items():
            times = []
            for rows in count, 10 * count:
                path.write_bytes(make(rows))
                times.append(min(seconds(read, path) for _ in range(3)))
            small, large = times
            print(f"  {name:<22}{count:>8}{small:>8.3f} s{large:>8.3f} s{large / small:>7.1f}x")


main()
