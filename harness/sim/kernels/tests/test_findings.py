"""Each misuse of memory by a kernel fails the run, and its sound twin passes."""

import sys

import pytest

# The kind of finding, part of its message, and the error that the program then meets.
MISUSES = {
    "null": ("null-pointer", "fill writes 1 byte through a null pointer", 700),
    "freed": ("freed-pointer", "4194304 bytes that has been freed", 700),
    "freed_in_a_table": ("freed-pointer", "fill_indirectly writes 4 bytes", 0),
    "one_byte_past": ("out-of-bounds", "offset 1001 of an allocation of 1001 bytes", 0),
    "into_the_next_allocation": ("out-of-bounds", "offset 4096 of an allocation of 4096", 0),
    "before_the_start": ("out-of-bounds", "offset -4 of an allocation of 512 bytes", 0),
    "misaligned": ("misaligned", "copy writes 4 bytes", 716),
    "past_shared_memory": ("out-of-bounds", "offset 128 of 128 bytes of shared memory", 0),
    "past_a_heap_block": ("out-of-bounds", "offset 40 of an allocation of 40 bytes", 0),
    "freed_on_the_heap": ("freed-pointer", "the device's heap", 0),
    "in_a_block_that_has_ended": ("freed-pointer", "shared memory of a block that has ended", 719),
    "race_in_a_graph": ("race", "on a branch of a graph", 0),
    "race_of_kernels": ("race", "races with a write by the kernel fill_columns", 0),
    "race_with_a_copy": ("race", "a copy's read", 0),
    "race_with_a_free": ("race", "a stream-ordered free", 0),
}


@pytest.mark.parametrize("name", MISUSES)
def test_a_planted_bug_fails_and_its_twin_passes(sim, root, name):
    kind, words, error = MISUSES[name]
    bug, twin = (
        sim.run("", sys.executable, root / "fixtures/kernels/misuse.py", name, which)
        for which in ("bug", "twin")
    )
    assert (twin.code, twin.lines, twin.result["findings"]) == (0, ["0"], [])
    assert (bug.code, bug.lines) == (1, [str(error)])
    assert bug.result["findings"][0]["kind"] == kind
    assert ("and freed at" in bug.stderr) == (name in ("freed", "freed_in_a_table"))
    assert words in bug.result["findings"][0]["message"]


def test_a_host_pointer_and_a_dead_texture_are_findings(script):
    run = script("""launch("fill", ctypes.addressof(ctypes.create_string_buffer(1 << 20)), 1)""")
    assert "outside the memory that CUDA knows" in run.stderr
    run = script("""launch("texture_2d", allocate(8192), allocate(512), 12345, 1)""")
    assert (run.code, run.result["findings"][0]["kind"]) == (1, "freed-pointer")


def test_a_failed_assert_is_printed_and_breaks_the_context(script):
    run = script("""
        launch("check", 31)
        print(status("cuCtxSynchronize"), status("cuMemAlloc_v2", byref(c_uint64()), 1))""")
    assert (run.code, run.lines) == (0, ["710 710"])
    assert "block: [0,0,0], thread: [31,0,0] Assertion `T < limit` failed." in run.stderr


def test_a_kernel_that_waits_its_turn_keeps_memory_that_is_freed_behind_it(script):
    run = script("""
        stream, _ = two_streams()
        pause = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: time.sleep(0.05))
        block, kept = made_by("cuMemAllocAsync", 128, stream), allocate(128)
        call("cuLaunchHostFunc", stream, pause, None)
        launch("fill", block, 128, stream=stream)
        launch("copy", kept, block, 32, stream=stream)
        call("cuMemFreeAsync", block, stream)
        call("cuCtxSynchronize")
        print(download(kept, 128) == bytes([1] * 128))""")
    assert (run.code, run.lines) == (0, ["True"])


def test_a_program_with_no_kernel_does_not_load_the_engine(script):
    probe = "print('vramlab_kernels' in open('/proc/self/maps').read())"
    assert script(f"allocate(1); {probe}; programs(); {probe}").lines == ["False", "True"]


def test_a_kernel_can_wait_for_the_host(script):
    run = script("""
        flag, out = made_by("cuMemAllocHost_v2", 4), allocate(128)
        launch("wait_for", flag, out)
        print(status("cuStreamQuery", 0))
        ctypes.c_uint.from_address(flag).value = 7
        print(download(out, 128)[124])""")
    assert (run.code, run.lines) == (0, ["600", "7"])
