"""Runs inside the user's Python program, to follow its framework's tensors and save snapshots.

The shim's python_hooks.c runs this text as the interpreter starts. That interpreter may be another
version than ours and lack our package, so nothing of ours is imported, and only built-in
modules until a framework has been.
"""

import atexit
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vramlab.frameworks.hook_settings import HookSettings

_HOOK_NAME = "vramlab"
_POOL_VARIABLE = "VRAMLAB_POOL"
_WARNING_RECORD = 10
_NO_VALUES_RECORD = 25
_HISTORY_ENTRIES = 200_000
_PROMPT_SNAPSHOTS = 3  # later ones take at most a tenth of the program's time
_NAP_SECONDS, _MOST_NAPS = 0.002, 250
_MONITOR_TOOL = 4  # of sys.monitoring; the lower ones are those of debuggers and profilers
_XLA_OPTIONS = (
    # A graph's branches would follow skipped kernels. Direct launches take the same buffers.
    ("xla_gpu_enable_command_buffer", ""),
    # No time is real here, so chance would choose between a fused product and cuBLAS. cuBLAS takes
    # more memory, and needs no compiler.
    ("xla_gpu_enable_triton_gemm", False),
    # The tuner takes the same buffers at this level, and does not fill and compare them.
    ("xla_gpu_autotune_level", 1),
)

_cupy_hook: "list[Any]" = []
_exit_steps: "list[Callable[[], object]]" = []
_census: "list[Any]" = []  # one, in a run that explains


def _core() -> "Any":
    import ctypes

    core, number = ctypes.PyDLL(None), ctypes.c_uint64
    for name, result, arguments in (
        ("vl_tensor_admit", ctypes.c_bool, [number, ctypes.c_int, number]),
        ("vl_tensor_granted", None, [number]),
        ("vl_tensor_freed", None, [number]),
        ("vl_tensor_is_any_live", ctypes.c_bool, []),
        ("vl_tensor_mark", number, []),
        ("vl_tensor_thread_bytes", number, []),
        ("vl_tensor_blame_error", None, [number, number]),
        ("vl_trends_want_keepers", ctypes.c_bool, []),
        ("vl_exception_raised", None, [ctypes.c_void_p]),
    ):
        function = getattr(core, name)
        function.restype, function.argtypes = result, arguments
    return core


def _warn(message: str) -> None:
    _core().vl_record_text(_WARNING_RECORD, message.encode(errors="replace"))


def _empty_dead_frames(traceback: "Any") -> None:
    """A stored sys.exc_info() holds the traceback beside the error, and is collected with it.
    During a collection, only living objects count as referrers."""
    from contextlib import suppress
    from gc import get_referrers
    from types import FrameType

    if set(map(type, get_referrers(traceback))) <= {FrameType}:
        while traceback := traceback.tb_next:
            with suppress(RuntimeError):  # it is still running
                traceback.tb_frame.clear()


def _watch_errors(kind: "Any") -> None:
    """An error's traceback holds the failed step's locals. If the program has gone on allocating
    by the time that the error dies, whatever dies with it was in the way."""
    from _thread import get_ident
    from gc import is_finalized

    core, construct = _core(), kind.__init__
    births: dict[int, tuple[int, int, int]] = {}

    def on_birth(error: BaseException, *arguments: object, **named: object) -> None:
        births[id(error)] = get_ident(), core.vl_tensor_mark(), core.vl_tensor_thread_bytes()
        core.vl_exception_raised(None)
        construct(error, *arguments, **named)
        for census in _census:
            census.on_error()

    def on_death(error: BaseException) -> None:
        thread, mark, granted_before = births.pop(id(error), (0, 0, 0))
        granted = core.vl_tensor_thread_bytes() - granted_before
        if thread != get_ident() or not granted or not error.__traceback__:
            return
        # In a cycle, it was the catching frame that kept the error, and not the reverse.
        in_cycle = error.__traceback__ if is_finalized(error) else None
        core.vl_tensor_blame_error(mark, granted)
        error.__traceback__ = None
        if in_cycle:
            _empty_dead_frames(in_cycle)
        core.vl_tensor_blame_error(0, 0)

    kind.__init__, kind.__del__ = on_birth, on_death


def _watch_exceptions() -> None:
    """So that the core can tell a fault that the program was told of from one that its framework
    absorbed. The callback is C, so that a compiler such as torch.compile has no frame to trace."""
    import ctypes

    monitor = getattr(sys, "monitoring", None)
    if not monitor or monitor.get_tool(_MONITOR_TOOL):
        return
    core = ctypes.PyDLL(None)
    callback = core.vl_exception_raised
    callback.restype, callback.argtypes = None, [ctypes.py_object] * 3
    monitor.use_tool_id(_MONITOR_TOOL, _HOOK_NAME)
    monitor.register_callback(_MONITOR_TOOL, monitor.events.RAISE, callback)
    monitor.set_events(_MONITOR_TOOL, monitor.events.RAISE)
    core.vl_watch_exceptions()


def _is_running(thread: str) -> bool:
    from pathlib import Path

    try:
        return Path(f"/proc/self/task/{thread}/stat").read_bytes().rpartition(b") ")[2][:1] == b"R"
    except OSError:
        return False


def _let_threads_rest() -> None:
    """Autograd's thread lets go of a pass's tensors only after its caller has gone on."""
    import os
    from threading import get_native_id
    from time import sleep

    quiet = 0
    for _ in range(_MOST_NAPS):
        sleep(_NAP_SECONDS)  # which also gives up the interpreter's lock
        others = set(os.listdir("/proc/self/task")) - {str(get_native_id())}  # noqa: PTH208
        quiet = 0 if any(map(_is_running, others)) else quiet + 1
        if quiet == 2:
            return


def _count_until_exit(settings: "HookSettings") -> None:
    import gc
    import runpy
    from pathlib import Path

    if _exit_steps:
        return
    _exit_steps.append(gc.collect)  # first, since an exception that dies takes its blame
    if settings["leaks"]:
        path = Path(settings["session"], "hooks.py").resolve().with_name("variables.py")
        leftovers = runpy.run_path(str(path))["Leftovers"](settings["leaks"] == "beside-clean")
        is_any_live = _core().vl_tensor_is_any_live
        _exit_steps.extend([leftovers.drop_variables, lambda: is_any_live() and gc.collect()])
    _exit_steps.extend([_let_threads_rest, _core().vl_tensor_stop_counting])
    if settings["is_copied"]:
        path = Path(settings["session"], "hooks.py").resolve().with_name("teardown.py")
        skip = runpy.run_path(str(path))["skip_last_collections"]
        _exit_steps.append(lambda: skip(settings["session"]))


def _start_census(name: str, settings: "HookSettings") -> None:
    from importlib.machinery import SourceFileLoader
    from pathlib import Path

    def load(part: str, wanted: str) -> "Any":
        path = Path(settings["session"], "hooks.py").resolve().parent / f"census/{part}.py"
        space: dict[str, object] = {"__name__": f"vramlab.{part}"}
        exec(SourceFileLoader(part, str(path)).get_code(part) or "", space)
        return space[wanted]

    if not _census:
        _census.append(load("census", "Census")(load, settings))
        _exit_steps.insert(0, _census[0].on_exit)
    _census[0].add(name)


def _list_modules(session: bytes) -> None:
    """Adds to the loader's list of the program's files, if the session keeps one."""
    import os

    path = session + b"/loaded"
    if os.access(path, os.W_OK):
        spaces = [vars(one) for one in list(sys.modules.values()) if type(one) is type(sys)]
        names = [space["__file__"] for space in spaces if isinstance(space.get("__file__"), str)]
        with open(path, "ab", buffering=0) as file:  # noqa: PTH123
            file.write(b"".join(os.fsencode(name) + b"\0" for name in names))


def _at_exit(session: bytes) -> None:
    _list_modules(session)
    for step in _exit_steps:
        step()
    _exit_steps.clear()  # they hold objects of the program's, whose destructors must still run


def follow_torch(torch: "Any", library: str) -> None:
    """It waits for CUDA to start, since until then the program may change its allocator."""
    import ctypes

    def start() -> None:
        follow = ctypes.PyDLL(library).vl_follow_torch_tensors
        follow.restype = ctypes.c_char_p
        if why := follow():
            _warn(f"the tensors of PyTorch {torch.__version__} are not followed: {why.decode()}")

    if torch.version.cuda:
        ctypes.PyDLL(library).vl_follow_torch_pinned_tensors()  # which run no lazy call
        torch.cuda._lazy_call(start)


def _ask(session: bytes, question: bytes) -> bytes:
    import os
    import socket

    folder = os.open(session, os.O_PATH)  # its path may be longer than a socket's can be
    with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as answer:
        try:
            line.settimeout(None)
            line.connect(f"/proc/self/fd/{folder}/socket")
        finally:
            os.close(folder)
        line.sendall(question + b"\0")
        return answer.read()


def _compute_torch_values(torch: "Any", session: bytes) -> None:
    """On the simulator. Without it, whatever the program reads from a kernel is uncomputed."""
    import ctypes
    import json
    import os

    release = [torch.__path__[0], torch.__version__, torch.version.git_version]
    question = json.dumps([*release, torch._C._GLIBCXX_USE_CXX11_ABI])
    try:
        answer = os.fsdecode(_ask(session, b"T" + question.encode()))
        if not answer.startswith("/"):
            raise OSError(answer[1:] or "vramlab did not answer")
        ctypes.PyDLL(answer).vl_compute_torch_values()
    except OSError as error:
        why = f"PyTorch's operators are not computed: {error}"
        _core().vl_record_text(_NO_VALUES_RECORD, os.fsencode(why))


def _use_pool_if_asked(torch: "Any", session: bytes) -> None:
    """A program that was to be tested on the pool must not pass without it."""
    import json
    import os
    import runpy
    from pathlib import Path

    path = Path(os.fsdecode(session), "hooks.py").resolve().with_name("torch_install.py")
    pool = runpy.run_path(str(path))
    if (options := pool["options_in_environment"]()) is None:
        return
    answer = os.fsdecode(_ask(session, b"P" + json.dumps(pool["release_of"](torch)).encode()))
    if not answer.startswith("/"):
        raise RuntimeError(f"{_POOL_VARIABLE}: {answer[1:] or 'vramlab did not answer'}")
    if why := pool["install"](torch, answer, options):
        raise RuntimeError(f"{_POOL_VARIABLE}: {why}")


def follow_cupy(cupy: "Any") -> None:
    """In the calling thread."""
    core, cuda = _core(), cupy.cuda
    if _HOOK_NAME in cuda.memory_hook.get_memory_hooks():
        return

    class Hook(cuda.MemoryHook):  # type: ignore[name-defined,misc]
        name = _HOOK_NAME

        def malloc_preprocess(self, device_id: int, size: int, mem_size: int, **_: int) -> None:
            if _census and core.vl_trends_want_keepers():
                _census[0].on_growth()
            if size and not core.vl_tensor_admit(size, device_id, cuda.get_current_stream().ptr):
                pool = cupy.get_default_memory_pool()
                raise cuda.memory.OutOfMemoryError(mem_size, pool.total_bytes(), pool.get_limit())

        def malloc_postprocess(self, mem_ptr: int, **_: int) -> None:
            if mem_ptr:
                core.vl_tensor_granted(mem_ptr)
            else:
                core.vl_tensor_ran_out()

        def free_preprocess(self, mem_ptr: int, **_: int) -> None:
            core.vl_tensor_freed(mem_ptr)

    _cupy_hook.append(Hook().__enter__())


def _hook_each_thread(load: "Callable[[], None]") -> None:
    """CuPy keeps its hooks in a threading.local, so that one is made to start out with ours."""
    import threading

    plain, is_finalizing = threading.local, sys.is_finalizing

    class Hooked(threading.local):
        def __init__(self) -> None:
            # Arrays are still freed once the interpreter has begun to drop its modules.
            for hook in () if is_finalizing() else _cupy_hook:
                if hook.name not in sys.modules["cupy.cuda.memory_hook"].get_memory_hooks():
                    hook.__enter__()

    threading.local = Hooked
    try:
        load()
    finally:
        threading.local = plain


class _Snapshots:
    """The file is written at each out-of-memory error, so that it ends up with the last."""

    def __init__(self, torch: "Any", settings: "HookSettings") -> None:
        self._torch, self._settings = torch, settings
        self._count, self._not_before = 0, 0.0
        self._unsaved: dict[str, object] = {}

    def start(self) -> None:
        native = self._torch._C
        try:
            if not native._cuda_isHistoryEnabled():
                self._torch.cuda.memory._record_memory_history(
                    context="alloc", stacks="python", max_entries=_HISTORY_ENTRIES
                )
            native._cuda_attach_out_of_memory_observer(self._on_error)
        except (RuntimeError, AttributeError, TypeError) as error:
            _warn(f"--torch-snapshot needs PyTorch's native allocator: {str(error)[:200]}")
        atexit.register(self._save)

    def _on_error(self, _device: int, _bytes: int, allowed: int, _free: int) -> None:
        from time import monotonic

        self._unsaved = {"backend": self._settings["backend"], "allowed_bytes": allowed}
        self._count += 1
        if self._count <= _PROMPT_SNAPSHOTS or monotonic() > self._not_before:
            start = monotonic()
            self._save()
            self._not_before = monotonic() + 9 * (monotonic() - start)

    def _own_path(self) -> "Any":
        """The first process to run out has the name as it was given."""
        import contextlib
        import os
        from pathlib import Path

        path, session = Path(str(self._settings["torch_snapshot"])), Path(self._settings["session"])
        with contextlib.suppress(FileExistsError):
            (session / "first-snapshot").symlink_to(str(os.getpid()))
        if (session / "first-snapshot").readlink().name == str(os.getpid()):
            return path
        return path.with_name(f"{path.stem}.{os.getpid()}{path.suffix}")

    def _save(self) -> None:
        import os
        import pickle
        from pathlib import Path

        facts, self._unsaved = self._unsaved, {}
        if not facts:
            return
        try:
            path = self._own_path()
            draft = path.with_name(f".vramlab-{os.getpid()}.tmp")
            try:
                with draft.open("wb") as file:
                    pickle.dump(self._torch.cuda.memory._snapshot() | {"vramlab": facts}, file, 4)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            Path(self._settings["session"], f"snapshot-{os.getpid()}").write_bytes(bytes(path))
        except Exception as error:  # noqa: BLE001 (it would take the place of the program's own)
            _warn(f"--torch-snapshot could not be written: {error}")


def _show_card_to_jax() -> bool:
    """In place of a look for /dev/nvidia0, which JAX takes just before it starts XLA."""
    import os

    # Otherwise XLA's timer starts a kernel that spins until the host has queued more work.
    os.environ.setdefault("CUDA_LAUNCH_BLOCKING", "1")
    return True


def _adapt_jax_compiler(compiler: "Any") -> None:
    import ctypes
    import os

    original, excuse_reads = compiler.backend_compile_and_load, ctypes.CDLL(None).vl_excuse_reads

    def compile_and_load(
        backend: "Any", module: "Any", devices: "Any", options: "Any", *more: "Any", **named: "Any"
    ) -> "Any":
        if backend.platform == "gpu":
            chosen = os.environ.get("XLA_FLAGS", "")
            ours = [option for option in _XLA_OPTIONS if option[0] not in chosen]
            options.env_option_overrides = [*options.env_option_overrides, *ours]
        # Its tuner reads whether its kernels agree, and finds the zero that it wrote there.
        excuse_reads(1)
        try:
            return original(backend, module, devices, options, *more, **named)
        finally:
            excuse_reads(-1)

    compiler.backend_compile_and_load = compile_and_load


def _import_hooked(name: str, load: "Callable[[], None]", session: bytes) -> None:
    import json
    import os
    from pathlib import Path

    settings = json.loads(Path(os.fsdecode(session), "hooks.json").read_bytes())
    if name == "cupy.cuda.memory_hook" and settings["tensors"]:
        _hook_each_thread(load)
        return
    load()
    module = sys.modules[name]
    if name == "torch" and os.environ.get(_POOL_VARIABLE):
        _use_pool_if_asked(module, session)
    try:
        if name == "torch" and settings["backend"] == "sim" and module.version.cuda:
            module.cuda._lazy_call(lambda: _compute_torch_values(module, session))
        if name == "torch" and settings["torch_snapshot"]:
            module.cuda._lazy_call(_Snapshots(module, settings).start)
        if name == "torch" and settings["tensors"]:
            follow_torch(module, settings["torch_library"])
            _watch_errors(module.cuda.OutOfMemoryError)
            _count_until_exit(settings)
        if name in ("torch", "cupy", "jax") and settings["tensors"]:
            _watch_exceptions()
        if name == "jax" and settings["backend"] == "sim":
            module._src.hardware_utils.has_visible_nvidia_gpu = _show_card_to_jax
            _adapt_jax_compiler(module._src.compiler)
        if name == "cupy" and settings["tensors"]:
            follow_cupy(module)
            _watch_errors(module.cuda.memory.OutOfMemoryError)
            _count_until_exit(settings)
        if name in ("torch", "cupy") and settings["tensors"] and settings["explains"]:
            _start_census(name, settings)
    except (AttributeError, TypeError) as error:
        _warn(f"this release of {name} cannot be hooked: {error}")


class _Finder:
    """Finds what the other finders would, and has a word when it is loaded."""

    def __init__(self, session: bytes) -> None:
        self._session = session
        self._waiting = {"torch", "cupy", "jax", "cupy.cuda.memory_hook"}

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in self._waiting:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (one.find_spec(name, path, target) for one in later if hasattr(one, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if not spec or not hasattr(spec.loader, "__dict__") or isinstance(spec.loader, type):
            return spec
        loader, execute = spec.loader, spec.loader.exec_module

        def execute_hooked(module: "Any") -> None:
            if module.__name__ != name or name not in self._waiting:
                execute(module)
                return
            vars(loader).pop("exec_module", None)
            _import_hooked(name, lambda: execute(module), self._session)
            self._waiting.discard(name)

        loader.exec_module = execute_hooked
        return spec


if "SESSION" in globals():
    sys.meta_path.insert(0, _Finder(globals()["SESSION"]))
    atexit.register(_at_exit, globals()["SESSION"])  # the first, so it runs after the program's
