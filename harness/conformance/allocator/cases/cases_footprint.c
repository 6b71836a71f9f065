/* How much the subject holds and asks for, beside what it has handed out. */
#include "conformance/allocator/pending_reads.h"

static uint64_t held_bytes(void) {
    const held_resources held = resources_held();
    return vl_max(held.memory[0], tested_kind == VL_MEMORY_DEVICE ? held.charged : 0);
}

static uint64_t largest_granted(uint64_t room) {
    for (uint64_t bytes = room; bytes >= room / 16; bytes -= room / 16) {
        block *taken = try_allocate_block(bytes);
        if (!taken) continue;
        free_block(taken);
        synchronize();
        return bytes;
    }
    return 0;
}

static void cut_up_and_free(uint64_t room, unsigned order) {
    static const char *const orders[] = {"first to last", "last to first", "in no order"};
    const unsigned size_bits = 63 - (unsigned)__builtin_clzll(room / 32);
    set_activity("its memory had been cut into odd sizes, and all were freed %s", orders[order]);
    for (unsigned i = 0; i < 120; i++) {
        const uint64_t bytes = i % 3 ? room / 200 + 4099 * (uint64_t)i : random_size(size_bits);
        if (!try_allocate_block_on(own_stream(i % 7 / 3), bytes)) break;
        if (i % 4 == 3) free_block(fixture.live[random_below(fixture.live_count)]);
    }
    while (fixture.live_count) {
        const size_t index[] = {0, fixture.live_count - 1, random_below(fixture.live_count)};
        free_block(fixture.live[index[order]]);
    }
    synchronize();
}

static void coalesces(void) {
    own_stream(0);
    const uint64_t room = leave_ample_room();
    create();
    const uint64_t largest = largest_granted(room);
    if (!largest)
        UNSUPPORTED("a fresh subject grants little of %s; declare its growth", size_text(room));
    for (unsigned order = 0; order < 3; order++) {
        cut_up_and_free(room, order);
        /* A little less, since it may have tools of its own by now. */
        block *again = try_allocate_block(largest - largest / 8);
        EXPECT(again,
               "with every block freed, %s was refused (%s), though a fresh subject granted %s",
               step_text(&fixture.last), status_text(&fixture.last), size_text(largest));
        free_block(again);
        synchronize();
    }
}

/* No freed block is large enough for the next, as when a sequence is extended a token at a time. */
static void creeping(void) {
    own_stream(0);
    create();
    const uint64_t room = leave_ample_room(), most = room / 8;
    uint64_t peak_live = 0, peak_held = 0;
    for (uint64_t bytes = 1000; bytes <= most; bytes += bytes / 32 + 1) {
        block *taken = try_allocate_block_on(own_stream(0), bytes);
        EXPECT(taken || !declares(VL_CAP_CACHE),
               "under slowly growing sizes, %s was refused (%s) with %s live and %s held",
               step_text(&fixture.last), status_text(&fixture.last),
               size_text(fixture.live_count ? fixture.live[0]->bytes : 0), size_text(held_bytes()));
        if (!taken) break;
        peak_live =
            vl_max(peak_live, bytes + (fixture.live_count > 1 ? fixture.live[0]->bytes : 0));
        peak_held = vl_max(peak_held, held_bytes());
        if (fixture.live_count > 1) free_block(fixture.live[0]);
        synchronize();
    }
    const uint64_t percent =
        100 * vl_subtract(peak_held, subject.ops.growth_step) / vl_max(peak_live, 1);
    EXPECT(
        !subject.held_percent || percent <= subject.held_percent,
        "under slowly growing sizes it held %s for %s of live blocks, which beyond its growth step "
        "is %llu%%, and it declares %u%%",
        size_text(peak_held), size_text(peak_live), (unsigned long long)percent,
        subject.held_percent);
    conclude("pass", "it held at most %.2f times the peak of live bytes",
             (double)peak_held / (double)vl_max(peak_live, 1));
}

static void warm(void) {
    static const uint64_t sizes[] = {700, 5000, 70 * VL_KIB, 5000, 900 * VL_KIB};
    /* CUDA's own pool is a cache too, so its calls count as hits. */
    const vl_point_set misses = memory_points() & ~VL_ONLY(ALLOC_ASYNC);
    own_stream(0);
    create();
    for (unsigned round = 0; round < 60; round++) {
        for (size_t i = 0; i < VL_COUNT(sizes); i++) {
            allocate_block_on(own_stream(round % 2), sizes[i]);
            EXPECT(round < 40 || !calls_made(misses),
                   "in round %u of one pattern, %s still asked CUDA for memory", round + 1,
                   step_text(&fixture.last));
        }
        while (fixture.live_count) free_block(fixture.live[fixture.live_count / 2]);
        synchronize();
    }
}

static void reclaims_pending(void) {
    stream_at(0);
    create();
    const uint64_t room = leave_ample_room();
    for (unsigned other = 0; other <= 1; other++) {
        for (int i = 0; i < 10; i++) allocate_and_write(stream_at(0), room / 16);
        if (!is_simulated() && resources_held().count[VL_KIND_POOLED])
            UNSUPPORTED("a real driver's pool does not see our limit, so it has no cause to wait");
        const stream_hold in_front = hold_stream(stream_at(0));
        while (fixture.live_count) {
            read_behind(in_front, fixture.live[0], stream_at(0));
            free_block(fixture.live[0]);
        }
        expect_room_for_large_block(stream_at(other), room,
                                    "work was pending on it, and could be waited for");
        drain_and_check_reads();
        release();
    }
}

const test_case footprint_cases[] = {
    {"alloc.growth.coalesces", MUST, COALESCING | ALSO_ELSEWHERE, coalesces,
     "Once every block is freed, nearly the largest size that a fresh subject grants fits again."},
    {"alloc.growth.creeping", MUST, ALWAYS, creeping,
     "Under slowly growing sizes a cache does not run out, and what is held stays within any "
     "declared "
     "bound."},
    {"alloc.growth.warm", SHOULD, VL_CAP_CACHE, warm,
     "A repeated pattern of small blocks stops asking CUDA for memory."},
    {"alloc.oom.awaits_pending", SHOULD, VL_CAP_CACHE | VL_CAP_STREAMS | ALSO_ELSEWHERE,
     reclaims_pending,
     "Before reporting out-of-memory, the allocator waits for freed memory that work is still "
     "using."},
    {0}};
