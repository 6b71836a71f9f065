"""What a skipped kernel may have written cannot reach a verdict, and other memory still can."""

import shutil

import pytest

LOAD = '''
def load(body, parameters=".param .u64 a, .param .u64 b"):
    text = f""".version 8.0\\n.target sm_90\\n.address_size 64\\n.global .u32 total;
        .entry k({parameters}) {{ .reg .b64 p, q; .reg .b32 r; .reg .pred c;
        ld.param.u64 p, [a]; ld.param.u64 q, [b]; {body} }}"""
    return kernel(made_by("cuModuleLoadData", text.encode()), "k")
a, b = upload(bytes(64)), upload(bytes(64))
'''
LACKING = "ld.global.u32 r, [q]; vadd4.u32.u32.u32 r, r, r, r; st.global.u32 [p], r;"


def test_only_what_a_skipped_kernel_stores_through_is_uncomputed(script):
    start = f"{LOAD}launch_status(load({LACKING!r}), [a, b])\n"
    assert (
        script(start + "download(b, 64); call('cuMemsetD8_v2', a, 0, 8); download(a, 8)").code == 0
    )
    run = script(start + "launch('copy', b, a, 4); download(b, 4)")
    assert (run.code, run.result["kernels_skipped"]) == (3, 2)
    assert (
        "the kernel k, which was skipped because the simulator lacks the instruction 'vadd4"
        in run.stderr
    )


def test_a_kernel_makes_computed_just_the_bytes_that_it_writes(script):
    start = f"{LOAD}launch_status(load({LACKING!r}), [a, b]); launch('fill', a, 13)\n"
    assert script(start + "launch('copy', b, a, 3); download(b, 64)").code == 0
    assert script(start + "download(a, 14)").code == 3


def test_what_can_be_reached_through_memory_is_uncomputed_too(script):
    body = "vadd4.u32.u32.u32 r, r, r, r; ld.global.u64 p, [p+8]; st.global.u32 [p], r;"
    start = f"{LOAD}launch_status(load({body!r}), [upload(struct.pack('2Q', 0, a)), 0])\n"
    assert [script(f"{start}download({name}, 1)").code for name in "ab"] == [3, 0]


def test_a_skipped_kernels_arguments_are_checked(script):
    skip = f"launch_status(load({LACKING!r}), [a, b])"
    run = script(f"{LOAD}call('cuMemFree_v2', a); {skip}")
    assert (run.code, run.result["findings"][0]["kind"]) == (1, "freed-pointer")
    refused = f"{LOAD}a = 0; status('cuMemAlloc_v2', byref(c_uint64()), 1 << 50); {skip}"
    assert (
        "argument 1 was null or zero just after an allocation had failed" in script(refused).stderr
    )


def test_work_past_the_budget_is_skipped_until_the_budget_is_raised(script):
    body = """
        big = allocate(1 << 22)
        launch("fill", big, 1 << 22, blocks=4096)
        print(download(big + 99999, 1))"""
    run = script(body, "--compute-budget 100k")
    assert run.code == 3
    assert "raise --compute-budget" in run.stderr
    assert script(body).lines == ["b'\\x01'"]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("mov.u32 r, %tid.x; setp.lt.u32 c, r, 32; @c bar.sync 1; @!c bar.sync 2;", "barriers"),
        (
            "st.u32 [q], 1; again: ld.volatile.u32 r, [p]; setp.eq.u32 c, r, 0; @c bra again;",
            "nothing changes",
        ),
    ],
)
def test_a_kernel_that_never_ends_is_reported_even_if_nothing_is_read(script, body, why):
    run = script(f"{LOAD}launch_status(load({body!r}), [a, b], block=(64, 1, 1))")
    assert run.code == 3
    assert "did not end" in run.stderr
    assert why in run.stderr


def test_a_cubin_gives_its_parameters_and_variables_but_no_results(script, root):
    start = f"""
module = made_by("cuModuleLoad", {bytes(root / "harness/fuzz/inputs/module/lz4-cubin")!r})
print(struct.unpack("2i", download(made_by("cuModuleGetGlobal_v2", None, module, b"table"), 8)))
a, b = upload(bytes(64)), upload(bytes(64))
launch_status(kernel(module, "scale"), [3, a])
"""
    assert script(start + "download(b, 1)")[:2] == (0, "(5, -6)\n")
    assert "it has no PTX" in script(start + "download(a, 1)").stderr


def test_a_cubin_with_line_information_runs(script, root):
    run = script(f"""
        path = {bytes(root / "harness/fuzz/inputs/module/cubin-with-lines")!r}
        library, a = made_by("cuLibraryLoadFromFile", path, *[0] * 6), allocate(128)
        function = made_by("cuKernelGetFunction", made_by("cuLibraryGetKernel", library, b"scale"))
        launch_status(function, [3, a])
        print(struct.unpack("2i", download(a, 8)))
        call("cuLibraryUnload", library)""")
    assert (run.code, run.lines) == (0, ["(15, -18)"])


def test_the_linker_joins_modules(script):
    run = script('''
        head = b".version 8.0\\n.target sm_90\\n.address_size 64\\n"
        parts = [b".visible .func (.param .b32 r) seven() { st.param.b32 [r], 7; ret; }",
                 b""".extern .func (.param .b32 r) seven(); .visible .entry k(.param .u64 a) {
                 .reg .b64 p; .reg .b32 v; .param .b32 r; call (r), seven, (); ld.param.b32 v, [r];
                 ld.param.u64 p, [a]; st.global.u32 [p], v; }"""]
        linker, image, a = c_uint64(), c_uint64(), allocate(4)
        call("cuLinkCreate_v2", 0, None, None, byref(linker))
        for text in [head + b"oops", *(head + part for part in parts)]:
            print(status("cuLinkAddData_v2", linker, 1, text, len(text), None, 0, None, None))
        call("cuLinkComplete", linker, byref(image), None)
        library = made_by("cuLibraryLoadData", image, *[0] * 6)
        call("cuLinkDestroy", linker)
        launch_status(kernel(made_by("cuLibraryGetModule", library), "k"), [a])
        print(download(a, 1)[0])''')
    assert (run.code, run.lines) == (0, ["218", "0", "0", "7"])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_thrust_and_cub_give_right_results(vramlab, root, nvcc):
    run = vramlab.run(
        "", nvcc((root / "fixtures/kernels/algorithms.cu").read_text(), "-rdc=true", "-O1")
    )
    assert (run.code, run.stdout, run.result["kernels_skipped"]) == (0, "all right\n", 0)
