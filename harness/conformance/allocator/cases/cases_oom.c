/* Running out of memory. */
#include "conformance/allocator/fixture.h"
#include "conformance/framework/crashes.h"

#include <signal.h>
#include <unistd.h>

enum { SLACK_MS = 250, HOPELESS_SECONDS = 3, TIMINGS = 3 };

static void live_blocks_intact(void) {
    create();
    for (int i = 0; i < 64; i++) fill_ends(allocate_block(i % 8 ? random_size(20) : 5 * VL_MIB));
    for (size_t i = fixture.live_count - 1; i < fixture.live_count; i -= 3)
        free_block(fixture.live[i]);
    keep_one_block_per_chunk();
    set_activity("the device was full");
    run_out_of_memory();
    expect_all_intact();

    arm((fault_plan){.during = ALLOCATE, .points = memory_points(), .nth = 1});
    for (uint64_t bytes = 16 * VL_MIB; bytes <= VL_GIB && !faults_fired(); bytes *= 4)
        try_allocate_block(bytes);
    disarm();
    for (int i = 0; i < 16; i++) fill_ends(allocate_block(random_size(22)));
    expect_all_intact();
}

// NOLINTBEGIN(bugprone-signal-handler): the process ends here, and a deadline backs this up.
static void on_no_answer(int signal_number) {
    (void)signal_number;
    conclude_stalled(
        "fail", "hang",
        "allocate() had not returned %d s after its declared wait of %u ms, and had tried %llu "
        "allocations",
        HOPELESS_SECONDS, subject.ops.oom_wait_ms,
        (unsigned long long)calls_injected(memory_points()));
}
// NOLINTEND(bugprone-signal-handler)

/* Returns 0 if the request was served from memory that the subject already had. */
static uint64_t milliseconds_to_refuse(uint64_t bytes) {
    alarm(subject.ops.oom_wait_ms / 1000 + HOPELESS_SECONDS + 1);
    uint64_t start = vl_now_ns();
    block *taken = try_allocate_block(bytes);
    uint64_t elapsed = (vl_now_ns() - start) / 1000000 + 1;
    alarm(0);
    if (taken) free_block(taken);
    return taken ? 0 : elapsed;
}

static void oom_bounded(void) {
    static const uint64_t sizes[] = {1, VL_MIB, 256 * VL_MIB, CARD_BYTES - VL_PAGE_BYTES};
    const uint64_t allowed = (uint64_t)subject.ops.oom_wait_ms + SLACK_MS;
    bool any_refused = false;
    signal(SIGALRM, on_no_answer);
    create();
    fail_all(memory_points(), 0);
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        /* The best of a few, so that a busy machine raises no alarm. */
        uint64_t best = UINT64_MAX;
        for (int timing = 0; timing < TIMINGS && best > allowed; timing++)
            best = vl_min(best, milliseconds_to_refuse(sizes[i]));
        any_refused |= best > 0;
        EXPECT(best <= allowed,
               "%s took %llu ms to fail, and the declared wait is %u ms; if it "
               "waits by design, use --declare wait_ms=N",
               step_text(&fixture.last), (unsigned long long)best, subject.ops.oom_wait_ms);
    }
    if (!any_refused) UNEXERCISED("the subject served every request without CUDA");
}

static void free_then_fit(void) {
    const uint64_t bytes = 4 * VL_MIB;
    create();
    allocate_block(bytes);
    leave_room(vl_min(vl_max(128 * VL_MIB, 2 * subject.ops.growth_step), CARD_BYTES));
    while (try_allocate_block(bytes)) continue;
    size_t count = fixture.live_count;
    const size_t chosen[] = {count / 2, 0, count - 1};
    for (size_t i = 0; i < VL_COUNT(chosen); i++) {
        free_block(fixture.live[chosen[i]]);
        synchronize();
        EXPECT(try_allocate_block(bytes),
               "with the device full of %zu blocks of 4 MiB, one was freed, but "
               "another of that size was refused (%s)",
               count, status_text(&fixture.last));
    }
}

/* The ledger cannot see a slot, a range of addresses or a share of a quota that a refusal keeps. */
static void repeated(void) {
    const uint64_t wanted = 64 * VL_MIB;
    const int tries = subject.ops.oom_wait_ms ? 4 : 40;
    int refusals = 0;
    create();
    free_block(allocate_block(wanted));
    synchronize();
    release();
    leave_room(0);
    for (uint64_t bytes = 4 * VL_GIB; bytes >= VL_MIB; bytes /= 4) {
        for (int i = 0; i < tries; i++) refusals += !try_allocate_block(bytes);
        free_all_blocks();
    }
    set_card_bytes(CARD_BYTES);
    synchronize();
    EXPECT_AS("refusal", try_allocate_block(wanted),
              "after %d requests had run out of memory, %s failed on an empty card (%s)", refusals,
              step_text(&fixture.last), status_text(&fixture.last));
}

const test_case oom_cases[] = {
    {"alloc.oom.live_blocks_intact", MUST, ALWAYS, live_blocks_intact,
     "Handling out-of-memory never releases memory that holds a live block."},
    {"alloc.oom.bounded", MUST, ALSO_ELSEWHERE, oom_bounded,
     "Lasting out-of-memory is reported within the declared wait."},
    {"alloc.oom.free_then_fit", MUST, ALSO_ELSEWHERE, free_then_fit,
     "On a full device, freeing a block makes room for one of the same size."},
    {"alloc.oom.repeated", MUST, ALWAYS, repeated,
     "However many requests run out of memory, what fitted before fits again once there is room."},
    {0}};
