"""The conditions that a program runs under."""

from pathlib import Path
from typing import NamedTuple

from vramlab.machine.backend import Backend


class Plan(NamedTuple):
    """What a trial runs under. Values are as the user wrote them; the core parses them."""

    backend: Backend
    limit: str | None = None
    rules: tuple[str, ...] = ()
    seed: str = "0"
    devices: str | None = None
    card: str | None = None
    context_cost: str | None = None
    capture: Path | None = None
    needs_runtime: bool = False  # the command is ours, and comes with no CUDA runtime of its own
    device_limits: tuple[str, ...] = ()  # INDEX=SIZE
    stacks: bool = False
    own_code: tuple[str, ...] = ()  # globs on frames; "!" first for those that are not the user's
    watch_crashes: bool = False
    survey: bool = False  # record the calls that the first rule matches
    memory_events: int = 0  # record this many allocations and frees
    capture_max: str | None = None
    tensors: bool = False  # follow frameworks' tensors even if no rule names them
    leaks: str = ""  # how tensors' leaks will be judged: "alone", "beside-clean" or not at all
    lists_files: bool = False  # the libraries and Python modules that are loaded
    is_copied: bool = False  # trials will be copies of the program
    torch_snapshot: Path | None = None
    card_bytes: int | None = None  # of the simulated card, in place of its own
    allows_uncomputed: bool = False
    compute_budget: str | None = None
    explains: bool = False  # keep what `peaks` and `causes` are made from; it needs `stacks`
    follows_growth: bool = False  # it needs `explains`
    pinned_limit: str | None = None
    keeps_work_pending: bool = False

    def flags(self) -> list[str]:
        """What asks for this plan again."""
        single = {
            "--backend": self.backend.name,
            "--limit": self.limit,
            "--pinned-limit": self.pinned_limit,
            "--seed": self.seed if self.seed != "0" else None,
            "--devices": self.devices,
            "--card": self.card,
            "--context-cost": self.context_cost,
            "--compute-budget": self.compute_budget,
        }
        repeated = {
            "--device-limit": self.device_limits,
            "--own-code": self.own_code,
            "--fail": self.rules,
        }
        pairs = [(flag, value) for flag, value in single.items() if value is not None]
        pairs += [(flag, value) for flag, values in repeated.items() for value in values]
        switches = ["--allow-uncomputed"] if self.allows_uncomputed else []
        switches += ["--pending-work"] if self.keeps_work_pending else []
        return [word for pair in pairs for word in pair] + switches
