"""A launch that repeats an earlier one costs little, and is checked as if it had run."""

# Each launch takes about a million steps. It writes 1 more than each of 1,024 words.
START = '''
text = b""".version 8.0\\n.target sm_90\\n.address_size 64
    .entry k(.param .u64 a, .param .u64 b) { .reg .b64 p, q, at; .reg .b32 r, i; .reg .pred more;
    ld.param.u64 p, [a]; ld.param.u64 q, [b]; mov.u32 r, %tid.x; mul.wide.u32 at, r, 4;
    add.u64 p, p, at; add.u64 q, q, at; ld.global.u32 r, [p]; mov.u32 i, 0;
    again: add.u32 i, i, 1; setp.lt.u32 more, i, 10000; @more bra again;
    add.u32 r, r, 1; st.global.u32 [q], r; }"""
k, a, b = kernel(made_by("cuModuleLoadData", text), "k"), upload(bytes(4096)), upload(bytes(4096))
def run(source=a, times=1, stream=0):
    for _ in range(times):
        launch_status(k, [source, b], block=(1024, 1, 1), stream=stream)
def show():
    print(struct.unpack("I", download(b + 4092, 4))[0])
'''


def test_repeats_fit_a_budget_that_runs_would_not(script):
    body = "run(times=50); call('cuMemsetD8_v2', b, 9, 4096); run(); show()"
    assert script(START + body, "--compute-budget 5M")[:2] == (0, "1\n")
    assert script(START + "run(b, times=50); show()", "--compute-budget 5M").code == 3


def test_a_change_of_one_input_byte_is_seen(script):
    body = "run(times=3); call('cuMemsetD8_v2', a + 4092, 5, 1); run(); show(); run(b, 9); show()"
    assert script(START + body)[:2] == (0, "6\n15\n")


def test_a_repeat_meets_frees_races_and_uncomputed_inputs(script):
    freed = script(START + "run(times=3); call('cuMemFree_v2', a); run()")
    assert (freed.code, freed.result["findings"][0]["kind"]) == (1, "freed-pointer")
    raced = script(START + "one, two = two_streams(); run(times=3, stream=one); run(stream=two)")
    assert (raced.code, raced.result["findings"][0]["kind"]) == (1, "race")
    skipped = script(START + "run(times=3); launch_status(0x1234, []); run(); show()")
    assert skipped.code == 3
