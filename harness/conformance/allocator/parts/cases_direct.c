/* The direct allocators, and the facade's limit on them. */
#include "parts.h"

#include <cuda.h>
#include <vramlab/direct.h>

static void expect_figures(const vl_error *error, int device, uint64_t request, uint64_t used,
                           uint64_t left) {
    expect_mention(error, text_of("device %d", device));
    expect_mention(error, text_of("%zu bytes requested", (size_t)request));
    expect_mention(error, text_of(" %zu used", (size_t)used));
    expect_mention(error, text_of(" %zu free", (size_t)left));
}

static void on_device(void) {
    if (is_simulated()) need_devices(2);
    start_part(LIBRARY(vl_direct_ops)(), NULL);
    trace_cuda_calls(VL_ALLOC_POINTS | GIVE_BACK_POINTS);
    for (int device = 0; device <= is_simulated(); device++) {
        fixture.device = device;
        free_block(allocate_block(1000));
        expect_cuda_calls("alloc.device free.device", "a request and its free");
    }
    fixture.device = 0;
    allocate_block(4 * VL_MIB);
    leave_room(10 * VL_MIB);
    expect_status(try_impossible(12 * VL_MIB), VL_ERR_OOM, "a request for more than is free");
    expect_figures(&fixture.last.error, 0, 12 * VL_MIB, 4 * VL_MIB, 10 * VL_MIB);
    start_facade(OPTIONS("use_system_allocator=true", "gpu_memory_limit_mb=100"));
    expect_status(try_allocate(DEVICE_0, 12 * VL_MIB, NULL, NULL), VL_ERR_OOM,
                  "a request for more than is free");
    expect_mention(&part_error, "gpu_memory_limit_mb is 100");
}

static void expect_refused_early(const char *of_what) {
    expect_status(try_allocate(DEVICE_0, 1, NULL, NULL), VL_ERR_OOM, of_what);
    EXPECT(!calls_made(VL_ALLOC_POINTS), "%s reached CUDA", of_what);
    expect_mention(&part_error, "gpu_memory_limit_mb is 8");
}

static void limit(void) {
    static const char *const modes[] = {"use_system_allocator=true", "use_system_allocator=false",
                                        "use_virtual_memory_auto_growth=true"};
    for (size_t i = 0; i < VL_COUNT(modes); i++) {
        start_facade(OPTIONS(modes[i], "gpu_memory_limit_mb=8", "gpu_allocator_retry_time=0"));
        set_activity("%s", modes[i]);
        vl_allocation *first = allocate_at(DEVICE_0, 6 * VL_MIB, NULL),
                      *second = allocate_at(DEVICE_0, 2 * VL_MIB, NULL);
        expect_refused_early("one byte past the limit");
        free_allocation(first);
        free_allocation(allocate_at(DEVICE_0, 6 * VL_MIB, NULL));
        free_allocation(second);
    }
    start_facade(
        OPTIONS("chunk_size=6291456", "gpu_memory_limit_mb=8", "gpu_allocator_retry_time=0"));
    set_activity("with 1 byte live in a chunk of 6 MiB");
    allocate_at(DEVICE_0, 1, NULL);
    expect_status(try_allocate(DEVICE_0, 6 * VL_MIB, NULL, NULL), VL_ERR_OOM, "a second chunk");
    expect_figures(&part_error, 0, 6 * VL_MIB, 6 * VL_MIB, 2 * VL_MIB);
}

static void on_host(void) {
    start_part(LIBRARY(vl_direct_ops)(), NULL);
    tested_kind = VL_MEMORY_PINNED;
    allocate_block(1000);
    EXPECT(calls.made[VL_POINT_HOST_ALLOC] == 1 &&
               calls.last[VL_POINT_HOST_ALLOC].detail & CU_MEMHOSTALLOC_PORTABLE,
           "a pinned block should be one cudaHostAlloc with the portable flag");
    free_all_blocks();
    tested_kind = VL_MEMORY_HOST;
    fixture.unchecked = true;
    for (uint64_t bytes = 1; bytes < VL_MIB; bytes *= 9) {
        const block *taken = allocate_block(bytes);
        EXPECT(taken->address % 4096 == 0, "%s is not aligned to 4096 bytes", block_text(taken));
        EXPECT(!calls_made(VL_ALL_POINTS), "a host block called CUDA");
        ((char *)taken->given.pointer)[bytes - 1] = 1;
    }
    free_all_blocks();
}

const test_case direct_cases[] = {
    {"direct.device", MUST, ALWAYS, on_device,
     "A request is one cudaMalloc, and OOM gives the device, the request, what is used and free, "
     "and any limit."},
    {"direct.limit", MUST, ALWAYS, limit,
     "A request that would pass gpu_memory_limit_mb is OOM with no allocation call; cached chunks "
     "count."},
    {"direct.host", MUST, ALWAYS, on_host,
     "Host blocks are aligned to 4096 bytes, and pinned ones are portable."},
    {0}};
