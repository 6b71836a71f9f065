/* The states of device bytes. Nothing here lets an uncomputed byte reach the host. */
#include "base/util.h"
#include "core/tests/testing.h"
#include "interfaces/control_table.h"
#include "interfaces/operators.h"

#include <cuda_runtime_api.h>
#include <string.h>
#include <vramlab/control.h>

#define OK(call) assert_int_equal(call, 0)

static uint64_t allocate(size_t bytes) {
    void *block = NULL;
    OK(cudaMalloc(&block, bytes));
    return (uintptr_t)block;
}

static void *pointer(uint64_t address) { return (void *)(uintptr_t)address; }
static vl_value_state state_of(uint64_t address, size_t bytes) {
    return vl_model_peek(address, bytes, NULL);
}

TEST(states_follow_marks_copies_and_memsets_byte_for_byte) {
    enum { HALF = 256 };
    static const char *const causes[] = {"one cause", "another"};
    unsigned char expected[2 * HALF] = {0};
    const uint64_t block = allocate(sizeof expected);
    for (uint64_t seed = 1, step = 0; step < 4000; step++) {
        const uint64_t bytes = 1 + vl_random(&seed) % 40, choice = vl_random(&seed) % 8;
        const uint64_t to = vl_random(&seed) % (sizeof expected - bytes);
        const uint64_t from = (to + HALF) % (sizeof expected - bytes);
        if (choice <= VL_UNCOMPUTED) {
            vl_model_poke(block + to, bytes, NULL, (vl_value_state)choice, causes[step % 2]);
            memset(expected + to, (int)choice, bytes);
        } else if (choice == 4) {
            OK(cudaMemset(pointer(block + to), 1, bytes));
            memset(expected + to, VL_COMPUTED, bytes);
        } else {
            OK(cudaMemcpy(pointer(block + to), pointer(block + from), bytes, cudaMemcpyDefault));
            memcpy(expected + to, expected + from, bytes);
        }
        uint64_t worst = VL_COMPUTED;
        for (uint64_t i = from; i < from + bytes; i++) worst = vl_max(worst, expected[i]);
        assert_int_equal(state_of(block + from, bytes), worst);
    }
    for (size_t i = 0; i < sizeof expected; i++)
        assert_int_equal(state_of(block + i, 1), expected[i]);
    OK(cudaFree(pointer(block)));
}

static void add(void *const *memory, const void *parameters) {
    *(int *)memory[1] = *(const int *)memory[0] + *(const int *)parameters;
}

static void submit_add(cudaStream_t stream, uint64_t from, uint64_t to, uint64_t operations) {
    const int addend = 5;
    const vl_access accesses[] = {{from, 4, VL_READS, false}, {to, 4, VL_WRITES, false}};
    const vl_library_call call = {"add", accesses, 2, add, &addend, sizeof addend, operations};
    OK(vl_model_submit_call(stream, &call));
}

TEST(a_library_call_computes_unless_it_is_large_or_its_input_is_uncomputed) {
    const uint64_t block = allocate(16);
    int value = 2;
    OK(cudaMemcpy(pointer(block), &value, 4, cudaMemcpyDefault));
    submit_add(NULL, block, block + 4, 1);
    submit_add(NULL, block, block + 8, UINT64_MAX);
    submit_add(NULL, block + 8, block + 12, 1);
    assert_int_equal(vl_model_peek(block + 4, 4, &value), VL_COMPUTED);
    assert_int_equal(value, 7);
    assert_int_equal(state_of(block + 12, 4), VL_UNCOMPUTED);
    assert_string_equal(
        vl_model_worst_run(block, 16).cause,
        "add, which was skipped as past the budget for work on the CPU (raise --compute-budget)");
    OK(cudaFree(pointer(block)));
}

static void count(void *counter) { ++*(int *)counter; }
static void negate(void *counter) { *(int *)counter *= -1; }

TEST(captured_and_held_work_runs_later_and_in_order) {
    const uint64_t block = allocate(4);
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    int steps = 0, value = 0;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_true(vl_model_may_defer() && !vl_model_make_ready(stream));
    submit_add(stream, block, block, 1);
    vl_model_defer(stream, count, negate, &steps);
    OK(cudaStreamEndCapture(stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0) || cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(executable, stream));
    assert_int_equal(steps, 1);

    vl_hold *hold = NULL;
    OK(vl_hold_stream(stream, &hold, NULL));
    OK(cudaGraphLaunch(executable, stream));
    assert_false(vl_model_make_ready(stream));
    assert_int_equal(steps, 1);
    vl_release_hold(hold);
    OK(cudaStreamSynchronize(stream) || cudaGraphExecDestroy(executable));
    assert_int_equal(steps, -2);
    OK(cudaMemcpy(&value, pointer(block), 4, cudaMemcpyDefault));
    assert_int_equal(value, 10);
    OK(cudaStreamDestroy(stream) || cudaFree(pointer(block)));
}

TEST(discarded_and_repeated_bytes_take_no_host_memory) {
    static unsigned char data[VL_MIB];
    const uint64_t block = allocate(sizeof data), before = vl_model_resident_bytes();
    vl_model_poke(block, sizeof data, data, VL_COMPUTED, NULL);
    assert_int_equal(vl_model_resident_bytes(), before);
    for (size_t i = 0; i < sizeof data; i++) data[i] = (unsigned char)i;
    vl_model_poke(block, sizeof data, data, VL_COMPUTED, NULL);
    assert_int_equal(vl_model_resident_bytes(), before + sizeof data);
    vl_model_discard(block, sizeof data, VL_UNCOMPUTED, "a test");
    assert_int_equal(vl_model_resident_bytes(), before);
    OK(cudaFree(pointer(block)));
}

/* Each block is new, though its host memory may have held an earlier one. */
TEST(sparse_storage_holds_what_an_array_would) {
    enum { BYTES = 2 * VL_MIB, HALF = BYTES / 2 };
    static unsigned char expected[BYTES], found[BYTES];
    vl_shim_controls()->model->keep_spare_mappings();
    for (uint64_t seed = 1, life = 0; life < 40; life++) {
        const uint64_t block = allocate(BYTES);
        OK(cudaMemset(pointer(block), 0, BYTES));
        memset(expected, 0, BYTES);
        for (int step = 0; step < 12; step++) {
            /* Ranges start and end on, or just beside, the bounds of any likely tile. */
            const uint64_t to = vl_random(&seed) % 24 * 4096 + vl_random(&seed) % 3;
            const uint64_t bytes = vl_random(&seed) % 16 * 4096 + vl_random(&seed) % 3;
            const uint64_t half = vl_random(&seed) % 2 * HALF, choice = vl_random(&seed) % 4;
            unsigned char *start = expected + half + to;
            if (choice < 2) {
                memset(start, (int)(choice * step), bytes);
                OK(cudaMemset(pointer(block + half + to), (int)(choice * step), bytes));
            } else if (choice == 2) {
                for (uint64_t i = 0; i < bytes; i++) start[i] = (unsigned char)(i % 251 + step);
                OK(cudaMemcpy(pointer(block + half + to), start, bytes, cudaMemcpyDefault));
            } else {
                const uint64_t from = HALF - half + vl_random(&seed) % 24 * 4096;
                memcpy(start, expected + from, bytes);
                OK(cudaMemcpy(pointer(block + half + to), pointer(block + from), bytes,
                              cudaMemcpyDefault));
            }
        }
        OK(cudaMemcpy(found, pointer(block), BYTES, cudaMemcpyDefault));
        assert_int_equal(memcmp(found, expected, BYTES), 0);
        OK(cudaFree(pointer(block)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sparse_storage_holds_what_an_array_would),
        cmocka_unit_test(states_follow_marks_copies_and_memsets_byte_for_byte),
        cmocka_unit_test(a_library_call_computes_unless_it_is_large_or_its_input_is_uncomputed),
        cmocka_unit_test(captured_and_held_work_runs_later_and_in_order),
        cmocka_unit_test(discarded_and_repeated_bytes_take_no_host_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
