"""A session: the private directory through which one run's processes are intercepted.

It holds the shared settings and counters, and a link for each library that stands in for one of
NVIDIA's. The libraries find each other, and the settings, by lying in the same directory.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import functools
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from vramlab import __version__
from vramlab.base.programs import find_program
from vramlab.base.scratch import Scratch
from vramlab.base.secrets import mask_json
from vramlab.capture.reader import Capture
from vramlab.errors import VramlabError
from vramlab.frameworks.compilers import compiler_environment
from vramlab.machine import native
from vramlab.machine.backend import find_library, find_runtime
from vramlab.machine.cards import find_card, overhead_settings
from vramlab.machine.plan import Plan
from vramlab.machine.stand_ins import SIMULATED_MARK, preloaded
from vramlab.trials.session_socket import SessionSocket

if TYPE_CHECKING:  # every run would pay for making these types
    from vramlab.frameworks.hook_settings import HookSettings
    from vramlab.results.rows import Rule
    from vramlab.results.status import RuleStatus, SessionStatus

_PREFIX = "vramlab-"
_COPIER = "libvramlab_copier.so"


def _libraries(plan: Plan) -> dict[str, str]:
    """Ours lie behind the link `native`, since a short link is much cheaper to make and remove."""
    ours = native.directory()
    folders = ("front", "sim") if plan.backend.simulated else ("front",)
    libraries = {"native": str(ours)} | {
        name: f"native/{folder}/{name}"
        for folder in folders
        for name in os.listdir(ours / folder)  # noqa: PTH208
    }
    if plan.is_copied:
        libraries[_COPIER] = f"native/lib/{_COPIER}"
    if plan.backend.simulated:
        return libraries | {"libcuda.so": "libcuda.so.1"}  # for compilers to link with
    if driver := find_library("libcuda.so.1"):
        libraries["libvramlab_driver.so"] = str(driver)
    if nvml := find_library("libnvidia-ml.so.1"):
        libraries["libvramlab_nvml_driver.so"] = str(nvml)
    else:
        del libraries["libnvidia-ml.so.1"]
    if plan.needs_runtime:
        libraries["libcudart.so.13"] = str(find_runtime())
    return libraries


@functools.cache
def _spare_tls_bytes(program: str) -> int:
    """With an auditor, glibc sizes static thread-local storage before it has seen the libraries.

    So room is added for those that need it, such as jemalloc. It comes out of each thread's stack,
    so the great deal that two of the sanitizers need is added only for them.
    """
    names = os.fsencode(os.environ.get("LD_PRELOAD", ""))
    with contextlib.suppress(OSError), (find_program(program) or Path()).open("rb") as file:
        names += file.read(1 << 20)  # an executable names its libraries near its start
    return 2 << 20 if b"libtsan.so" in names else 128 << 10 if b"liblsan.so" in names else 8 << 10


@functools.cache
def _was_given_a_locale() -> bool:
    """In the C locale Python sets LC_CTYPE for itself, and the program must not inherit it."""
    return b"\0LC_CTYPE=" in b"\0" + Path("/proc/self/environ").read_bytes()


class Session:
    def __init__(self, plan: Plan, command: list[str]) -> None:
        self.plan = plan
        self._core = native.core()
        self.handle: int | None = None
        self.rules: list[str] = []  # all that were ever armed, in order
        self.first_armed = 0  # those before it have been disarmed
        self._final_counts: list[RuleStatus] = []
        self.follows_tensors = plan.tensors
        self.most_memory_events = 0
        self._scratch = Scratch(for_loader=True)
        self.directory = self._scratch.path
        self.socket = SessionSocket(plan.own_code)
        try:
            self.socket.listen(self.directory)
            self._start(command)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.socket.close()
        if self.handle:
            self._core.vl_session_close(self.handle)
            self.handle = None
        self._scratch.remove()

    def _start(self, command: list[str]) -> None:
        plan, error = self.plan, native.Error()
        for name, target in _libraries(plan).items():
            os.symlink(target, f"{self.directory}/{name}")  # noqa: PTH211
        if plan.backend.simulated:
            (self.directory / SIMULATED_MARK).touch()
        if plan.lists_files:
            (self.directory / "loaded").touch()
        description = {
            "vramlab": __version__,
            "backend": plan.backend.name,
            "command": mask_json(command),
            "limit": plan.limit,
            "rules": plan.rules,
            "seed": plan.seed,
            "own_code": plan.own_code,
            "allows_uncomputed": plan.allows_uncomputed,
            "calls": native.call_names(),
            "points": native.point_names(),
        }
        capture = os.fsencode(plan.capture.absolute()) if plan.capture else None
        self.handle = self._core.vl_session_create(
            os.fsencode(self.directory), capture, json.dumps(description).encode(), error
        )
        if not self.handle:
            raise VramlabError(str(error))
        self._apply_plan()

    def _apply_plan(self) -> None:
        plan = self.plan
        settings = {
            "backend": plan.backend.name,
            "limit": plan.limit,
            "pinned-limit": plan.pinned_limit,
            "seed": plan.seed,
            "devices": plan.devices,
            "context-cost": plan.context_cost,
            "compute-budget": plan.compute_budget,
            "capture-max": plan.capture_max,
            "stacks": str(int(plan.stacks)),
            "crashes": str(int(plan.watch_crashes)),
            "survey": str(int(plan.survey)),
            "explain": str(int(plan.explains)),
            "growth": str(int(plan.follows_growth)),
            "pending-work": str(int(plan.keeps_work_pending)),
        }
        if plan.card_bytes:
            settings["card-memory"] = str(plan.card_bytes)
        else:
            settings |= overhead_settings(with_contexts=plan.context_cost is None)
        for name, value in (
            *find_card(plan.card).settings(),
            *settings.items(),
            *(("device-limit", limit) for limit in plan.device_limits),
        ):
            try:
                if value is not None:
                    self._set(name, value)
            except VramlabError as reason:
                raise VramlabError(f"--{name}: {reason}") from None
        if plan.memory_events:
            self.record_memory(plan.memory_events)
        for rule in plan.rules:
            try:
                self.arm(rule)
            except VramlabError as reason:
                raise VramlabError(f"--fail {rule[:120]}: {reason}") from None
            self.follows_tensors |= "tensor" in native.points_of(rule)
        on_pool = os.environ.get("VRAMLAB_POOL")
        if self.follows_tensors or plan.torch_snapshot or plan.backend.simulated or on_pool:
            self._hook_python()

    def _hook_python(self) -> None:
        snapshot = self.plan.torch_snapshot
        settings: HookSettings = {
            "session": str(self.directory),
            "backend": self.plan.backend.name,
            "tensors": self.follows_tensors,
            "leaks": self.plan.leaks,
            "is_copied": self.plan.is_copied,
            "explains": self.plan.explains,
            "growth": self.plan.follows_growth,
            "torch_library": str(native.directory() / native.TORCH_HOOKS),
            "torch_snapshot": str(snapshot.resolve()) if snapshot else None,
        }
        (self.directory / "hooks.json").write_text(json.dumps(settings))
        (self.directory / "hooks.py").symlink_to(
            Path(__file__).absolute().parents[1] / "frameworks/hooks.py"
        )
        self._set("hooks", "1")

    def _set(self, name: str, value: str) -> None:
        error = native.Error()
        if self._core.vl_session_set(self.handle, name.encode(), os.fsencode(value), error):
            raise VramlabError(str(error))

    def arm(self, rule: str) -> None:
        """Its calls are counted from now."""
        error = native.Error()
        if self._core.vl_session_arm(self.handle, os.fsencode(rule), error):
            raise VramlabError(str(error))
        self.rules.append(rule)

    def disarm(self) -> None:
        self._core.vl_session_disarm(self.handle)
        status = self.status()
        self._final_counts[status["earlier_rules"] :] = status["rules"]
        self.first_armed = len(self.rules)

    def rule_counts(self, status: SessionStatus) -> list[Rule]:
        """Each of `rules`, with the calls that it matched and those that it failed."""
        counts = self._final_counts[: status["earlier_rules"]] + status["rules"]
        return [
            {"rule": rule, "matched": row["matched"], "fired": row["fired"]}
            for rule, row in zip(self.rules, counts, strict=True)
        ]

    def absorbed_rules(self, status: SessionStatus) -> list[str]:
        """Those that fired, but whose every fault a framework kept from the program."""
        counts = self._final_counts[: status["earlier_rules"]] + status["rules"]
        pairs = zip(self.rules, counts, strict=True)
        return [rule for rule, row in pairs if 0 < row["fired"] == row["absorbed"]]

    def set_limit(self, limit: str) -> None:
        """Before the program has started CUDA."""
        self._set("limit", limit)

    def change_limit(self, limit: str) -> None:
        """In mid-run: SIZE, or INDEX=SIZE."""
        self._set("live-limit", limit)

    def record_memory(self, most_events: int) -> None:
        """With no capture of every call, this many allocations and frees are recorded."""
        self._set("memory-events", str(most_events))
        self.most_memory_events = most_events

    def survey(self, wanted: bool) -> None:
        self._set("survey", str(int(wanted)))

    def torch_snapshots(self) -> list[str]:
        """The files that were written."""
        return sorted(os.fsdecode(path.read_bytes()) for path in self.directory.glob("snapshot-*"))

    def environment(self, program: str) -> dict[str, str]:
        environment = os.environ.copy()
        if not _was_given_a_locale():
            environment.pop("LC_CTYPE", None)

        def append(variable: str, *names: str) -> None:
            # The user's own come first, and so sit above us. Those of an enclosing run are dropped.
            present = environment.get(variable, "")
            present = present.replace(" ", ":") if variable == "LD_PRELOAD" else present
            kept = [
                path
                for path in present.split(":")
                if path and not Path(path).parent.name.startswith(_PREFIX)
            ]
            environment[variable] = ":".join(kept + [str(self.directory / name) for name in names])

        copier = [_COPIER] if self.plan.is_copied else []
        append("LD_PRELOAD", *preloaded(self.plan.backend.simulated), *copier)
        append("LD_AUDIT", "libvramlab_audit.so")
        defaults = {
            # ASan refuses to start behind a preloaded library, lest that replace malloc.
            # The real driver maps memory into the gap that ASan would protect.
            "ASAN_OPTIONS": "verify_asan_link_order=0"
            + (":protect_shadow_gap=0" if not self.plan.backend.simulated else ""),
            "GLIBC_TUNABLES": f"glibc.rtld.optional_static_tls={_spare_tls_bytes(program)}",
        }
        for variable, default in defaults.items():  # in both, a later setting wins
            environment[variable] = ":".join(filter(None, (default, environment.get(variable))))
        if self.plan.backend.simulated:
            environment |= compiler_environment(self.directory)
        return environment

    def status(self) -> SessionStatus:
        text = ctypes.create_string_buffer(native.STATUS_BYTES)
        self._core.vl_session_status(self.handle, text)
        status: SessionStatus = json.loads(text.value)
        return status

    def loaded_files(self) -> frozenset[str]:
        """The program's own, and not ours. It is empty unless the plan asks for them."""
        listed = (self.directory / "loaded").read_bytes() if self.plan.lists_files else b""
        ours = f"{native.directory().resolve()}/", f"{self.directory}/"
        return frozenset(
            path for path in os.fsdecode(listed).split("\0") if path and not path.startswith(ours)
        )

    def read_capture(self, usual: Collection[bytes] = ()) -> Capture:
        return Capture(self.plan.capture or self.directory / "capture", usual)

    def live_processes(self) -> set[int]:
        """The numbers of those that have used CUDA: each holds a lock until it ends."""
        numbers = set()
        names = os.listdir(self.directory)  # noqa: PTH208 (a glob would compile a pattern)
        for path in [self.directory / name for name in names if name.startswith("process-")]:
            with path.open("rb") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    numbers.add(int(path.name.removeprefix("process-")))
        return numbers

    def is_in_use(self, but_for: int = 0) -> bool:
        return bool(self.live_processes() - {but_for})


def validate(plan: Plan) -> None:
    """Raises for a bad plan without touching its capture file."""
    Session(plan._replace(capture=None), []).close()
