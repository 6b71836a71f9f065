"""What a report of a million events costs to make and to open. reports.md has the method."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarking import PROGRAMS, ROOT, VRAMLAB, compare, output, wall_milliseconds

ROUNDS = 5
RUN = (VRAMLAB, "run", "--backend", "sim")
# 50,000 live blocks, and then 500,000 frees and allocations.
PROGRAM = ("--", str(PROGRAMS / "pairs"), "plain", "50000", "400000", "1048576")


def recording(folder: Path) -> None:
    saved = "--json", str(folder / "result.json")
    peers = {
        "run": lambda: output(*RUN, *PROGRAM)[0],
        "run --json": lambda: output(*RUN, *saved, *PROGRAM)[0],
    }
    compare("An allocation and a free, on the simulator", "ns", peers, ROUNDS)


def quietly(*command: str) -> list[str]:
    return ["sh", "-c", '"$@" >/dev/null', "sh", *command]


def main() -> None:
    names = ("chromium", "chromium-browser", "google-chrome", str(ROOT / "build/chromium/chromium"))
    if not (browser := next(filter(None, map(shutil.which, names)), None)):
        sys.exit("this needs Chromium; ci/fetch-browser gets one")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        capture, page, empty = (str(folder / one) for one in ("capture", "page.html", "empty.html"))
        recording(folder)
        subprocess.run([*RUN, "--capture", capture, *PROGRAM], capture_output=True, check=True)
        makers = {
            "report": wall_milliseconds(*quietly(VRAMLAB, "report", capture)),
            "report --html": wall_milliseconds(
                *quietly(VRAMLAB, "report", capture, "--html", page)
            ),
        }
        compare("Reading a capture of 1,050,000 events", "ms", makers, ROUNDS)
        print(f"The page has {Path(page).stat().st_size:,} bytes")

        Path(empty).write_text("<!DOCTYPE html>")
        start = [browser, "--headless", "--no-sandbox", "--disable-background-networking"]
        start += [f"--user-data-dir={folder}/profile", f"--screenshot={folder}/shot.png"]
        start += ["--window-size=1240,1600", "--virtual-time-budget=200"]
        openers = {
            "an empty page": wall_milliseconds(*quietly(*start, empty)),
            "the report": wall_milliseconds(*quietly(*start, page)),
        }
        compare("Starting Chromium and saving a picture of", "ms", openers, ROUNDS)


if __name__ == "__main__":
    main()
