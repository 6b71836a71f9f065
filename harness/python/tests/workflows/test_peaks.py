"""What a process held at its peak, in programs that need no framework."""

MIB = 1 << 20


def test_the_lines_are_those_of_the_peak_and_not_of_the_end(vramlab, program):
    built = program("""cudaMalloc(&a, 3 * MIB);
for (int i = 0; i < 5000; i++) { cudaMalloc(&b, i == 77 ? 40 * MIB : 4 * MIB); cudaFree(b); }
cudaMalloc(&b, 9 * MIB);""")
    (peak,) = vramlab.run("", built).result["peaks"]
    assert (peak["allocated_bytes"], peak["reserved_bytes"]) == (43 * MIB, 44 * MIB)
    assert [(row["source"][:16], row["count"], row["bytes"]) for row in peak["lines"]] == [
        ("for (int i = 0; ", 1, 40 * MIB),
        ("cudaMalloc(&a, 3", 1, 3 * MIB),
    ]


def test_each_process_and_device_has_its_own_and_the_kinds_sum_to_the_charge(sim, program):
    built = program('cudaSetDevice(1); cudaMalloc(&a, atoi(getenv("RANK")) * MIB);')
    flags = "--devices 2 --context-cost 100M"
    result = sim.run(flags, "sh", "-c", f"RANK=4 {built}; RANK=7 {built}").result
    rows = [(row["rank"], row["device"], row["allocated_bytes"]) for row in result["peaks"]]
    assert rows == [("4", 1, 4 * MIB), ("7", 1, 7 * MIB)]
    assert sum(result["peaks"][1]["kinds"].values()) == result["peak_bytes"] == 108 * MIB
