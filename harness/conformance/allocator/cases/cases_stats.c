/* Statistics, held to a shadow of them after every call. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/pending_reads.h"

static vl_allocator_stats stats_now(void) {
    vl_allocator_stats stats = {0};
    EXPECT(read_stats(&stats), "stats() failed");
    return stats;
}

static void varied_use(void) {
    churn(300, 23, NULL);
    try_allocate_block(0);
    try_allocate_block(2 * CARD_BYTES);
    run_out_of_memory();
    free_all_blocks();
    free_while_in_use(allocate_and_write(own_stream(0), 3 * VL_MIB));
    allocate_and_write(own_stream(1), 3 * VL_MIB);
    drain_and_check_reads();
    free_all_blocks();
    use_huge_block();
    release();
}

static void judge_varied_use(const void *unused) {
    (void)unused;
    own_stream(0);
    create();
    varied_use();
    destroy();
}

static void judge_every_step(void (*judge)(const step *), vl_point_set failing) {
    fixture.after_step = judge;
    try_afresh(judge_varied_use, NULL);
    run_sweep(&(sweep){.during = ANY_OPERATION & ~DESTROY, .points = failing, .after_step = judge});
}

static void expect_in_use(const step *done) {
    uint64_t sum = 0;
    if (!fixture.created) return;
    for (size_t i = 0; i < fixture.live_count; i++) sum += fixture.live[i]->given.bytes;
    const uint64_t said = stats_now().in_use_bytes;
    CHECK_AS("statistics", said == sum,
             "after %s, the statistics have %s in use, but the live blocks come to %s",
             step_text(done), size_text(said), size_text(sum));
}

static void expect_reserved(const step *done) {
    if (!fixture.created) return;
    const vl_allocator_stats said = stats_now();
    const held_resources held = resources_held();
    const bool pooled = the_outcome->calls[VL_POINT_ALLOC_ASYNC].made;
    CHECK_AS("statistics",
             said.reserved_bytes == held.memory[0] ||
                 (pooled && said.reserved_bytes == held.charged),
             "after %s, the statistics have %s reserved, but the subject holds %s", step_text(done),
             size_text(said.reserved_bytes), size_text(held.memory[0]));
    CHECK_AS("statistics", said.reserved_bytes >= said.in_use_bytes,
             "after %s, the statistics have less reserved (%s) than in use (%s)", step_text(done),
             size_text(said.reserved_bytes), size_text(said.in_use_bytes));
}

/* Where CUDA refuses to take memory back, it is open whose it is. */
static void in_use(void) { judge_every_step(expect_in_use, VL_ALL_POINTS & ~NEEDED_TO_CLEAN_UP); }
static void reserved(void) {
    judge_every_step(expect_reserved, VL_ALL_POINTS & ~NEEDED_TO_CLEAN_UP);
}

/* Within one call, the reserve may rise unseen by as much as the call acquired. */
static struct {
    uint64_t in_use, reserved, least_reserved, most_reserved;
} peaks;

static void expect_peaks(const step *done) {
    if (!fixture.created) return;
    if (done->operation == CREATE) peaks = (__typeof__(peaks)){0};
    const vl_allocator_stats said = stats_now();
    peaks.in_use = vl_max(peaks.in_use, said.in_use_bytes);
    peaks.least_reserved = vl_max(peaks.least_reserved, said.reserved_bytes);
    peaks.most_reserved = vl_max(vl_max(peaks.most_reserved, peaks.least_reserved),
                                 peaks.reserved + calls.acquired_bytes);
    peaks.reserved = said.reserved_bytes;
    CHECK(said.peak_in_use_bytes == peaks.in_use,
          "after %s, the peak in use is given as %s, but was %s", step_text(done),
          size_text(said.peak_in_use_bytes), size_text(peaks.in_use));
    CHECK(said.peak_reserved_bytes >= peaks.least_reserved &&
              said.peak_reserved_bytes <= peaks.most_reserved,
          "after %s, the peak reserved is given as %s, but was %s", step_text(done),
          size_text(said.peak_reserved_bytes), size_text(peaks.least_reserved));
}

static void peak(void) {
    if (!subject.ops.reset_peaks) UNSUPPORTED("the subject has no reset_peaks()");
    judge_every_step(expect_peaks, memory_points() | VL_ONLY(HEAP));
    fixture.after_step = expect_peaks;
    create();
    for (int round = 0; round < 3; round++) {
        churn(100, 23 - 4 * (unsigned)round, NULL);
        free_block(allocate_block(16 * VL_MIB));
        if (round % 2) release();
        EXPECT(subject.ops.reset_peaks(fixture.self, fixture.device) == VL_OK,
               "reset_peaks() failed");
        const vl_allocator_stats said = stats_now();
        EXPECT(said.peak_in_use_bytes == said.in_use_bytes &&
                   said.peak_reserved_bytes == said.reserved_bytes,
               "a reset left the peaks at %s and %s, with %s in use and %s reserved",
               size_text(said.peak_in_use_bytes), size_text(said.peak_reserved_bytes),
               size_text(said.in_use_bytes), size_text(said.reserved_bytes));
        peaks = (__typeof__(peaks)){said.in_use_bytes, said.reserved_bytes, said.reserved_bytes, 0};
    }
    churn(100, 20, NULL);
}

const test_case stats_cases[] = {
    {"alloc.stats.in_use", MUST, VL_CAP_STATS | MAIN_KIND_ONLY, in_use,
     "Bytes in use are the sum of the live blocks' reported sizes."},
    {"alloc.stats.reserved", MUST, VL_CAP_STATS | MAIN_KIND_ONLY, reserved,
     "Bytes reserved are those held from CUDA, and never fewer than those in use."},
    {"alloc.stats.peak", MUST, VL_CAP_STATS | MAIN_KIND_ONLY, peak,
     "Each peak is the most since creation or a reset, and a failed request does not raise the one "
     "in use."},
    {0}};
