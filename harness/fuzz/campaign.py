"""Fuzzes each target until it has had its share of CPU time. contributing.md tells more."""

import argparse
import fcntl
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import readers

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parents[1] / "fixtures"
C_TARGETS = sorted(path.stem for path in HERE.glob("targets/*.c"))

_LONGEST_OF_C = {"words": 128, "rule": 1100, "options": 256}
_MOST_MEGABYTES = 1500  # with the sanitizers' own


def _command(name: str, build: Path, state: Path) -> list[str]:
    corpus = state / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    if target := readers.TARGETS.get(name):
        program, longest = [sys.executable, HERE / "under_atheris.py", name], target.longest
        for sample in (path for glob in target.samples for path in FIXTURES.glob(glob)):
            (corpus / sample.name).write_bytes(sample.read_bytes())
    else:
        program, longest = [build / f"harness/fuzz/fuzz_{name}"], _LONGEST_OF_C.get(name, 4096)
    flags = {
        "max_len": longest,
        "artifact_prefix": f"{state}/findings/{name}-",
        "rss_limit_mb": _MOST_MEGABYTES,
        "timeout": 1 << 20,  # the targets keep their own, in CPU time
        "report_slow_units": 1 << 20,
        "print_final_stats": 1,
    }
    words = [*program, *(f"-{flag}={value}" for flag, value in flags.items())]
    return [*map(str, words), str(corpus), str(HERE / "inputs" / name)]


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _take_turn(name: str, seconds: float, build: Path, state: Path) -> None:
    log = state / f"{name}.log"
    with log.open("w") as output, tempfile.TemporaryDirectory(prefix="vramlab_fuzz-") as scratch:
        environment = os.environ | {"TMPDIR": scratch, "VRAMLAB_NATIVE": str(build / "native")}
        command = _command(name, build, state)
        with subprocess.Popen(command, stdout=output, stderr=output, env=environment) as fuzzer:
            used, started = 0.0, None
            try:
                while fuzzer.poll() is None and (started is None or used < started + seconds):
                    used = _cpu_seconds(fuzzer.pid)
                    if started is None and b"INITED" in log.read_bytes():
                        started = used  # loading the corpus is not fuzzing
                    time.sleep(0.25)
            finally:
                fuzzer.send_signal(signal.SIGUSR1)  # libFuzzer ends its input, and then stops
    runs = re.findall(rb"executed_units: (\d+)", log.read_bytes())
    with (state / "tally.tsv").open("a") as tally:
        fuzzed = 0 if started is None else used - started
        print(name, f"{fuzzed:.2f}", int(runs[-1]) if runs else 0, sep="\t", file=tally)
    if fuzzer.returncode and not _findings(name, state):
        sys.exit(f"the target {name} did not run; see {log}")


def _tally(state: Path, column: int) -> Counter[str]:
    totals = Counter[str]()
    for row in map(str.split, (state / "tally.tsv").read_text().splitlines()):
        totals[row[0]] += round(float(row[column]))
    return totals


def _findings(name: str, state: Path) -> list[Path]:
    return sorted(state.glob(f"findings/{name}-*"))


def _fuzz_the_neediest(names: list[str], given: argparse.Namespace) -> bool:
    """Campaigns that share a state directory take different targets."""
    had = _tally(given.state, 1)
    for name in sorted(names, key=lambda name: had[name]):
        if had[name] >= given.seconds or _findings(name, given.state):
            continue
        with (given.state / f"{name}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            _take_turn(name, min(given.turn, given.seconds - had[name]), given.build, given.state)
            return True
    return False


def main() -> int:
    every = [*C_TARGETS, *readers.TARGETS]
    parser = argparse.ArgumentParser("ci/fuzz", description="Fuzzes vramlab's parsers.")
    add = parser.add_argument
    add("targets", nargs="*", metavar="TARGET", help=f"default: {', '.join(every)}")
    add("--seconds", type=int, default=600, help="CPU time for each, earlier runs included")
    add("--turn", type=int, default=100, help="CPU seconds before another target's turn")
    add("--state", type=Path, default="build/fuzz/state", help="for corpora, findings and tally")
    add("--build", type=Path, default="build/fuzz", help="where the `fuzz` preset was built")
    given = parser.parse_args()
    given.state, given.build = given.state.absolute(), given.build.absolute()
    if unknown := set(given.targets) - set(every):
        parser.error(f"there is no target {unknown.pop()}; choose from {', '.join(every)}")
    names = given.targets or every
    (given.state / "findings").mkdir(parents=True, exist_ok=True)
    (given.state / "tally.tsv").touch()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    while _fuzz_the_neediest(names, given):
        pass

    seconds, executions = _tally(given.state, 1), _tally(given.state, 2)
    print(f"{'target':<16}{'CPU seconds':>12}{'executions':>14}  findings")
    for name in names:
        found = " ".join(map(str, _findings(name, given.state))) or "none"
        print(f"{name:<16}{seconds[name]:>12}{executions[name]:>14,}  {found}")
    return any(_findings(name, given.state) for name in names)


if __name__ == "__main__":
    sys.exit(main())
