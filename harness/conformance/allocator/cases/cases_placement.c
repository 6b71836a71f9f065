/* Where blocks land: at the edges of size classes, on CUDA's weakest alignment, and on one device
 * of several. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/pending_reads.h"
#include "interfaces/control_table.h"

static void expect_aligned_and_whole(block *taken) {
    EXPECT_AS(
        "misaligned", taken->address % subject.ops.base_alignment == 0,
        "%s is not aligned to %zu bytes, when CUDA's blocks have only the 256 that it promises",
        block_text(taken), subject.ops.base_alignment);
}

static void barely_aligned(void) {
    start_cuda();
    if (!model_controls())
        UNSUPPORTED("a real driver aligns better than it promises; use --backend sim");
    model_controls()->set_placement(VL_PLACE_BARELY_ALIGNED);
    fixture.uses_reported_sizes = true;
    create();
    for (uint64_t power = 256; power <= 64 * VL_MIB; power *= 2) {
        for (uint64_t bytes = power - 1; bytes <= power + 1; bytes++)
            expect_aligned_and_whole(allocate_block_on(own_stream((unsigned)(bytes % 3)), bytes));
        while (fixture.live_count > 8) free_block(fixture.live[random_below(fixture.live_count)]);
        if (power >= VL_MIB) free_all_blocks();
    }
    churn(300, 21, expect_aligned_and_whole);
}

/* The fixture holds whatever is granted to the ledger, and to the neighbour that stays live. */
static void allocate_or_be_refused(uint64_t bytes) {
    block *taken = try_allocate_block(bytes);
    CHECK(taken || fixture.last.status == VL_ERR_OOM || subject.bare,
          "%s should be granted or OOM, but gave %s", step_text(&fixture.last),
          status_text(&fixture.last));
    if (!taken) return;
    EXPECT(taken->given.bytes >= bytes, "%s reported a size of only %s", step_text(&fixture.last),
           size_text(taken->given.bytes));
    block *neighbour = bytes <= 64 * VL_MIB ? try_allocate_block(bytes) : NULL;
    free_block(taken);
    if (neighbour) free_block(neighbour);
}

static void edges(void) {
    /* Pinning gigabytes takes seconds, and a subject may wait before each refusal. */
    if (tested_kind == VL_MEMORY_PINNED) leave_ample_room();
    const unsigned step = subject.ops.oom_wait_ms ? 10 : 1;
    fixture.uses_reported_sizes = true;
    create();
    allocate_block(1000);
    for (unsigned bits = 3; bits < 64; bits += bits < 33 ? 1 : step) {
        const uint64_t power = (uint64_t)1 << bits;
        for (uint64_t quarter = 0; quarter < (bits < 28 ? 4 : 1); quarter++) {
            const uint64_t edge = power + power / 4 * quarter;
            for (uint64_t bytes = edge - 1; bytes <= edge + 1; bytes++)
                allocate_or_be_refused(bytes);
        }
        if (bits >= 26 && bits <= 33) release();
    }
}

static void use_one_device(const void *device) {
    simulated_machine()->device_count = 3;
    fixture.device = tested_device = home_device = *(const int *)device;
    mixed_scenario();
    run_out_of_memory();
    destroy();
    for (int other = 0; other < 3; other++)
        EXPECT(other == home_device || !has_context(other),
               "only device %d was current or asked for, yet device %d got a context, which takes "
               "hundreds of MiB there",
               home_device, other);
}

static void untouched(void) {
    if (!is_simulated())
        UNSUPPORTED("it needs 3 devices that nothing has used; --backend sim has them");
    for (int device = 0; device <= declares(VL_CAP_MULTI_DEVICE); device++)
        run_isolated(use_one_device, &device);
}

const test_case placement_cases[] = {
    {"alloc.align.upstream", MUST, DEVICE_ONLY | BARE_ALIGNMENT, barely_aligned,
     "The declared alignment and the full size hold when CUDA's blocks are aligned to just 256 "
     "bytes."},
    {"alloc.huge.edges", MUST, ALSO_ELSEWHERE, edges,
     "On and beside each power of two up to 2^63, and each quarter between the smaller ones, a "
     "request is granted whole or is OOM."},
    {"alloc.device.untouched", SHOULD, DEVICE_ONLY, untouched,
     "A device that is never current or asked for gets no context."},
    {0}};
