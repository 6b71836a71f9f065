"""How long `check` takes on the simulator, and how long a late failure takes to shrink."""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarking import ROOT, VRAMLAB

EVENTS = 130_000
# Once three sizes have been asked for in this order, a block is handed out twice.
LATE_BUG = """
#include <stddef.h>
int cudaMalloc(void **block, size_t bytes), cudaFree(void *block);
static void *twice;
static int stage;
void *take(size_t bytes, int device, void *stream) {
    void *block = twice;
    if (stage < 3 && bytes == 77000 + 1000 * (size_t)stage) stage++;
    if (twice || cudaMalloc(&block, bytes)) return block;
    if (stage == 3) twice = block;
    return block;
}
void give(void *block, size_t bytes, int device, void *stream) { cudaFree(block); }
"""


def timed(title: str, folder: Path, *words: str, code: int = 0) -> None:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [VRAMLAB, *words, "--backend", "sim", "--json", "result.json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != code:
        sys.exit(f"{' '.join(command)} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    result = json.loads((folder / "result.json").read_text())
    if "cases" in result:
        size = f"{sum(case['verdict'] != 'unsupported' for case in result['cases'])} cases"
    else:
        size = "{from_events} to {events} events".format(**result["allocators"][0]["shrunk"])
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"  {title:<34}{seconds:>7.1f} s{used:>7.1f} s of processor   {size}", flush=True)


def write_late_failure(folder: Path) -> None:
    chance, rows = random.Random(1), ["op,id,bytes\n"]
    live: list[int] = []
    special = {EVENTS // 20: 77000, EVENTS // 2: 78000, EVENTS - 100: 79000}
    while (place := len(rows)) < EVENTS:
        if place in special or not live or (len(live) < 300 and chance.random() < 0.55):
            live.append(place)
            rows.append(f"alloc,{place},{special.get(place) or chance.randrange(1, 30000)}\n")
        else:
            rows.append(f"free,{live.pop(chance.randrange(len(live)))},\n")
    (folder / "late.csv").write_text("".join(rows))
    runtime = ROOT / "build/release/native/sim/libcudart.so.13"
    command = ["cc", "-shared", "-fPIC", "-o", "late.so", "-xc", "-", "-xnone", str(runtime)]
    subprocess.run(command, input=LATE_BUG.encode(), cwd=folder, check=True)


def main() -> None:
    print("The whole command, on the simulator")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for subject in "pool", "facade", "arena", "direct":
            timed(f"check allocator {subject}", folder, "check", "allocator", subject)
        timed("check allocator cub, which fails", folder, "check", "allocator", "cub", code=1)
        timed("check", folder, "check")
        write_late_failure(folder)
        words = "late.csv", "--allocator", "./late.so:take,give", "--minimize", "short.csv"
        timed("replay --minimize", folder, "replay", *words, code=1)


if __name__ == "__main__":
    main()
