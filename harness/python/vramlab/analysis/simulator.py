"""The simulator's figures for one run."""

from vramlab.analysis.reads import guesses
from vramlab.capture.reader import Capture
from vramlab.results.simulator import SimulatorFigures


def simulator_figures(capture: Capture) -> SimulatorFigures:
    return {
        "kernels_skipped": capture.launches_skipped,
        "unimplemented": capture.noted("unimplemented"),
        "guesses": guesses(capture),
    }
