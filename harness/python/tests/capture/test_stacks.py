"""Sites, `stack=` rules, and why a request was refused."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from vramlab.capture import symbols

MIB = 1 << 20
LAYERS = """
#define KEEP __attribute__((noinline))
static inline __attribute__((always_inline)) int take(size_t bytes) {
    void *block;
    return cudaMalloc(&block, bytes) != 0; /* take */
}
KEEP int weights(void) { return 2 * take(40 * MIB); }
KEEP int batch(void) { return 3 * take(8 * MIB); }
"""
CALLS = 'weights();\nfor (volatile int i = 0; i < 3; i++) printf("%d", batch());'
PYTHON = """
import ctypes, threading
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
def größe(bytes):
    cuda.cuCtxSetCurrent(context)
    print(cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_size_t(bytes)))
def batches():
    yield größe(9)
größe(5)
list(batches())
thread = threading.Thread(target=größe, args=[7]); thread.start(); thread.join()
"""


def line_of(path, text):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def functions(run, row):
    return [frame["function"] for frame in run.result["stacks"][row["stack"]] if frame["own"]]


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -no-pie -gdwarf-4"])
def test_a_refusal_says_who_held_what_and_the_limit_that_it_names_is_enough(
    vramlab, program, flags
):
    built = program(CALLS, LAYERS, *flags.split())
    run = vramlab.run("--limit 60M", built)
    (refusal,) = run.result["refusals"]
    assert refusal["site"] == f"program.c:{line_of(built.with_suffix('.c'), '/* take */')} (take)"
    assert functions(run, refusal)[:3] == ["take", "batch", "main"]
    assert [
        refusal[key] // MIB for key in ("bytes", "limit_bytes", "held_bytes", "needed_limit_bytes")
    ] == [8, 60, 56, 64]
    assert [(functions(run, row)[1], row["count"], row["bytes"]) for row in refusal["holders"]] == [
        ("weights", 1, 40 * MIB),
        ("batch", 2, 16 * MIB),
    ]
    assert "it needed a limit of 64 MiB" in run.stderr
    assert "16 MiB in 2 blocks from" in run.stderr


@pytest.mark.parametrize("route", ["plain", "async", "mapped", "managed"])
@pytest.mark.parametrize("last", [1000, 40 * MIB])
def test_the_needed_limit_is_the_least_that_lets_the_request_through(vramlab, route, last):
    steps = (
        f"start {route} take={64 * MIB} take={last if route != 'mapped' else max(last, 2 * MIB)}"
    )
    needed = vramlab.steps("--limit 64M", steps).result["refusals"][0]["needed_limit_bytes"]
    assert vramlab.steps(f"--limit {needed}", steps).lines == ["0", "0"]
    assert vramlab.steps(f"--limit {needed - 2 * MIB}", steps).lines == ["0", "2"]


def test_what_another_process_holds_is_shown(sim):
    second = f"(read x; steps take={4 * MIB}; echo > in)"
    script = f"steps take={8 * MIB} wait < in | {second} & exec 3> in; wait"
    os.mkfifo(sim.folder / "in")
    run = sim.run("--limit 10M", "sh", "-c", script)
    assert [(row["process"], row["bytes"]) for row in run.result["refusals"][0]["holders"]] == [
        (1, 8 * MIB)
    ]
    assert "8 MiB in process 1" in run.stderr


def test_a_leak_is_shown_by_its_stack(sim, program):
    run = sim.run("--fail-on leak", program(CALLS, LAYERS))
    assert [functions(run, row)[1] for row in run.result["held_by"]] == ["weights", "batch"]
    assert "24 MiB in 3 blocks from" in run.stderr


@pytest.mark.parametrize(
    ("glob", "printed"),
    [
        ("batch", "333"),
        ("bat*,nth=2", "030"),
        ("take,nth=2", "300"),
        ("program.c:*,nth=3", "030"),
        ("weights", "000"),
    ],
)
def test_a_stack_rule_matches_native_frames(vramlab, program, glob, printed):
    run = vramlab.run(f"--fail alloc:stack={glob}", program(CALLS, LAYERS, "-O2"))
    assert (run.code, run.stdout) == (0, printed)


def test_a_stack_rule_that_matches_nothing_is_not_green(sim, program):
    assert sim.run("--fail alloc:stack=atch", program(CALLS, LAYERS)).code == 3


def test_a_stack_rule_needs_no_other_stacks_and_no_short_tmpdir(sim, program):
    (deep := sim.folder / ("d" * 120)).mkdir()
    run = sim.run(
        "--no-stacks --fail alloc:stack=batch", program(CALLS, LAYERS), env={"TMPDIR": str(deep)}
    )
    assert (run.code, run.stdout) == (0, "333")


def test_cpp_frames_are_demangled_and_library_templates_are_not_the_site(sim, compile_source):
    source = """
        #include <cuda_runtime_api.h>
        #include <functional>
        namespace net { struct Layer { void grow(int, float) {
            void *block; std::function<cudaError_t(void **, size_t)>{cudaMalloc}(&block, 9); } }; }
        int main() { net::Layer().grow(1, 2); }"""
    built = compile_source("layers", source, "-g", language="cpp")
    for glob in ("grow", "net::Layer::grow", "'*Layer*'"):
        run = sim.run(f"--fail alloc:stack={glob}", built)
        assert run.result["refusals"][0]["site"] == "layers.cpp:5 (net::Layer::grow)"


def test_own_code_moves_the_site_past_a_wrapper(sim, program):
    run = sim.run("--own-code '!take'", program(CALLS, LAYERS))
    assert [row["function"] for row in run.result["coverage"]] == ["weights", "batch"]


def test_frames_of_varying_size_and_signal_handlers_give_true_stacks(sim, program):
    before = """
        #include <signal.h>
        #define KEEP __attribute__((noinline))
        KEEP void take(size_t bytes) { void *a; cudaMalloc(&a, bytes); asm(""); }
        KEEP void varying(int n, size_t bytes) {
            volatile char pad[n]; pad[0] = 0; take(bytes); asm(""); }
        KEEP void left(int n) { varying(n, 1); asm(""); }
        KEEP void right(int n) { varying(n, 1000); asm("nop"); }
        void handler(int unused) { take(MIB); asm(""); }"""
    body = """for (int i = 0; i < 100; i++) { left(1 + i * 48 % 999); right(1 + i * 80 % 999); }
        signal(SIGUSR1, handler); raise(SIGUSR1);"""
    run = sim.run("", program(body, before, "-O2"))
    held = {tuple(functions(run, row)[1:3]): row["bytes"] for row in run.result["held_by"]}
    assert held == {("handler",): MIB, ("varying", "right"): 100_000, ("varying", "left"): 100}


def test_a_library_loaded_where_another_was_has_its_own_sites(sim, compile_source, program):
    for name in ("one", "two"):
        compile_source(f"{name}.so", "void take(void) { void *a; cudaMalloc(&a, 9); }", "-g")
    body = """for (int i = 0; i < 2; i++) {
        void *library = dlopen(i ? "./two.so" : "./one.so", RTLD_NOW);
        ((void (*)(void))dlsym(library, "take"))();
        dlclose(library); }"""
    run = sim.run("", program(body, "#include <dlfcn.h>", "-ldl"))
    assert [row["site"] for row in run.result["coverage"]] == [
        "one.so.c:1 (take)",
        "two.so.c:1 (take)",
    ]


def test_a_forked_child_has_sites_of_its_own(sim):
    run = sim.steps("", "fork take=5 take=5 end take=5")
    assert [row["succeeded"] for row in run.result["coverage"]] == [3]


def test_with_no_dwarf_reader_it_says_what_to_install(sim, programs):
    run = sim.run("", programs / "outcomes", "error", env={"PATH": str(sim.folder)})
    assert (run.code, len(run.result["coverage"])) == (0, 2)
    assert "install binutils" in run.stderr


@pytest.mark.parametrize("reader", ["addr2line", "llvm-addr2line", "eu-addr2line"])
def test_each_dwarf_reader_gives_the_site(sim, program, reader):
    if not shutil.which(reader):
        pytest.skip(f"needs {reader}")
    built = program(CALLS, LAYERS, "-O2")
    (sim.folder / reader).symlink_to(shutil.which(reader))
    run = sim.run("--fail alloc:nth=1", built, env={"PATH": str(sim.folder)})
    assert functions(run, run.result["refusals"][0])[:3] == ["take", "weights", "main"]


def test_what_a_reader_does_not_know_is_left_empty():
    assert symbols.parse(
        "0x10\n??\n??:0\n0x20\nf(int)\n/a/../b.c:7 (discriminator 2)\ng\nb.c:?\n"
    ) == {
        16: [("", "", 0)],
        32: [("f(int)", "/b.c", 7), ("g", "", 0)],
    }


def interpreters():
    """Each minor version of CPython that this machine has; VRAMLAB_PYTHONS adds paths."""
    found = [sys.executable, *os.environ.get("VRAMLAB_PYTHONS", "").split()]
    for minor in range(9, 16):
        found += map(str, sorted(Path.home().glob(f".pyenv/versions/3.{minor}.*/bin/python"))[-1:])
    return found + [path for path in ["/usr/bin/python3"] if Path(path).exists()]


@pytest.mark.parametrize("python", interpreters())
def test_python_frames(sim, python):
    script = sim.folder / "mein jöb 💥.py"
    script.write_text(PYTHON, encoding="utf-8")
    run = sim.run("--fail alloc:stack=batches", python, script.name)
    assert run.lines == ["0", "2", "0"]
    frames = run.result["stacks"][run.result["refusals"][0]["stack"]]
    assert [
        (frame["file"], frame["line"], frame["function"]) for frame in frames if frame["own"]
    ] == [
        (str(script), 7, "größe"),
        (str(script), 9, "batches"),
        (str(script), 11, "<module>"),
    ]
    assert [(row["line"], row["succeeded"], row["failed"]) for row in run.result["coverage"]] == [
        (7, 2, 1)
    ]


def test_a_stack_rule_matches_a_python_line(vramlab):
    (vramlab.folder / "job.py").write_text(PYTHON, encoding="utf-8")
    assert vramlab.run("--fail alloc:stack=job.py:10", sys.executable, "job.py").lines == [
        "2",
        "0",
        "0",
    ]


def test_a_backward_pass_has_the_line_that_asked_for_it(vramlab):
    pytest.importorskip("torch")
    (vramlab.folder / "job.py").write_text(
        "import torch\n"
        "x = torch.ones(1 << 24, device='cuda', requires_grad=True)\n"
        "y = x * x\n"
        "y.backward(x.detach())\n"
    )
    run = vramlab.run("", sys.executable, "job.py")
    assert {row["line"] for row in run.result["coverage"]} == {2, 3, 4}
