/* Giving memory back: on request, when it runs out, and under the subject's own limit. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/interleave.h"
#include "conformance/allocator/pending_reads.h"

#include <inttypes.h>

static uint64_t room;

static void cache_most_of_the_room(void) {
    for (int i = 0; i < 75 && try_allocate_block_on(own_stream(0), room / 128);) i++;
    for (int i = 0; i < 8; i++) try_allocate_block_on(own_stream(0), 1000);
    free_all_blocks();
    synchronize();
}

static void releases_cache(void) {
    own_stream(0);
    create();
    room = leave_ample_room();
    cache_most_of_the_room();
    expect_room_for_large_block(own_stream(0), room, "all of it was idle");
    /* A subject that maps page by page gets far into this before it has to undo it. */
    if (!try_allocate_block_on(own_stream(0), 2 * room))
        expect_room_for_large_block(own_stream(0), room, "a larger request had just been refused");
    free_all_blocks();
    if (declares(VL_CAP_STREAMS)) {
        release();
        cache_most_of_the_room();
        expect_room_for_large_block(stream_at(1), room, "it had been freed on another stream");
    }
    if (declares(VL_CAP_THREADS)) {
        release();
        start_helper(cache_most_of_the_room);
        await_helper();
        expect_room_for_large_block(own_stream(0), room, "another thread had freed it");
        end_helper();
    }
    if (declares(VL_CAP_LIMIT) && !subject.bare && tested_kind == VL_MEMORY_DEVICE) {
        destroy();
        set_card_bytes(CARD_BYTES);
        fixture.limit_bytes = room;
        create();
        cache_most_of_the_room();
        expect_room_for_large_block(own_stream(0), room, "the room was its own limit");
    }
}

static uint64_t live_bytes(void) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < fixture.live_count; i++) bytes += fixture.live[i]->bytes;
    return bytes;
}

static void expect_within_limit(const step *done) {
    if (done->operation != ALLOCATE) return;
    EXPECT_AS("over_limit", live_bytes() <= fixture.limit_bytes,
              "%s took the live bytes to %s, past the limit of %s", step_text(done),
              size_text(live_bytes()), size_text(fixture.limit_bytes));
    CHECK(done->status == VL_OK || done->status == VL_ERR_OOM || faults_fired(),
          "at the limit, %s should be OOM, but gave %s", step_text(done), status_text(done));
}

static size_t fill_to_limit(uint64_t bytes) {
    while (try_allocate_block(bytes)) continue;
    return fixture.live_count;
}

static void allocate_over_half(void) { try_allocate_block(fixture.limit_bytes / 8 * 5); }

static void create_and_take_over_half(void) {
    create();
    allocate_over_half();
}

static void fill_and_refill(const void *unused) {
    const uint64_t unit = 4 * VL_MIB;
    (void)unused;
    create();
    try_allocate_block(fixture.limit_bytes + 1);
    const size_t count = fill_to_limit(unit);
    EXPECT(count * unit >= fixture.limit_bytes / 4, "only %s could be had under a limit of %s",
           size_text(count * unit), size_text(fixture.limit_bytes));
    for (int round = 0; round < 3; round++) {
        free_block(fixture.live[random_below(count)]);
        synchronize();
        EXPECT(try_allocate_block(unit),
               "at the limit, a block was freed, but another of its size was refused (%s)",
               status_text(&fixture.last));
    }
    for (uint64_t bytes = unit / 4; bytes >= 256; bytes /= 4) fill_to_limit(bytes);
    try_allocate_block(1);

    free_all_blocks();
    release();
    fail_all(memory_points(), 0);
    for (int i = 0; i < 3; i++) try_allocate_block(fixture.limit_bytes / 4);
    disarm();
    free_all_blocks();
    synchronize();
    EXPECT(fill_to_limit(unit) >= count,
           "%zu blocks fitted under the limit at first, but only %zu after "
           "all were freed and some requests had failed",
           count, fixture.live_count);
    destroy();
}

static void limit_enforced(void) {
    /* Not a round figure, so that a last chunk would reach past it. */
    fixture.limit_bytes = 65 * VL_MIB + 512 + 2 * vl_min(subject.ops.growth_step, 256 * VL_MIB);
    fixture.after_step = expect_within_limit;
    try_afresh(fill_and_refill, NULL);
    if (!declares(VL_CAP_THREADS) || fixture.elsewhere) return;
    interleave(create_and_take_over_half, allocate_over_half, expect_clean_end);
    fixture.limit_bytes = 6 * VL_MIB;
    if (!subject.ops.oom_wait_ms) stress(80); /* briefly, since refusals are slow */
}

static void use_and_free_some(void) {
    for (int i = 0; i < 24; i++) allocate_block_on(own_stream((unsigned)i % 3), random_size(23));
    free_all_blocks();
}

static bool holds_live_block(const vl_resource *chunk) {
    for (size_t i = 0; i < fixture.live_count; i++) {
        if (fixture.live[i]->address - chunk->key < chunk->bytes) return true;
    }
    return false;
}

/* A subject may treat several mappings as one chunk, so only plain allocations are judged. */
static void expect_no_idle_chunk(void) {
    size_t position = 0;
    for (const vl_resource *next = NULL; (next = next_held(&position));) {
        if (!is_tested_memory(next) || !vl_kind_has_address(next->kind) || holds_live_block(next))
            continue;
        blame_resource(next);
        FAIL_AS("leak",
                "release kept the allocation of %s at %#" PRIx64 ", which holds no live block",
                size_text(next->bytes), next->key);
    }
}

static void idle(void) {
    create();
    for (int round = 0; round < 3; round++) {
        churn(200, 23, NULL);
        synchronize();
        release();
        expect_no_idle_chunk();
    }
    if (!fixture.elsewhere) churn_for_long();
    free_all_blocks();
    synchronize();
    expect_release_of_all("the device was idle");
    use_and_free_some();
    synchronize();
    expect_release_of_all("several streams had used it");
    try_allocate_block(2 * leave_ample_room());
    set_card_bytes(CARD_BYTES);
    free_all_blocks();
    synchronize();
    expect_release_of_all("a request for twice the room had been made");
    if (declares(VL_CAP_ALIGN)) {
        fixture.alignment = vl_min(subject.ops.max_alignment, 64 * VL_KIB);
        use_and_free_some();
        fixture.alignment = 0;
        synchronize();
        expect_release_of_all("its blocks had been asked for with a larger alignment");
    }
    if (!declares(VL_CAP_THREADS)) return;
    on_another_thread(use_and_free_some);
    synchronize();
    expect_release_of_all("a thread that had ended had used it");
}

/* A chunk is not idle for being all but so. */
static void release_beside_a_sliver(bool at_the_end) {
    const uint64_t sliver = subject.ops.base_alignment;
    const uint64_t chunk = holder_of(allocate_block(sliver)->address)->bytes;
    free_all_blocks();
    if (chunk <= sliver || chunk > 64 * VL_MIB) return;
    block *first = allocate_block(at_the_end ? chunk - sliver : sliver);
    block *second = allocate_block(at_the_end ? sliver : chunk - sliver);
    free_block(at_the_end ? first : second);
    synchronize();
    release();
    free_all_blocks();
    synchronize();
    release();
}

static void keeps_live(void) {
    create();
    release_beside_a_sliver(true);
    release_beside_a_sliver(false);
    /* Nor is it idle when a count of its blocks wraps. */
    while (fixture.live_count <= UINT8_MAX + 2) allocate_block(1), release();
    free_all_blocks();
    for (int i = 0; i < 64; i++) fill_ends(allocate_block(i % 8 ? random_size(20) : 5 * VL_MIB));
    for (size_t i = fixture.live_count - 1; i < fixture.live_count; i -= 3)
        free_block(fixture.live[i]);
    keep_one_block_per_chunk();
    release();
    for (int i = 0; i < 16; i++) fill_ends(allocate_block(random_size(22)));
    expect_all_intact();
    free_all_blocks();
    for (uint64_t bytes = 1000; bytes < 64 * VL_MIB; bytes *= 200) {
        for (int recorded = 0; recorded <= 1; recorded++) {
            block *taken = allocate_and_write(own_stream(0), bytes);
            if (!recorded && declares(VL_CAP_STREAMS)) read_later(taken, own_stream(0));
            (recorded ? free_while_in_use : free_written)(taken);
            release();
            allocate_to_provoke_reuse(own_stream(1), bytes);
            drain_and_check_reads();
            free_all_blocks();
        }
    }
}

static uint64_t counted_release(void) {
    synchronize();
    const held_resources before = resources_held();
    release();
    const held_resources after = resources_held();
    const uint64_t said = fixture.last.released_bytes, drop = before.memory[0] - after.memory[0];
    /* A subject over one of CUDA's pools may count what that gave up. */
    const bool pooled = the_outcome->calls[VL_POINT_ALLOC_ASYNC].made;
    CHECK(said == drop || (pooled && said == before.charged - after.charged),
          "release said that it gave back %s, but CUDA got %s", size_text(said), size_text(drop));
    return said;
}

static void count(void) {
    if (subject.bare) UNSUPPORTED("a bare subject's release gives no count");
    create();
    counted_release();
    for (int round = 0; round < 4; round++) {
        churn(150, 23, NULL);
        if (round % 2) use_and_free_some();
        counted_release();
        EXPECT(!counted_release(), "a second release in a row still found memory to give back");
        fill_ends(allocate_block(3 * VL_MIB));
    }
    use_huge_block();
    counted_release();
}

const test_case release_cases[] = {
    {"alloc.oom.releases_cache", MUST, VL_CAP_CACHE | ALSO_ELSEWHERE, releases_cache,
     "Before reporting out-of-memory, the allocator gives back its idle memory and tries again."},
    {"alloc.limit.enforced", MUST, VL_CAP_LIMIT | MAIN_KIND_ONLY | ALSO_ELSEWHERE, limit_enforced,
     "Live bytes never pass the limit, and a free restores room."},
    {"alloc.release.idle", MUST, VL_CAP_RELEASE | ALSO_ELSEWHERE, idle,
     "Release gives back every wholly idle chunk."},
    {"alloc.release.keeps_live", MUST, VL_CAP_RELEASE, keeps_live,
     "Release keeps a chunk with a live or protected block, unless it waits for the work first."},
    {"alloc.release.count", MUST, VL_CAP_RELEASE | COUNTED_RELEASE, count,
     "Release returns the number of bytes given back, and an immediate repeat returns 0."},
    {0}};
