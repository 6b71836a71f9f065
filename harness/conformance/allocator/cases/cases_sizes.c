/* Alignment, overlap, and sizes at both extremes. */
#include "conformance/allocator/fixture.h"
#include "conformance/framework/threads.h"

static void expect_aligned(block *taken) {
    EXPECT_AS(
        "misaligned", taken->address % subject.ops.base_alignment == 0,
        "%s is not aligned to %zu bytes; if the subject promises less, use --declare alignment=N",
        block_text(taken), subject.ops.base_alignment);
}

static void aligned(void) {
    create();
    for (uint64_t bytes = 1; bytes < 5000; bytes = bytes * 2 + 1)
        expect_aligned(allocate_block(bytes));
    churn(1000, 21, expect_aligned);
}

static void disjoint(void) {
    fixture.uses_reported_sizes = true;
    create();
    churn(3000, 16, NULL);
    churn(1000, 23, NULL);
}

static void expect_distinct(const block *empty) {
    for (size_t i = 0; i < fixture.live_count; i++) {
        const block *other = fixture.live[i];
        EXPECT(other == empty || empty->address - other->address >= vl_max(other->bytes, 1),
               "a request for zero bytes gave a pointer into %s", block_text(other));
    }
}

static void expect_zero_succeeds(const char *state) {
    block *empty[2];
    set_activity("%s", state);
    for (size_t i = 0; i < VL_COUNT(empty); i++) {
        empty[i] = try_allocate_block(0);
        EXPECT(empty[i], "a request for zero bytes failed (%s)", status_text(&fixture.last));
        vl_zero_result result = empty[i]->address ? VL_ZERO_DISTINCT : VL_ZERO_NULL;
        EXPECT(result == subject.ops.zero_result || subject.ops.zero_result == VL_ZERO_EITHER,
               "a request for zero bytes gave %s, against the subject's declaration",
               empty[i]->address ? "a pointer" : "null");
        if (empty[i]->address) expect_distinct(empty[i]);
    }
    block *real = try_allocate_block(100);
    if (real) fill(real);
    for (size_t i = 0; i < VL_COUNT(empty); i++) {
        if (empty[i]->address) expect_distinct(empty[i]);
        free_block(empty[i]);
    }
    try_allocate_block(100); /* overlaps `real` if freeing an empty block freed that */
    expect_all_intact();
}

static void zero_succeeds(void) {
    create();
    expect_zero_succeeds("with nothing else allocated");
    fill(allocate_block(1000));
    expect_zero_succeeds("beside live blocks");
    if (excludes(ZERO_WHEN_FULL))
        UNSUPPORTED("every allocator needs this, and it excludes zero_when_full");
    leave_room(0);
    for (uint64_t bytes = CARD_BYTES; bytes; bytes /= 2) {
        for (int i = 0; i < 200 && try_allocate_block(bytes);) i++;
    }
    expect_zero_succeeds("on a full device");
}

static void zero_no_leak(void) {
    create();
    allocate_block(1); /* keeps a page, which makes small requests quick on a GPU */
    free_block(allocate_block(0));
    synchronize();
    held_resources after_one = resources_held();
    for (int pairs = 2; pairs <= 100000; pairs++) {
        free_block(allocate_block(0));
        if (pairs % 2000) continue;
        synchronize();
        held_resources now = resources_held_within(&after_one);
        CHECK_NO_EXCESS(
            &now, &after_one,
            "after %d pairs of zero-byte allocate and free, the subject holds %s more than "
            "after one",
            pairs, excess);
        if (excess_text(&now, &after_one)) return;
    }
}

static void expect_out_of_memory(uint64_t bytes) {
    vl_status status = try_impossible(bytes);
    EXPECT_AS("unbacked", status != VL_OK, "%s succeeded on a device of %s, giving %p",
              step_text(&fixture.last), size_text(total_bytes()), fixture.last.block.pointer);
    CHECK(status == VL_ERR_OOM || subject.bare, "%s should be OOM, but gave %s",
          step_text(&fixture.last), status_text(&fixture.last));
}

static void huge_fails(void) {
    create();
    expect_out_of_memory(2 * total_bytes());
    expect_out_of_memory((uint64_t)1 << 63);
    expect_out_of_memory(SIZE_MAX);
}

/* A cache that compares only the low bits of sizes takes a huge request for a block that it has. */
static void ask_for_a_cached_size_and_more(void) {
    leave_ample_room(); /* so that a sound subject takes no gigabytes */
    for (uint64_t bytes = 512; bytes <= 32 * VL_MIB; bytes *= subject.ops.oom_wait_ms ? 256 : 4) {
        set_activity("just after a block of %s was freed", size_text(bytes));
        for (int is_impossible = 0; is_impossible <= 1; is_impossible++) {
            try_allocate_block(bytes);
            free_all_blocks();
            synchronize();
            if (is_impossible)
                expect_out_of_memory(((uint64_t)1 << 62) + bytes);
            else
                try_allocate_block(4 * VL_GIB + bytes);
            free_all_blocks();
        }
    }
}

static void no_wrap(void) {
    static const uint64_t margins[] = {0, 1, 255, 256, 511, 4095, 2 * VL_MIB - 1, 16 * VL_MIB - 1};
    create();
    for (int warm = 0; warm <= 1; warm++) {
        set_activity(warm ? "with freed blocks in any cache" : "with nothing allocated before");
        for (size_t i = 0; i < VL_COUNT(margins); i++) expect_out_of_memory(SIZE_MAX - margins[i]);
        for (uint64_t bytes = 1; bytes <= 16 * VL_MIB; bytes *= 4) allocate_block(bytes);
        free_all_blocks();
    }
    ask_for_a_cached_size_and_more();
}

static void over_4gib(void) {
    const uint64_t bytes = 4 * VL_GIB + 256;
    set_card_bytes(4 * CARD_BYTES); /* room for a subject that rounds up to a power of two */
    start_cuda();
    if (free_bytes() < bytes + VL_GIB) UNSUPPORTED("it needs a device with 5 GiB free");
    create();
    fill(allocate_block(256));
    block *large = try_allocate_block(bytes);
    if (!large && fixture.last.status == VL_ERR_OOM && !calls_made(memory_points()))
        UNSUPPORTED("the subject does not grow to 4 GiB (%s)", status_text(&fixture.last));
    if (!large && calls.card_was_full)
        UNSUPPORTED("the device is too small for what the subject asked of it");
    EXPECT(large, "%s failed (%s)", step_text(&fixture.last), status_text(&fixture.last));
    EXPECT(large->given.bytes >= bytes, "%s reported a size of only %s", step_text(&fixture.last),
           size_text(large->given.bytes));
    fill_ends(large);
    for (uint64_t later = 256; later <= 16 * VL_MIB; later *= 16) fill_ends(allocate_block(later));
    expect_all_intact();
    free_block(large);
    fill_ends(allocate_block(bytes));
    expect_all_intact();
}

const test_case size_cases[] = {
    {"alloc.align.base", MUST, ALSO_ELSEWHERE, aligned,
     "Every block meets the declared alignment, also when it is split off or reused."},
    {"alloc.overlap.none", MUST, ALWAYS, disjoint,
     "Live blocks are disjoint over their reported sizes, in physical memory too."},
    {"alloc.zero.succeeds", MUST, ALSO_ELSEWHERE, zero_succeeds,
     "Zero bytes succeeds, even on a full device, giving null or a distinct pointer as declared."},
    {"alloc.zero.no_leak", MUST, ALWAYS, zero_no_leak, "Zero-byte requests accumulate nothing."},
    {"alloc.huge.fails", MUST, ALWAYS, huge_fails, "A request larger than the device is OOM."},
    {"alloc.huge.no_wrap", MUST, ALSO_ELSEWHERE, no_wrap,
     "Rounding, padding and narrowing never turn a huge size into a small one."},
    {"alloc.huge.over_4gib", MUST, ALWAYS, over_4gib, "Sizes and offsets have 64 bits."},
    {0}};
