"""Those that need PyTorch or CuPy are skipped without it; ci/test --frameworks installs them."""

import importlib.util
import sys

import pytest

from vramlab.errors import VramlabError
from vramlab.machine import native

MIB = 1 << 20
# The part of CuPy's interface that the hooks use, over no device.
LIKE_CUPY = """
import sys, types
hooks = {}
class MemoryHook:
    def __enter__(self): return hooks.setdefault(self.name, self)
class OutOfMemoryError(MemoryError): pass
space = types.SimpleNamespace
cuda = space(MemoryHook=MemoryHook, memory_hook=space(get_memory_hooks=lambda: hooks),
             memory=space(OutOfMemoryError=OutOfMemoryError),
             get_current_stream=lambda: space(ptr=0))
get_default_memory_pool = lambda: space(total_bytes=int, get_limit=int)
class empty:
    made = 0
    def __init__(self, size, dtype):
        self.at = 0
        hooks["vramlab"].malloc_preprocess(device_id=0, size=size, mem_size=size)
        self.at = empty.made = empty.made + 1
        hooks["vramlab"].malloc_postprocess(mem_ptr=self.at)
    def __del__(self): hooks["vramlab"].free_preprocess(mem_ptr=self.at)
ndarray = type("ndarray", (), {})
"""


def need(framework):
    if not importlib.util.find_spec(framework.partition("-")[0]):
        pytest.skip(f"needs {framework}")


@pytest.fixture
def scenario(root):
    def command(name, framework="torch"):
        need(framework)
        return [sys.executable, "-I", root / "fixtures/frameworks/tensors.py", name, framework]

    return command


def test_the_point_must_be_named():
    assert "tensor" not in native.points_named("*+*e*+free")
    assert native.points_named("tensor") == ["tensor"]
    with pytest.raises(VramlabError, match="framework's own"):
        native.check_rule("tensor:sticky")


def test_a_tensor_rule_in_a_program_with_no_framework_is_not_green(sim):
    run = sim.steps("--fail tensor", "take=1")
    assert (run.code, "neither was used" in run.stderr) == (3, True)


LATE_THREAD = """
import cupy, hashlib, threading
def work(tensor): hashlib.pbkdf2_hmac("sha256", b"", b"", 50_000)
threading.Thread(target=work, args=[cupy.empty(4096, "u1")], daemon=True).start()
kept = cupy.empty(512, "u1")
"""


def test_a_tensor_that_a_busy_thread_is_about_to_drop_is_not_held_at_exit(sim):
    (sim.folder / "cupy.py").write_text(LIKE_CUPY)
    run = sim.run("--tensors", sys.executable, "-c", LATE_THREAD)
    assert run.result["tensors"]["held_bytes"] == 512, run.stderr


def test_the_hooks_reach_an_isolated_python_and_leave_no_name(sim, root):
    (sim.folder / "cupy.py").write_text(LIKE_CUPY)
    script = f"""
names = [name for name in globals() if name[0] != "_"]
import runpy, sys
assert not names, names
sys.path.insert(0, ".")
sys.argv = ["", sys.argv[1], "cupy"]
runpy.run_path({str(root / "fixtures/frameworks/tensors.py")!r})"""

    def run(flags, name):
        return sim.run(flags, sys.executable, "-IS", "-c", script, name)

    loop = run("--fail tensor:every=40 --capture c.vl", "loop")
    assert (loop.code, [line.split()[0] for line in loop.lines]) == (0, ["40", "80"]), loop.stderr
    assert loop.result["tensors"] == {"granted": 98, "peak_bytes": 3 * MIB, "held_bytes": 0}
    kept = run("--fail tensor:nth=2 --fail-on leak", "retry_in_handler")
    assert (kept.code, "exception kept 8 MiB" in kept.stderr) == (1, True), kept.stderr
    assert run("--fail tensor:nth=2 --fail-on leak", "retry_after_handler").code == 0


@pytest.mark.parametrize("framework", ["torch", "torch-expandable", "torch-async", "cupy"])
def test_a_cache_hit_fails_with_the_frameworks_own_error(vramlab, scenario, framework):
    run = vramlab.run("--fail tensor:nth=40 --fail tensor:nth=70", *scenario("loop", framework))
    assert (run.code, [line.split()[0] for line in run.lines]) == (0, ["40", "70"]), run.stderr
    assert run.result["tensors"] == {"granted": 98, "peak_bytes": 3 * MIB, "held_bytes": 0}
    assert "tensors.py:" in run.result["refusals"][0]["site"]


def test_pytorchs_allocator_is_still_its_own(vramlab, scenario):
    run = vramlab.run("--fail tensor:min=30M", *scenario("internals"))
    assert run.lines == [f"failed [{30 * MIB}] True", "raw failed", f"2 {MIB}", str(MIB)], (
        run.stderr
    )


@pytest.mark.parametrize(("framework", "name"), [("torch", "PyTorch"), ("cupy", "CuPy")])
def test_an_alloc_rule_that_the_cache_hides_names_it(vramlab, scenario, framework, name):
    run = vramlab.run(
        "--fail alloc:nth=40 --no-tensors --capture c.vl", *scenario("loop", framework)
    )
    assert run.code == 3
    assert f"cache of {name}" in run.result["unexercised"][0]
    assert "`tensor`" in run.result["unexercised"][0]
    assert (
        f"segments of the cache of {name}" in vramlab("replay", "c.vl", "--allocator=pool").stdout
    )


@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_a_retry_inside_the_handler_is_a_leak(vramlab, scenario, framework):
    for name, outcome in ("retry_in_handler", "leak"), ("retry_after_handler", "recovered"):
        run = vramlab.sweep("--point tensor --trial 2", *scenario(name, framework))
        assert run.outcomes == [outcome], run.stdout
    run = vramlab.run("--fail tensor:nth=2", *scenario("retry_with_exc_info", framework))
    assert "exception kept 8 MiB" in run.stderr


def test_the_example_that_halves_its_batch(vramlab, root):
    need("torch")
    command = sys.executable, root / "examples/training/halve_batch.py"
    late = vramlab.run("--fail tensor:nth=50", *command)
    assert (late.code, "the batch is now 512" in late.stderr) == (0, True), late.stderr
    flags = "--point tensor:stack=step --per-site"
    sound = vramlab.sweep(flags, *command)
    assert (sound.code, set(sound.outcomes)) == (0, {"recovered"}), sound.stdout
    planted = vramlab.sweep(flags, *command, "--keep-error")
    assert (planted.code, planted.outcomes) == (1, ["recovered", "leak", "leak"]), planted.stdout
    assert "exception kept 16 MiB alive" in planted.result["trials"][1]["message"]


@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_a_job_that_leaks_a_tensor_a_step_has_that_line_first(vramlab, scenario, framework):
    command = scenario("leak", framework)
    vramlab.run("--limit 3G --capture c.vl --capture-max 64M", *command)
    assert (vramlab.folder / "c.vl").stat().st_size == 64 * MIB
    run = vramlab("report", "c.vl", "--own-code", "!tensor", "--json", "result.json")
    source = command[2].read_text().splitlines()
    leak = next(number for number, line in enumerate(source, 1) if "# the leak" in line)
    assert run.stdout.split("tensors.py:")[1].startswith(f"{leak} ")
    assert (run.result["failure"]["cause"], run.result["history"]["cut_off"]) == ("capacity", True)
    assert len(run.result["growing"]) == 1


@pytest.mark.parametrize(
    ("name", "cause"), [("fragment", "fragmentation"), ("overfill", "capacity")]
)
def test_a_snapshot_is_saved_and_explained(vramlab, scenario, name, cause):
    run = vramlab.run("--limit 256M --torch-snapshot s --tensors --capture c.vl", *scenario(name))
    assert (run.code, run.result["torch_snapshots"]) == (1, [str(vramlab.folder / "s")])
    for file in ("s", "c.vl"):
        failure = vramlab("report", file, "--json", "result.json").result["failure"]
        assert (failure["cause"], failure["capacity_bytes"]) == (cause, 256 * MIB)
    replay = vramlab("replay", "s", "--allocator", "torch", "--json", "result.json")
    fitted = {row["name"]: row["fitted"] for row in replay.result["failed_request"]["allocators"]}
    assert fitted["torch"] is False
    assert fitted.get("torch with expandable_segments:True") is (name == "fragment" or None)


def test_a_snapshot_that_was_not_saved_is_said_not_to_be(sim):
    run = sim.steps("--torch-snapshot s", "take=1")
    assert (run.code, "was saved to s" in run.result["warnings"][0]) == (0, True)


@pytest.mark.parametrize("framework", ["torch", "torch-expandable", "cupy"])
def test_a_scope_fails_tensors_and_sees_one_leak(vramlab, scenario, framework):
    python, _, *words = scenario("scopes", framework)
    run = vramlab.run("", python, *words)
    assert (run.code, run.lines[0]) == (0, "2 0 2"), run.stderr
    assert "leaked 1000 bytes of tensors, the largest from" in run.lines[1]
