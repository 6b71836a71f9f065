/* What a failed call leaves behind, found by failing each of the subject's calls in turn. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/pending_reads.h"
#include "conformance/framework/threads.h"

#include <cuda.h>

enum { MOST_RETRIES = 8 };

/* The fixture catches success without a block; the runner catches aborts, exits and hangs. */
static void reported(void) {
    sweep_some(&(sweep){.during = ANY_OPERATION});
    sweep_some(&(sweep){
        .during = CREATE | ALLOCATE, .points = memory_points(), .error = CUDA_ERROR_UNKNOWN});
}

static vl_allocator_stats stats_before;

static void remember_stats(const step *next) {
    (void)next;
    read_stats(&stats_before);
}

static void expect_no_effect(const step *done) {
    vl_allocator_stats stats;
    if (done->status == VL_OK || done->operation != ALLOCATE) return;
    CHECK(!done->block.pointer || is_untouched(&done->block),
          "%s failed, yet handed out the block %p", step_text(done), done->block.pointer);
    CHECK_AS("statistics", !read_stats(&stats) || stats.in_use_bytes == stats_before.in_use_bytes,
             "%s failed, yet the bytes in use went from %llu to %llu", step_text(done),
             (unsigned long long)stats_before.in_use_bytes, (unsigned long long)stats.in_use_bytes);
    expect_all_intact();
}

static void atomic(void) {
    sweep_some(&(sweep){.during = CREATE | ALLOCATE,
                        .before_step = remember_stats,
                        .after_step = expect_no_effect});
}

static bool keeps_memory_for_good(void) {
    held_resources tools = handles_of(*left_by_clean_run());
    return is_process_wide() && !subject.ops.release && excess_text(left_by_clean_run(), &tools);
}

/* Release need not give back an address range that holds no memory. One that the subject still
 * tracks is used when the scenario runs again, and then goes back with that memory. */
static held_resources held_after_reuse(const held_resources *allowed, void (*scenario)(void)) {
    const held_resources held = resources_held_within(allowed);
    if (!is_process_wide() ||
        held.count[VL_KIND_RESERVATION] <= allowed->count[VL_KIND_RESERVATION])
        return held;
    scenario();
    destroy();
    return resources_held();
}

static void expect_nothing_left(const char *when, void (*scenario)(void)) {
    /* A bare subject's release empties its cache; it may keep the streams and such that it made. */
    const held_resources allowed =
        is_process_wide() ? handles_of(*left_by_clean_run()) : (held_resources){0};
    const vl_point_set excused =
        first_fault_was_in_background ? NEEDED_TO_CLEAN_UP : GIVE_BACK_POINTS;
    if (faults_fired() && vl_point_in(first_fault.point, excused)) return;
    const held_resources held = held_after_reuse(&allowed, scenario);
    CHECK_NO_EXCESS(&held, &allowed, "%s, %s was never given back to CUDA or the host%s", when,
                    excess,
                    faults_fired() ? "; undo the earlier steps when a later one fails"
                                   : ", even with no fault");
}

static void expect_no_leak(void) {
    if (keeps_memory_for_good())
        UNSUPPORTED("the subject keeps freed memory, so a leak looks like its cache, and it "
                    "has no RELEASE function");
    expect_nothing_left(is_process_wide() ? "with every block freed and the cache released"
                                          : "with every block freed and the allocator destroyed",
                        mixed_scenario);
}

static void no_leak(void) {
    sweep_some(&(sweep){.during = CREATE | ALLOCATE,
                        .spared = NEEDED_TO_CLEAN_UP,
                        .after_teardown = expect_no_leak});
    if (declares(VL_CAP_STREAMS) || can_record())
        run_sweep(&(sweep){
            .during = RECORD | FREE, .points = ORDERING_POINTS, .after_teardown = expect_no_leak});
}

static void expect_to_work_again(const step *failed) {
    static bool repeating;
    if (repeating || failed->status == VL_OK || failed->operation != ALLOCATE || !faults_fired())
        return;
    disarm();
    repeating = true;
    /* A subject that grows in huge steps can really fill the card. */
    const bool may_not_fit = subject.ops.growth_step >= CARD_BYTES / 16;
    EXPECT(try_allocate_block(failed->request.bytes) || (may_not_fit && calls.card_was_full) ||
               may_have_been_too_large(&fixture.last),
           "%s still failed (%s) after the fault had ended", step_text(failed),
           status_text(&fixture.last));
    repeating = false;
}

static void expect_usable(void) {
    static const uint64_t sizes[] = {1000, 1000, 300 * VL_KIB, 3 * VL_MIB, 3 * VL_MIB, 33 * VL_MIB};
    for (size_t i = 0; fixture.created && i < VL_COUNT(sizes); i++) {
        block *taken = try_allocate_block(sizes[i]);
        EXPECT(taken, "%s failed (%s) after the fault had ended", step_text(&fixture.last),
               status_text(&fixture.last));
        fill_ends(taken);
    }
    expect_all_intact();
}

static void recovers(void) {
    sweep_some(&(sweep){.during = CREATE | ALLOCATE,
                        .after_step = expect_to_work_again,
                        .before_teardown = expect_usable});
}

static void create_and_allocate(void) {
    if (try_create()) try_allocate_block(1000);
}

static void expect_clean_second_start(void) {
    if (!keeps_memory_for_good())
        expect_nothing_left("after a start that failed", create_and_allocate);
    EXPECT(try_create(), "create() failed (%s) when tried again", status_text(&fixture.last));
    expect_usable();
    destroy();
}

static void failed_creation(void) {
    sweep_some(&(sweep){.during = CREATE | ALLOCATE,
                        .spared = NEEDED_TO_CLEAN_UP,
                        .scenario = create_and_allocate,
                        .after_teardown = expect_clean_second_start});
}

static void expect_backend_error(const step *done) {
    uint64_t attempts = calls_injected(memory_points());
    CHECK(attempts <= MOST_RETRIES,
          "%s tried %llu allocations after an error that no retry can cure", step_text(done),
          (unsigned long long)attempts);
    if (subject.bare || done->status == VL_OK || !calls_injected(VL_ALL_POINTS) ||
        calls.card_was_full || may_have_been_too_large(done))
        return;
    CHECK(done->status == VL_ERR_BACKEND,
          "%s should be BACKEND after an illegal address, but gave %s", step_text(done),
          status_text(done));
    CHECK(done->status != VL_ERR_BACKEND || done->error.native == CUDA_ERROR_ILLEGAL_ADDRESS,
          "%s gave the native error %d, not %d", step_text(done), done->error.native,
          CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void kind(void) {
    sweep_some(&(sweep){.during = CREATE | ALLOCATE,
                        .points = VL_ALL_POINTS & ~VL_ONLY(HEAP),
                        .error = CUDA_ERROR_ILLEGAL_ADDRESS,
                        .persistent_only = true,
                        .after_step = expect_backend_error});
    if (subject.bare)
        UNSUPPORTED("it starts no retry loop, but a bare subject cannot say which error it met");
}

/* A cache with no release gives memory back only when it runs out. */
static void free_under_pressure(void) {
    mixed_scenario();
    while (fixture.live_count > 1) try_free_block(fixture.live[1]);
    if (fixture.created) run_out_of_memory();
}

static void expect_usable_after_refused_free(void) {
    expect_usable();
    /* A subject that both cached the block and means to free it later shows itself here. */
    try_release();
    if (fixture.live_count) try_free_block(fixture.live[0]);
    expect_usable();
}

static void refused_free(void) {
    sweep plan = {.during = ALLOCATE | FREE | RELEASE,
                  .points = GIVE_BACK_POINTS,
                  .scenario = free_under_pressure,
                  .before_teardown = expect_usable_after_refused_free};
    if (!run_sweep(&plan)) UNSUPPORTED("the subject gives nothing back to CUDA while it is in use");
}

const test_case failure_cases[] = {
    {"alloc.fail.reported", MUST, ALWAYS, reported,
     "Failure is a status: no abort, exit or hang, and no success with a null block."},
    {"alloc.fail.atomic", MUST, ALWAYS, atomic,
     "A failed call hands out no block, and leaves live blocks and in-use counts as they were."},
    {"alloc.fail.no_leak", MUST, ALSO_ELSEWHERE, no_leak,
     "Whatever a failed call acquired on the way is returned or still tracked."},
    {"alloc.fail.recovers", MUST, ALSO_ELSEWHERE, recovers,
     "Once a fault ends, the same request succeeds."},
    {"alloc.fail.create", MUST, ALWAYS, failed_creation,
     "A failed start leaves nothing behind, and may be tried again."},
    {"alloc.fail.kind", SHOULD, ALWAYS, kind,
     "A CUDA error other than out-of-memory is BACKEND, keeps its code, and starts no retry loop."},
    {"alloc.fail.free", MUST, ALWAYS, refused_free,
     "When CUDA refuses a free, the allocator stays usable and hands out nothing doubtful."},
    {0}};
