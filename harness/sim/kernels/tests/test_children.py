"""Kernels that launch kernels."""

import shutil

import pytest

# `spawn` doubles its cell. While the count lasts, it launches itself last, and `add` before that.
LOAD = '''
def calling(name, *arguments):
    passed = [f".param .b64 a{i}; st.param.b64 [a{i}], {x};" for i, x in enumerate(arguments)]
    names = ", ".join(f"a{i}" for i in range(len(arguments)))
    return f"""{{ {"".join(passed)} .param .b64 r; call (r), __cudaCDP2{name}, ({names});
        ld.param.b64 got, [r]; }}"""

def launching(name, stream, threads=1):
    return f"""{{ .param .b64 f; .param .b32 grid[3], block[3]; .param .b64 r; mov.u64 got, {name};
        st.param.b64 [f], got; st.param.v2.b32 [grid], {{1, 1}}; st.param.b32 [grid+8], 1;
        st.param.b32 [block], {threads}; st.param.b32 [block+4], 1; st.param.b32 [block+8], 1;
        call (r), __cudaCDP2GetParameterBufferV2, (f, grid, block); ld.param.b64 got, [r]; }}
        st.u64 [got], p; st.u64 [got+8], n; {calling("LaunchDeviceV2", "got", stream)}"""

def load(body):
    head = """(.param .u64 cell, .param .u64 count) { .reg .b64 p, n, v, got; .reg .pred done;
        ld.param.u64 p, [cell]; ld.param.u64 n, [count]; ld.u64 v, [p];"""
    names = "GetParameterBufferV2 LaunchDeviceV2 MemsetAsync MemcpyAsync GetLastError Malloc Free"
    text = ".version 8.0\\n.target sm_90\\n.address_size 64\\n"
    for name in [*names.split(), "StreamCreateWithFlags", "GetDevice", "DeviceGetAttribute"]:
        text += f".extern .func (.param .b64 r) __cudaCDP2{name}();"
    text += f".entry add{head} add.u64 v, v, 1; st.u64 [p], v; }} .entry spawn{head} {body} }}"
    return kernel(made_by("cuModuleLoadData", text.encode()), "spawn")

def cells_after(body, count=0, threads=1):
    cells = upload(bytes(32))
    launch_status(load(body), [cells, count], block=(threads, 1, 1))
    print(*struct.unpack("4Q", download(cells, 32)))

DOUBLE = "add.u64 v, v, v; st.u64 [p], v; setp.eq.u64 done, n, 0; @done ret; sub.u64 n, n, 1;"
'''


def test_children_run_in_order_and_a_tail_launch_runs_last(script):
    run = script(LOAD + "cells_after(DOUBLE + launching('spawn', 3) + launching('add', 0), 3)")
    assert (run.code, run.lines) == (0, ["14 0 0 0"])


def test_a_kernel_copies_allocates_and_asks(script):
    run = script(f"""{LOAD}
cells_after(launching("add", 0) + calling("MemcpyAsync", "p+8", "p", 8, 3, 0))
cells_after(launching("add", 0, 2048) + calling("GetLastError") + "st.u64 [p], got;"
    + calling("DeviceGetAttribute", "p+8", 10, 0) + calling("Malloc", "p+16", 8)
    + "ld.u64 v, [p+16]; st.u64 [v], 1;" + calling("Free", "v")
    + calling("StreamCreateWithFlags", "p+16", 1) + "st.u64 [p+16], -1;"
    + calling("GetDevice", "p+16") + calling("GetDevice", "p+20"))""")
    assert (run.code, run.lines) == (0, ["1 1 0 0", "9 32 0 0"])


def test_a_childs_misuse_is_a_finding(script):
    run = script(LOAD + "cells_after('add.u64 p, p, 32;' + launching('add', 0))")
    assert (run.code, run.result["findings"][0]["kind"]) == (1, "out-of-bounds")
    assert "the kernel add reads 8 bytes at offset 32" in run.stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("launching('spawn', 3)", "raise --compute-budget"),
        ("launching('add', 0) + 'vadd4.u32.u32.u32 v, v, v, v;'", "lacks the instruction"),
        ("calling('MemcpyAsync', 'p', 'p+16', 17, 3, 0)", "not within the host's allocations"),
        ("calling('MemsetAsync', 'p', 1, 4, 0)", "lacks the device function"),
        ("launching('add', 0) * 3, threads=700", "more kernels than may be pending"),
    ],
)
def test_children_that_cannot_be_vouched_for_are_no_pass(script, call, cause):
    run = script(f"{LOAD}cells_after({call})", "--compute-budget 30M")
    assert run.code == 3
    assert cause in run.stderr


def test_room_for_more_pending_launches_takes_what_it_took_on_an_h200(script):
    run = script("""
        def free():
            return made_by("cuMemGetInfo_v2", byref(c_uint64())) >> 20
        before = free()
        for count in (4096, 32768, 2048):
            call("cuCtxSetLimit", 4, count)
            print(before - free())""")
    assert run.lines == ["18", "276", "0"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_a_compiled_program_gives_what_a_gpu_gave(vramlab, root, nvcc):
    run = vramlab.run("", nvcc((root / "fixtures/kernels/children.cu").read_text(), "-rdc=true"))
    assert (run.code, run.lines) == (0, ["12345 341", "23 0 23", "9 0 32"])
