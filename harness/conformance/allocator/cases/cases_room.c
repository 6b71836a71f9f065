/* With little room: under the subject's own limit, on a small card, and beside its idle memory. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/interleave.h"
#include "conformance/allocator/slabs.h"

/* What it takes from CUDA beyond one such block, where that is padding and not a slab. */
static uint64_t padding_for(uint64_t bytes) {
    fixture.limit_bytes = 0;
    create();
    const block *taken = try_allocate_block(bytes);
    const uint64_t padding = taken ? vl_subtract(holder_of(taken->address)->bytes, bytes) : 0;
    destroy();
    return padding < VL_MIB ? padding : 0;
}

static void expect_whole_limit(uint64_t bytes, const char *state) {
    block *whole = try_sound_block(bytes);
    const held_resources held = resources_held(), tools = handles_of(held);
    if (whole) {
        free_block(whole);
        synchronize();
        return;
    }
    blame_excess(&held, &tools);
    FAIL_AS(
        "idle_memory",
        "%s, with no block live and a limit of %s, %s was refused (%s) while the subject held %s",
        state, size_text(fixture.limit_bytes), step_text(&fixture.last), status_text(&fixture.last),
        size_text(held.memory[0]));
}

static void grant_limit(const void *limit) {
    const uint64_t bytes = *(const uint64_t *)limit - padding_for(*(const uint64_t *)limit);
    fixture.limit_bytes = *(const uint64_t *)limit;
    begin_counting_resources();
    /* Only a cache promises to give back the slabs that it has cut up. */
    for (int used = 0; used <= (declares(VL_CAP_CACHE) && !excludes(COALESCING)); used++) {
        create();
        for (uint64_t size = 1000; used && size < bytes / 2; size *= 6) try_sound_block(size);
        free_all_blocks();
        synchronize();
        expect_whole_limit(bytes, used ? "after some use" : "when it was new");
        expect_whole_limit(bytes, "when it had just granted as much");
        destroy();
    }
}

/* A last slab that is cut to fit is as odd as the limit. */
static void fill_odd_limit(const void *unused) {
    (void)unused;
    fixture.limit_bytes = 37 * VL_MIB + 1001;
    set_activity("under a limit of %s", size_text(fixture.limit_bytes));
    if (!try_create()) return;
    for (uint64_t bytes = 5 * VL_MIB + 1; bytes > 8; bytes /= 4) {
        for (int i = 0; i < 16 && try_sound_block(bytes);) i++;
    }
    expect_all_intact();
    destroy();
}

/* The subject need not grow that far, but a limit that is cut to 32 bits is soon reached. */
static void pass_low_bits_of_limit(const void *unused) {
    const uint64_t low_bits = 64 * VL_MIB;
    (void)unused;
    fixture.limit_bytes = 4 * VL_GIB + low_bits;
    set_activity("under a limit of %s", size_text(fixture.limit_bytes));
    if (!try_create()) return;
    allocate_block(2 * low_bits);
    destroy();
}

static void whole_limit(void) {
    /* Powers of two, which any rounding of sizes leaves as they are. */
    uint64_t limit = 64 * VL_MIB;
    while (limit < vl_min(subject.ops.growth_step, 256 * VL_MIB)) limit *= 2;
    for (int i = 0; i < 2; i++, limit *= 2) try_afresh(grant_limit, &limit);
    if (!subject.ops.oom_wait_ms) try_afresh(fill_odd_limit, NULL);
    if (tested_kind == VL_MEMORY_DEVICE) try_afresh(pass_low_bits_of_limit, NULL);
}

/* A subject that backs off takes slabs of sizes that it never has otherwise. */
static void use_small_card(const void *room) {
    start_cuda();
    begin_counting_resources();
    set_activity("the card had %s free", size_text(*(const uint64_t *)room));
    leave_room(*(const uint64_t *)room);
    for (uint64_t bytes = *(const uint64_t *)room + 1;
         (fixture.created || try_create()) && bytes > 64;
         bytes = bytes / (subject.ops.oom_wait_ms > 10 ? 64 : 3)) {
        for (int i = 0; i < 4 && try_sound_block(bytes); i++) continue;
        EXPECT(fixture.last.status == VL_OK || fixture.last.status == VL_ERR_OOM || subject.bare,
               "%s should be granted or OOM, but gave %s", step_text(&fixture.last),
               status_text(&fixture.last));
        if (fixture.live_count > 6) free_every_other();
    }
    set_card_bytes(CARD_BYTES);
    expect_all_intact();
    destroy();
}

static void small_card(void) {
    static const uint64_t rooms[] = {2 * VL_MIB, 6 * VL_MIB, 22 * VL_MIB, 58 * VL_MIB};
    fixture.uses_reported_sizes = true;
    fixture.after_step = expect_no_rejected_free;
    for (size_t i = 0; i < VL_COUNT(rooms); i++) run_trial(use_small_card, &rooms[i], false);
}

typedef struct two_sizes {
    uint64_t idle, asked;
} two_sizes;

static void ask_beside_idle(const void *argument) {
    const two_sizes *sizes = argument;
    const uint64_t cached = vl_max(48 * VL_MIB, 2 * vl_min(subject.ops.growth_step, 64 * VL_MIB));
    set_card_bytes(CARD_BYTES);
    create();
    while (fixture.live_count * sizes->idle < cached) allocate_block(sizes->idle);
    free_all_blocks();
    leave_room(0);
    const uint64_t held = resources_held().memory[0];
    if (held >= cached && !try_sound_block(sizes->asked)) {
        const step refused = fixture.last;
        /* It is to blame only if a new instance can do it in that room. */
        destroy();
        EXPECT_AS("idle_memory", !try_create() || !try_allocate_block(sizes->asked),
                  "on a full card, %s was refused (%s) while the subject held %s that it had been "
                  "given back as blocks of %s",
                  step_text(&refused), status_text(&refused), size_text(held),
                  size_text(sizes->idle));
    }
    destroy();
}

static void other_class(void) {
    static const two_sizes pairs[] = {{24 * VL_MIB, 1000},  {24 * VL_MIB, 3 * VL_MIB},
                                      {3 * VL_MIB, 1000},   {3 * VL_MIB, 24 * VL_MIB},
                                      {256 * VL_KIB, 1000}, {256 * VL_KIB, 3 * VL_MIB}};
    for (size_t i = 0; i < VL_COUNT(pairs); i++) run_trial(ask_beside_idle, &pairs[i], false);
}

const test_case room_cases[] = {
    {"alloc.limit.whole", MUST, VL_CAP_LIMIT | MAIN_KIND_ONLY, whole_limit,
     "With no block live, the allocator grants its whole limit as one block."},
    {"alloc.oom.small_card", MUST, ALWAYS, small_card,
     "On a card with little room, each request is granted whole or is OOM."},
    {"alloc.oom.other_class", MUST, VL_CAP_CACHE, other_class,
     "On a full card, idle memory of one class of sizes is made to serve a request of another."},
    {0}};
