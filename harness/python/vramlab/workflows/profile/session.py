"""A session that preloads the agent, and what the agent leaves in it."""

import os
from pathlib import Path
from typing import NamedTuple

from vramlab.frameworks.installed import package_folders
from vramlab.machine import layouts, native
from vramlab.machine.plan import Plan
from vramlab.trials.session import Session

# In the order of the bits of vl_record_kinds.
RECORD_KINDS = (
    *("kernels", "copies", "memsets", "lifetimes", "waits"),
    *("overhead", "unified", "environment", "markers", "whole-graphs"),
)
SIMULATED_KINDS = ("kernels", "copies", "memsets", "waits")

_AGENT = "libvramlab_agent.so"
_IN_WHEELS = ("cu13/lib/libcupti.so.13", "cuda_cupti/lib/libcupti.so.12")


class ProfileSettings(NamedTuple):
    """For each limit, 0 means none."""

    kinds: tuple[str, ...] = RECORD_KINDS[:3]
    max_calls: int = 1 << 21
    max_records: int = 1 << 21
    buffer_bytes: int = 1 << 20  # CUPTI slows a launch by several percent with small ones
    cupti: Path | None = None

    def flags(self) -> list[str]:
        """What asks for these again."""
        names = "--record", "--max-calls", "--max-records", "--buffer-size", "--cupti"
        return [
            word
            for name, value, usual in zip(names, self, ProfileSettings(), strict=True)
            if value != usual
            for word in (name, ",".join(value) if isinstance(value, tuple) else str(value))
        ]


def cupti_in_wheels() -> Path | None:
    """The agent searches the program's own libraries and the toolkits first."""
    paths = (folder / name for folder in package_folders("nvidia") for name in _IN_WHEELS)
    return next((path for path in paths if path.is_file()), None)


class ProfilingSession(Session):
    def __init__(self, plan: Plan, command: list[str], settings: ProfileSettings) -> None:
        self.settings = settings
        super().__init__(plan, command)

    def _start(self, command: list[str]) -> None:
        super()._start(command)
        settings, ours = self.settings, native.directory() / "lib"
        cupti, spare = settings.cupti, None
        if not cupti and self.plan.backend.simulated:
            cupti = ours / "libvramlab_cupti.so"
        elif not cupti:
            spare = cupti_in_wheels()
        paths = [os.fsencode(path.absolute())[:4095] if path else b"" for path in (cupti, spare)]
        kinds = sum(1 << RECORD_KINDS.index(kind) for kind in set(settings.kinds))
        (self.directory / "profile").write_bytes(
            layouts.PROFILE_SETTINGS.pack(kinds, *settings[1:4], *paths)
        )
        (self.directory / _AGENT).symlink_to(ours / _AGENT)
        self._set("profile", "1")
        if not self.plan.capture:
            self.record_memory(settings.max_calls or (1 << 63) - 1)

    def environment(self, program: str) -> dict[str, str]:
        environment, agent = super().environment(program), str(self.directory / _AGENT)
        environment["LD_PRELOAD"] += f":{agent}"
        environment.setdefault("NVTX_INJECTION64_PATH", agent)
        return environment

    def _by_process(self, prefix: str) -> dict[int, Path]:
        paths = self.directory.glob(f"{prefix}*")
        return dict(sorted((int(path.name.removeprefix(prefix)), path) for path in paths))

    def journals(self) -> dict[int, Path]:
        return self._by_process("journal-")

    def failures(self) -> dict[int, str]:
        """Why processes could not be profiled."""
        paths = self._by_process("profile-error-")
        return {number: os.fsdecode(path.read_bytes()) for number, path in paths.items()}
