/* The sizes and counts at which the subject changes its ways, found by probing; and whether it
 * settles down between them. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/interleave.h"
#include "conformance/allocator/pending_reads.h"
#include "conformance/allocator/slabs.h"
#include "conformance/framework/trail.h"

enum {
    MOST_THRESHOLDS = 64,
    MOST_PROBES = 300,
    MOST_PER_OCTAVE = 2,
    MOST_IN_SLAB = 600,
    MANY_BLOCKS = 300,
    WARM_UP_ROUNDS = 8,
    JUDGED_ROUNDS = 3,
    EMPTYINGS = 40
};

/* What the subject does for a size. Two sizes that differ in this have a threshold between them. */
typedef struct path {
    uint64_t calls; /* a bit for each step that took memory from CUDA, gave some back, or failed */
    uint64_t slab_bytes;
} path;

static uint64_t thresholds[MOST_THRESHOLDS]; /* each is the last size of its class */
static size_t threshold_count, probe_count;

static uint64_t largest_size(void) {
    return tested_kind == VL_MEMORY_PINNED ? 16 * VL_MIB : VL_GIB;
}

/* CUDA's own pool is a cache too, so its calls count as hits. */
static vl_point_set misses(void) { return memory_points() & ~VL_ONLY(ALLOC_ASYNC); }

static void add_threshold(uint64_t bytes) {
    for (size_t i = 0; i < threshold_count; i++) {
        if (thresholds[i] == bytes) return;
    }
    if (bytes > 1 && bytes <= largest_size() && threshold_count < MOST_THRESHOLDS)
        thresholds[threshold_count++] = bytes;
}

static void note_step(path *taken) {
    taken->calls = taken->calls << 3 | (calls_made(misses()) > 0) << 2 |
                   (calls_made(GIVE_BACK_POINTS & ~VL_ONLY(FREE_ASYNC)) > 0) << 1 |
                   (fixture.last.status != VL_OK);
}

static path probe(uint64_t bytes, uint64_t *stride) {
    path taken = {0};
    block *pair[2];
    probe_count++;
    set_activity("probing with blocks of %s", size_text(bytes));
    create();
    for (int i = 0; i < 2; i++) pair[i] = try_allocate_block(bytes), note_step(&taken);
    const slab_shape shape = shape_of(pair[0], pair[1]);
    taken.slab_bytes = shape.bytes;
    if (stride) *stride = shape.stride;
    if (pair[1]) free_block(pair[1]), note_step(&taken);
    try_allocate_block(bytes), note_step(&taken);
    destroy();
    return taken;
}

static bool is_same(path a, path b) { return a.calls == b.calls && a.slab_bytes == b.slab_bytes; }

/* The last size from `low` on that takes its path, given that `high` takes another. */
static uint64_t bisect(uint64_t low, uint64_t high, path of_low) {
    /* Most thresholds are round, and lie at an end. */
    for (unsigned step = 0; high - low > 1; step++) {
        const uint64_t middle = step == 0 ? low + 1 : step == 1 ? high - 1 : low + (high - low) / 2;
        *(is_same(probe(middle, NULL), of_low) ? &low : &high) = middle;
    }
    return low;
}

static void find_changes_of_path(void) {
    path of_octave = probe(1, NULL);
    for (uint64_t octave = 1; octave < largest_size(); octave *= 2) {
        const path of_next = probe(2 * octave, NULL);
        uint64_t low = octave;
        for (int found = 0;
             found < MOST_PER_OCTAVE && probe_count < MOST_PROBES && !is_same(of_octave, of_next);
             found++) {
            add_threshold(low = bisect(low, 2 * octave, of_octave));
            of_octave = probe(++low, NULL);
        }
        add_threshold(of_next.slab_bytes);
        add_threshold(of_next.slab_bytes / 2);
        of_octave = of_next;
    }
}

/* The distance between two neighbours is the size of their bin. */
static void find_bins(void) {
    for (uint64_t bytes = 1, stride = 0; bytes < 64 * VL_MIB;
         bytes = vl_max(stride + 1, bytes + bytes / 4 + 1)) {
        probe(bytes, &stride);
        if (stride > 4 * bytes + 4096) stride = 0; /* they are no neighbours */
        if (stride > vl_round_up(bytes, 512) || bytes == 1) add_threshold(stride);
    }
}

static void keep_order_at(uint64_t bytes) {
    block *taken = try_allocate_and_write(own_stream(0), bytes);
    if (taken) free_while_in_use(taken);
    for (int i = 0; i < 2; i++) try_allocate_and_write(own_stream(1 - (unsigned)i), bytes);
    drain_and_check_reads();
    free_all_blocks();
}

static void cross_threshold(const void *argument) {
    const uint64_t edge = *(const uint64_t *)argument;
    const bool is_large = edge > 64 * VL_MIB;
    set_activity("using sizes on both sides of %s, where the subject changes its ways",
                 size_text(edge));
    begin_counting_resources();
    create();
    /* What one side has freed is on offer to the other. */
    static const int offsets[] = {0, 1, -1, 1, 0, -1, 0};
    for (size_t i = 0; i < VL_COUNT(offsets); i++) {
        for (int count = is_large ? 2 : 3; count > 0; count--)
            try_sound_block(edge + (uint64_t)offsets[i]);
        expect_all_intact();
        while (fixture.live_count > !is_large) free_block(fixture.live[0]);
    }
    free_all_blocks();
    for (uint64_t bytes = edge; bytes <= edge + 1 && !is_large; bytes++) {
        if (edge >= 256 && (declares(VL_CAP_STREAMS) || can_record())) keep_order_at(bytes);
        const slab_shape shape = shape_of(try_sound_block(bytes), try_sound_block(bytes));
        if (shape.stride && shape.bytes / shape.stride < MOST_IN_SLAB && shape.bytes <= 64 * VL_MIB)
            use_up_slab(bytes, MOST_IN_SLAB + 4);
        free_every_other();
        free_all_blocks();
    }
    destroy();
    expect_all_given_back();
}

/* A cache may keep only so many blocks or bytes, and gives the rest back. */
static void overflow_cache(const void *argument) {
    const uint64_t bytes = *(const uint64_t *)argument;
    const size_t count = vl_min(MANY_BLOCKS, 5 * VL_GIB / bytes);
    set_activity("freeing %zu blocks of %s, and taking as many again", count, size_text(bytes));
    begin_counting_resources();
    create();
    for (int round = 0; round < 2; round++) {
        while (fixture.live_count < count && try_sound_block(bytes)) continue;
        expect_all_intact();
        while (fixture.live_count > 2) free_block(fixture.live[round ? fixture.live_count - 1 : 1]);
    }
    destroy();
    expect_all_given_back();
}

static void on_both_sides(void) {
    fixture.uses_reported_sizes = true;
    fixture.after_step = expect_no_rejected_free;
    own_stream(0);
    find_changes_of_path();
    find_bins();
    for (size_t i = 0; i < threshold_count; i++) run_trial(cross_threshold, &thresholds[i], false);
    for (uint64_t bytes = VL_KIB; bytes <= (tested_kind == VL_MEMORY_PINNED ? VL_KIB : VL_MIB);
         bytes *= 1024)
        run_trial(overflow_cache, &bytes, false);
    if (is_simulated() && tested_kind == VL_MEMORY_DEVICE)
        run_trial(overflow_cache, &(uint64_t){256 * VL_MIB}, false);
    conclude("pass", "%zu thresholds were found", threshold_count);
}

/* Whether rounds of so many blocks, all freed at the end of each, stop taking memory from CUDA. */
static bool settles_now(uint64_t bytes, size_t count, slab_shape *shape) {
    uint64_t taken = 0;
    for (int round = 0, quiet = 0; quiet < JUDGED_ROUNDS && round < WARM_UP_ROUNDS + JUDGED_ROUNDS;
         round++) {
        for (taken = 0; fixture.live_count < count; taken += calls_made(misses()))
            allocate_block(bytes);
        if (shape) *shape = shape_of(fixture.live[0], fixture.live[1]);
        while (fixture.live_count) free_block(fixture.live[0]);
        synchronize();
        quiet = taken ? 0 : quiet + 1;
    }
    if (taken) blame_last_acquisition();
    return !taken;
}

static bool settles(uint64_t bytes, size_t count, slab_shape *shape) {
    create();
    const bool has_settled = settles_now(bytes, count, shape);
    destroy();
    return has_settled;
}

#define WAY_OUT "if that is by design, use --declare excludes=steady_state"

/* A cache that still counts what it has given back takes itself for full, and keeps nothing. */
static void expect_to_settle_again(uint64_t bytes, bool by_release) {
    create();
    for (int i = 0; i < EMPTYINGS; i++) {
        while (fixture.live_count < 4) allocate_block(bytes);
        free_all_blocks();
        synchronize();
        if (by_release)
            release();
        else
            try_impossible(2 * CARD_BYTES);
    }
    CHECK(settles_now(bytes, 4, NULL),
          "after %d %s, rounds of 4 blocks of %s never stop asking CUDA for memory, though they "
          "did at first; " WAY_OUT,
          EMPTYINGS, by_release ? "releases" : "requests that ran out of memory", size_text(bytes));
    destroy();
}

static void steady(void) {
    bool below_settles = false;
    uint64_t tested_slab = 0, largest_that_settles = 0;
    for (uint64_t bytes = 512; bytes <= 8 * VL_MIB; bytes *= 4) {
        slab_shape shape = {0};
        const bool round_size_settles = settles(bytes, 4, &shape);
        forget_blame();
        /* A cache need not keep every size, but the sizes between two that it keeps are kept. */
        const uint64_t odd[] = {bytes - 3, bytes / 2 + 129};
        for (size_t i = 0; round_size_settles && below_settles && i < VL_COUNT(odd); i++)
            CHECK(settles(odd[i], 4, NULL),
                  "rounds of 4 blocks of %s never stop asking CUDA for memory, though those of %s "
                  "and of %s do; " WAY_OUT,
                  size_text(odd[i]), size_text(bytes / 4), size_text(bytes));
        below_settles = round_size_settles;
        if (round_size_settles) largest_that_settles = bytes;
        const uint64_t count = shape.bytes / bytes * 5 / 2;
        if (!round_size_settles || !shape.bytes || shape.bytes == tested_slab ||
            count > MOST_IN_SLAB || count * bytes > 128 * VL_MIB)
            continue;
        tested_slab = shape.bytes;
        CHECK(settles(bytes, count, NULL),
              "rounds of %llu blocks of %s, which take more than two of its slabs of %s, never "
              "stop asking CUDA for memory, though smaller rounds do; " WAY_OUT,
              (unsigned long long)count, size_text(bytes), size_text(shape.bytes));
    }
    if (!largest_that_settles)
        UNSUPPORTED("no round of blocks was served from a cache; see alloc.growth.warm");
    if (subject.ops.release) expect_to_settle_again(largest_that_settles, true);
    if (subject.ops.oom_wait_ms <= 10) expect_to_settle_again(largest_that_settles, false);
}

const test_case threshold_cases[] = {
    {"alloc.threshold.both_sides", MUST, ALWAYS, on_both_sides,
     "Blocks are sound on both sides of each size and count at "
     "which the allocator changes its ways."},
    {"alloc.growth.steady", MUST, VL_CAP_CACHE | STEADY_STATE, steady,
     "A repeated round stops asking CUDA for memory, also with "
     "odd sizes, when it takes several slabs, and after the cache has "
     "been emptied."},
    {0}};
