/* Auto-growth best fit, over a source of known addresses. */
#include "parts.h"

#include <vramlab/auto_growth.h>

static void start(const char *const *options) {
    use_counting_source();
    start_part(LIBRARY(vl_auto_growth_ops)(), options);
}

static void rounds(void) {
    start(NULL);
    expect_bytes(allocate_block(1)->given.bytes, 256, "the size reported for 1 byte");
    expect_bytes(allocate_block(257)->given.bytes, 512, "the size reported for 257 bytes");
    expect_source_calls("+256 +512", "with no chunk size, requests for 1 and 257 bytes");
    start(OPTIONS("chunk_size=1000"));
    allocate_block(1);
    expect_source_calls("+1024", "a chunk size of 1000");
}

static void best_fit(void) {
    for (int order = 0; order < 3; order++) {
        start(OPTIONS("chunk_size=3072"));
        block *holes[3];
        for (int i = 0; i < 3; i++) { /* from the high end down */
            holes[i] = allocate_block(i == 2 ? 1024 : 512);
            allocate_block(i == 2 ? 512 : 256);
        }
        const uint64_t lower_512 = vl_min(holes[0]->address, holes[1]->address);
        for (int i = 0; i < 3; i++) free_block(holes[(i + order) % 3]);
        expect_bytes(allocate_block(300)->address - SOURCE_BASE, lower_512 - SOURCE_BASE,
                     "among holes of 1024, 512 and 512, the offset of 300 bytes");
    }
}

static void split_high(void) {
    start(OPTIONS("chunk_size=4096"));
    expect_bytes(allocate_block(256)->address - SOURCE_BASE, 3840,
                 "the offset of 256 bytes in a new chunk");
    expect_bytes(allocate_block(3840)->address - SOURCE_BASE, 0, "the offset of the remainder");
}

static void grow(void) {
    start(OPTIONS("chunk_size=4096"));
    allocate_block(100);
    expect_source_calls("+4096", "a small miss");
    allocate_block(3000);
    expect_source_calls("", "a hit");
    allocate_block(5000);
    expect_source_calls("+5120", "a miss above the chunk size");
}

static void merge(void) {
    for (int order = 0; order < 6; order++) {
        start(OPTIONS("chunk_size=3072"));
        block *three[] = {allocate_block(1024), allocate_block(1024), allocate_block(1024)};
        for (int i = 0; i < 3; i++) free_block(three[(order + (order < 3 ? i : 3 - i)) % 3]);
        allocate_block(3072);
        expect_source_calls("+3072", "freeing three neighbours and asking for them as one");
    }
    allocate_block(3072);
    free_all_blocks();
    allocate_block(6144);
    expect_source_calls("+3072 +6144", "asking for two idle chunks that touch as one");
}

static void expect_idle_policy(const char *option, const char *expected) {
    start(OPTIONS("chunk_size=1024", option));
    block *first = allocate_block(512), *second = allocate_block(512);
    free_block(first);
    free_block(second);
    free_block(allocate_block(256));
    allocate_block(2048);
    expect_source_calls(expected, option);
}

static void idle(void) {
    expect_idle_policy("free_idle_chunk=false", "+1024 +2048");
    expect_idle_policy("free_idle_chunk=true", "+1024 -1024 +1024 -1024 +2048");
    expect_idle_policy("free_when_no_cache_hit=true", "+1024 -1024 +2048");
}

static void expect_when_full(const char *const *options, uint64_t capacity, const char *expected) {
    start(options);
    source.capacity = 1024;
    free_block(allocate_block(1024));
    source.capacity = capacity;
    const bool granted = try_allocate_block(2048);
    expect_source_calls(expected, "a request that the source has no room for");
    EXPECT(granted == (capacity >= 2048) && (granted || fixture.last.status == VL_ERR_OOM),
           "with room for %s, a request for 2048 bytes gave %s", size_text(capacity),
           status_text(&fixture.last));
}

static void oom(void) {
    expect_when_full(NULL, 2048, "+1024 !2048 -1024 +2048");
    expect_when_full(NULL, 1024, "+1024 !2048 -1024 !2048");
    expect_when_full(OPTIONS("free_when_no_cache_hit=true"), 1024, "+1024 -1024 !2048");
    expect_when_full(OPTIONS("chunk_size=4096"), 2048, "!4096 !4096 +1024 !4096 -1024 !4096 +2048");
}

const test_case growth_cases[] = {
    {"growth.round", MUST, ALWAYS, rounds, "Requests and the chunk size round up to 256 bytes."},
    {"growth.best_fit", MUST, ALWAYS, best_fit,
     "The smallest free block that fits is taken, the lowest on a tie."},
    {"growth.split_high", MUST, ALWAYS, split_high,
     "A request is cut from the high end, and the rest stays free."},
    {"growth.grow", MUST, ALWAYS, grow,
     "A miss takes one chunk, of the request or the chunk size if that is more; a hit takes none."},
    {"growth.merge", MUST, ALWAYS, merge,
     "A freed block merges with free neighbours on both sides, within its chunk only."},
    {"growth.idle", MUST, ALWAYS, idle,
     "Idle chunks stay, unless an option gives them back at each free or before each growth."},
    {"growth.oom", MUST, ALWAYS, oom,
     "When the source is full, idle chunks go back and it is asked again, last for the request "
     "alone."},
    {0}};
