"""PyTorch takes the lower of two equal blocks, so its peak follows the order of addresses."""

ALLOCATIONS = """
    char *first, *second, *tail, *again;
    cudaMalloc((void **)&first, 2048 * MIB);
    cudaMalloc((void **)&second, 1030 * MIB);
    cudaMalloc((void **)&tail, 26 * MIB);
    printf("%d %d\\n", second < first, tail == second + 1030 * MIB);
    cudaFree(second), cudaFree(tail);
    cudaMalloc((void **)&again, 1040 * MIB);
    printf("%d\\n", again == second);
    cudaFree(first), cudaFree(again);
"""


def test_new_memory_lies_below_the_last_and_fills_from_its_low_end(sim, program):
    assert sim.run("", program(ALLOCATIONS)).lines == ["1 1", "1"]
