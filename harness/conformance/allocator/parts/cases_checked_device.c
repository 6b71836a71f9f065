/* The checked allocator's requests for device memory. */
#include "checked_subject.h"

#include <cuda.h>
#include <vramlab/checked.h>

static void refuses_early(void) {
    leave_room(ROOM);
    expect_granted(ROOM - MARGIN, "with 256 MiB free");
    expect_refused_early(ROOM - MARGIN + 1, "with 256 MiB free");
    uint64_t other = occupy(64 * VL_MIB);
    expect_granted(192 * VL_MIB - MARGIN, "with free memory down to 192 MiB");
    expect_refused_early(192 * VL_MIB - MARGIN + 1, "with free memory down to 192 MiB");
    vacate(other);
    expect_granted(ROOM - MARGIN, "with free memory back at 256 MiB");
}

static void expect_failure(vl_point_set failing, int error, vl_status expected) {
    fail_all(failing, error);
    vl_status status = ask_device(1000, 1);
    disarm();
    EXPECT(faults_fired(), "a request made no %s call",
           vl_point_name((unsigned)__builtin_ctzll(failing)));
    EXPECT(status == expected, "the request should be %s, but gave %s", vl_status_name(expected),
           vl_status_name(status));
    EXPECT(checked_error.native == error, "the native error should be %d, but is %d", error,
           checked_error.native);
}

static void passthrough(void) {
    create();
    block *taken = allocate_block(1000);
    const vl_event *allocation = &calls.last[VL_POINT_ALLOC_DEVICE];
    EXPECT(calls_made(VL_ALLOC_POINTS) == 1 && allocation->bytes == 1000 &&
               allocation->handle == taken->address,
           "a request for 1000 bytes should be one cudaMalloc of 1000 bytes, but made %llu, the "
           "last of %s",
           (unsigned long long)calls_made(VL_ALLOC_POINTS), size_text(allocation->bytes));
    free_block(taken);
    EXPECT(calls_made(GIVE_BACK_POINTS) == 1 && calls.made[VL_POINT_FREE_DEVICE] == 1,
           "a free should be one cudaFree");

    expect_failure(VL_ONLY(ALLOC_DEVICE), CUDA_ERROR_OUT_OF_MEMORY, VL_ERR_OOM);
    expect_failure(VL_ONLY(ALLOC_DEVICE), CUDA_ERROR_UNKNOWN, VL_ERR_BACKEND);
    expect_failure(VL_ONLY(MEMINFO), CUDA_ERROR_UNKNOWN, VL_ERR_BACKEND);
    EXPECT(!calls_made(VL_ALLOC_POINTS), "cudaMalloc was called after the query had failed");
}

static void overflow(void) {
    static const size_t products[][2] = {
        {SIZE_MAX / 2 + 2, 2}, {(size_t)1 << 32, (size_t)1 << 32}, {SIZE_MAX, SIZE_MAX}};
    start_cuda();
    expect_refused_early(SIZE_MAX - 1, "where adding the margin overflows");
    expect_refused_early(SIZE_MAX - MARGIN + 1, "where adding the margin overflows");
    for (size_t i = 0; i < VL_COUNT(products); i++) {
        vl_status status = ask_device(products[i][0], products[i][1]);
        EXPECT(
            status == VL_ERR_OOM && !calls_made(VL_ALLOC_POINTS),
            "%zu elements of %zu bytes overflow, so they should be OOM with no cudaMalloc; got %s",
            products[i][0], products[i][1], vl_status_name(status));
    }
    EXPECT(ask_host(SIZE_MAX - 1, 64) == VL_ERR_OOM,
           "a host request whose padding overflows should be OOM");
    leave_room(0);
    expect_granted(0, "on a full device");
}

static void stateless(void) {

    const held_resources nothing = {0};
    vl_block array = {.bytes = 100 * sizeof(double)};
    vl_error error;
    create();
    void *first = fixture.self;
    allocate_block(1000);
    create();
    set_activity("freeing through another instance than the one that allocated");
    free_all_blocks();
    EXPECT(LIBRARY(vl_checked_allocate)(100, sizeof(double), &array.pointer, &error) == VL_OK,
           "an array was refused");
    EXPECT(subject.ops.deallocate(first, &(vl_request){.bytes = array.bytes}, &array, &error) ==
               VL_OK,
           "an instance would not free an array of doubles");
    held_resources held = resources_held();
    const char *state = excess_text(&held, &nothing);
    EXPECT(!state, "two instances with no live blocks hold %s", state);
}

const test_case checked_device_cases[] = {
    {"checked.gate", MUST, ALWAYS, refuses_early,
     "Each request reads free memory afresh, and is OOM with no cudaMalloc unless 16 MiB would be "
     "left."},
    {"checked.passthrough", MUST, ALWAYS, passthrough,
     "A request that passes is one cudaMalloc of its own size, a free is one cudaFree, and a "
     "failed query is BACKEND."},
    {"checked.overflow", MUST, ALWAYS, overflow,
     "A size that overflows is OOM, and zero bytes skips the check."},
    {"checked.stateless", MUST, ALWAYS, stateless,
     "Instances hold no state, so any one frees another's blocks."},
    {0}};
