"""Simulated cards have their real sizes, and lose what real ones do to contexts and code."""

import json
import os
import sys
from pathlib import Path

import pytest

from vramlab.machine.cards import CARDS

MIB, GIB = 1 << 20, 1 << 30
H200_CONTEXT = 552_402_944

NVML = """
import ctypes as c, json, os, subprocess, sys
cuda, nvml, card = c.CDLL("libcuda.so.1"), c.CDLL("libnvidia-ml.so.1"), c.c_void_p()
context = c.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(c.byref(context), 0), cuda.cuCtxSetCurrent(context)
cuda.cuMemAlloc_v2(c.byref(c.c_void_p()), c.c_size_t(1 << 30))
other = subprocess.Popen(["steps", "take=4194304", "wait"], stdin=-1, stdout=-1)
other.stdout.readline()
nvml.nvmlInit_v2(), nvml.nvmlDeviceGetHandleByIndex_v2(0, c.byref(card))

def listed(version, width, room=8):
    rows, count = (c.c_uint64 * 24)(), c.c_uint(room)
    call = getattr(nvml, "nvmlDeviceGetComputeRunningProcesses" + version)
    status, names = call(card, c.byref(count), rows), {os.getpid(): "own", other.pid: "other"}
    if status:
        return status, count.value
    return {names[rows[width * i] % 2**32]: rows[width * i + 1] for i in range(count.value)}

both = listed("", 2), listed("_v3", 3), listed("_v3", 3, room=0)
other.communicate(b"\\n")
old, new = (c.c_uint64 * 3)(), (c.c_uint64 * 5)(40 | 2 << 24)
nvml.nvmlDeviceGetMemoryInfo(card, old), nvml.nvmlDeviceGetMemoryInfo_v2(card, new)
print(json.dumps([*both, listed("_v2", 3), old[:], new[1:]]))
"""


@pytest.mark.parametrize(
    ("card", "gib", "granted"),
    [("L4", 23, False), ("L40S", 47, False), ("T4", 14.5, False), ("T4", 14.4, True)],
)
def test_a_card_holds_less_than_its_box_says(sim, card, gib, granted):
    run = sim.steps(f"--card {card}", f"take={int(gib * GIB)}")
    assert run.lines == ["0" if granted else "2"]
    assert [row["reason"] for row in run.result["refusals"]] == ["device"] * (not granted)


def test_the_default_is_a_real_card(sim):
    total = CARDS["H100"].total_bytes
    assert sim.steps("", "memory").lines == [f"{total - H200_CONTEXT} free of {total}"]


def test_a_limit_counts_only_allocations_but_the_card_still_counts_all(sim):
    assert sim.steps("--card T4 --limit 64M", f"fill={16 * MIB}").lines == ["4 then 2"]
    run = sim.steps("--card T4 --limit 14900M", f"take={14850 * MIB}")
    assert [row["reason"] for row in run.result["refusals"]] == ["device"]


def test_a_context_that_does_not_fit_is_refused_until_another_goes(sim):
    script = f"""mkfifo said; steps take={14750 * MIB} sleep=100000 >said & head -n1 said
        steps take=1; kill $!; wait; steps take=1"""
    assert sim.run("--card T4", "sh", "-c", script).lines == ["0", "2", "0"]


@pytest.mark.parametrize("number", range(6))
def test_each_cause_takes_what_it_took_on_an_h200(sim, root, compile_source, number):
    folder = root / "fixtures/hardware"
    record = (folder / "recorded/overheads-probes.txt").read_text().split("\n\n")[number]
    recorded = [line.split() for line in record.splitlines()]
    probes = compile_source("probes", (folder / "overheads/probes.c").read_text())
    run = sim.run("--card H200", probes, *(row[0] for row in recorded))
    for real, seen in zip(recorded, map(str.split, run.lines), strict=True):
        assert seen[:2] + seen[4:] == real[:2] + real[4:]  # the status, and two limits
        assert 0 <= int(seen[3]) - int(real[3]) <= 16  # a frame is judged from PTX
        assert abs(int(seen[2]) - int(real[2])) <= 4 * MIB, real[0]


def test_a_card_has_its_own_attributes(sim, program):
    body = """struct cudaDeviceProp p; cudaGetDeviceProperties(&p, 0);
        printf("%d %d %zu %zu %d", p.multiProcessorCount, p.maxThreadsPerMultiProcessor,
               p.sharedMemPerMultiprocessor, p.sharedMemPerBlockOptin, p.l2CacheSize >> 20);"""
    built = program(body)
    assert sim.run("--card T4", built).stdout == "40 1024 65536 65536 4"
    assert sim.run("--card A6000", built).stdout == "84 1536 102400 101376 6"


def test_run_and_fit_name_the_smallest_card_by_that_cards_own_overhead(sim, program):
    fits_t4 = program("return cudaMalloc(&a, 14700 * MIB);")
    run = sim.run("--card H200", fits_t4)
    assert run.result["card"]["peak_bytes"] == 14700 * MIB + H200_CONTEXT
    assert run.result["smallest_card"]["name"] == "T4"
    assert "smallest     T4" in run.stderr
    assert sim.run("--card T4", fits_t4).code == 0
    too_big = program("return cudaMalloc(&a, 14850 * MIB);")
    assert sim.fit("--probes 0", too_big).result["smallest_card"]["name"] == "RTX5060Ti"
    assert "smallest_card" not in sim.run("--card T4", too_big).result


def test_nvml_shows_the_processes_and_the_memory_that_an_h200_does(sim):
    old, new, short, alone, memory, detailed = json.loads(
        sim.run("--card H200", sys.executable, "-c", NVML).stdout
    )
    assert old == new == {"own": GIB + H200_CONTEXT, "other": 4 * MIB + H200_CONTEXT}
    assert (short, alone) == ([7, 2], {"own": GIB + H200_CONTEXT})
    assert memory == [150754820096, 148483735552, 2271084544]
    assert detailed == [150754820096, 644939776, 148483735552, 1626144768]


def test_under_a_limit_nvmls_processes_add_up_to_what_it_shows_in_use(vramlab):
    *_, alone, memory, detailed = json.loads(
        vramlab.run("--limit 3G", sys.executable, "-c", NVML).stdout
    )
    assert alone == {"own": GIB}
    assert (memory, detailed) == ([3 * GIB, 2 * GIB, GIB], [3 * GIB, 0, 2 * GIB, GIB])


@pytest.mark.parametrize("flags", ["", "--limit 1G"])
def test_a_program_that_only_looks_at_the_card_has_tested_nothing(vramlab, program, flags):
    looks = "struct cudaDeviceProp p; cudaGetDeviceProperties(&p, 0);"
    run = vramlab.run(flags, program(looks))
    assert (run.code, "falls back to the CPU" in run.stderr) == (3, True)
    assert vramlab.run(flags, program(f"{looks} return cudaMalloc(&a, 1);")).code == 0


def test_nvml_shows_cards_on_pci_express_with_no_nvlink(sim, program):
    body = """unsigned lanes, generation, state, peers, mig, fields[10] = {91};
        cudaMalloc(&a, 1), nvmlInit_v2();
        nvmlDeviceGetHandleByIndex_v2(0, &a), nvmlDeviceGetHandleByIndex_v2(1, &b);
        if (nvmlDeviceGetMaxPcieLinkWidth(a, &lanes) || nvmlDeviceGetMigMode(a, &mig, &mig) ||
            nvmlDeviceGetMaxPcieLinkGeneration(a, &generation) ||
            nvmlDeviceGetP2PStatus(a, b, 0, &peers) || nvmlDeviceGetFieldValues(a, 1, fields))
            return 1;
        printf("%u %u %u %u %u %d", generation, lanes, peers, mig, fields[7] | fields[8],
               nvmlDeviceGetNvLinkState(a, 0, &state));"""
    folder = f"{os.environ['VRAMLAB_NATIVE']}/sim"
    built = program(body, "", f"{folder}/libvramlab_nvml_driver.so", f"-Wl,-rpath,{folder}")
    run = sim.run("--devices 2", built)
    assert (run.code, run.stdout) == (0, "4 16 0 0 0 3"), run.stderr


def test_tensor_maps_are_checked_and_need_a_card_that_has_them(sim, program):
    body = """CUtensorMap map; cudaMalloc(&a, MIB);
        #define MAP(at, pitch, box) printf("%d ", cuTensorMapEncodeTiled(&map, 7, 2, at, \\
            (cuuint64_t[]){64, 64}, (cuuint64_t[]){pitch}, (unsigned[]){box, 8}, \\
            (unsigned[]){1, 1}, 0, CU_TENSOR_MAP_SWIZZLE_128B, 0, 0))
        MAP(a, 256, 32); MAP(a + 8, 256, 32); MAP(a, 260, 32); MAP(a, 256, 64);"""
    built = program(body, "#include <cuda.h>")
    assert sim.run("", built).stdout == "0 1 1 1 "
    assert sim.run("--card A100", built).stdout == "801 " * 4


def test_compilers_can_link_the_driver_and_keep_out_of_the_users_caches(sim):
    script = """echo 'int cuInit(int); int main() { return cuInit(0); }' > a.c
        cc a.c -lcuda -Wl,--allow-shlib-undefined 2> /dev/null && ./a.out && steps take=1
        ls $TRITON_LIBCUDA_PATH | grep -cx libcuda.so.1
        mkdir -p $TORCHINDUCTOR_CACHE_DIR/tuned $TRITON_CACHE_DIR; echo $TORCHINDUCTOR_CACHE_DIR"""
    own = dict.fromkeys(("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"), str(sim.folder / "own"))
    run = sim.run("", "sh", "-c", script, env=own)
    assert run.lines[:2] == ["0", "1"], run.stderr
    assert not (sim.folder / "own").exists()
    assert not Path(run.lines[2]).exists()


def test_jax_is_shown_the_card_and_only_its_compilers_reads_are_excused(sim):
    """A mock of the parts of JAX that are hooked, which reads what a skipped kernel left."""
    (sim.folder / "jax.py").write_text("""
import ctypes as c
from types import SimpleNamespace as Parts
cuda, context, block = c.CDLL("libcuda.so.1"), c.c_void_p(), c.c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(c.byref(context), 0), cuda.cuCtxSetCurrent(context)
cuda.cuMemAlloc_v2(c.byref(block), 8), cuda.cuLaunchKernel(1, *[1] * 6, 0, None, None, None)
def read(*_): cuda.cuMemcpyDtoH_v2(c.byref(c.c_uint64()), block, 8)
_src = Parts(hardware_utils=Parts(), compiler=Parts(backend_compile_and_load=read))""")
    compiles = """import jax
options = jax.Parts(env_option_overrides=[])
jax._src.compiler.backend_compile_and_load(jax.Parts(platform="gpu"), 0, 0, options)
assert jax._src.hardware_utils.has_visible_nvidia_gpu() and options.env_option_overrides
"""
    assert sim.run("", sys.executable, "-c", compiles).code == 0
    assert sim.run("", sys.executable, "-c", compiles + "jax.read()").code == 3
