/* Shutting down, exiting and forking. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/pending_reads.h"
#include "conformance/framework/threads.h"

#include <cuda.h>
#include <stdlib.h>

/* Long enough for a 16-bit counter to wrap, and for periodic housekeeping to find old blocks. A
 * subject that asks CUDA each time has neither, and is slow. */
static void let_blocks_age(void) {
    enum { PAIRS = 66000, MOST_MISSES = 100, MOST_SECONDS = 20 };
    const uint64_t deadline = vl_now_ns() + MOST_SECONDS * (uint64_t)1000000000;
    for (uint64_t bytes = 300; bytes < 16 * VL_MIB; bytes *= 5) {
        fill_ends(allocate_block(bytes));
        free_block(allocate_block(2 * bytes));
    }
    for (int pairs = 0, misses = 0; pairs < PAIRS && misses < MOST_MISSES; pairs++) {
        if (vl_now_ns() > deadline) break;
        block *taken = allocate_block(300);
        misses += calls.acquired_bytes > 0;
        free_block(taken);
    }
    expect_all_intact();
}

static held_resources after_one_life(bool with_churn) {
    mixed_scenario();
    if (with_churn && is_simulated()) let_blocks_age();
    if (with_churn) churn(200, 23, NULL);
    if (with_churn) churn_for_long();
    destroy();
    let_threads_rest();
    return resources_held();
}

/* Alone, since giving back any other block might wait for the device and so hide this one. */
static void destroy_with_block_in_use(void) {
    create();
    free_while_in_use(allocate_and_write(own_stream(0), 3 * VL_MIB));
    destroy();
    drain_and_check_reads();
}

static void destroyed(void) {
    if (!is_process_wide() && (declares(VL_CAP_STREAMS) || can_record()))
        destroy_with_block_in_use();
    held_resources held = after_one_life(true), allowed = {0};
    if (is_process_wide()) {
        /* Release need not end its streams and events, but they must not pile up. */
        allowed = handles_of(held);
        if (!subject.ops.release && excess_text(&held, &allowed))
            UNSUPPORTED(
                "the subject keeps freed memory and has no RELEASE function to give it back");
        for (int life = 0; life < 3; life++) {
            allowed = handles_of(held);
            held = after_one_life(false);
        }
    }
    CHECK_NO_EXCESS(&held, &allowed, "with every block freed, %s left behind %s",
                    is_process_wide() ? "release" : "destroy", excess);
}

static void shut_cuda_down(void) {
    fixture.unchecked = true;
    fail_all(VL_ALL_POINTS & ~VL_ONLY(HEAP), CUDA_ERROR_DEINITIALIZED);
}

static void allocate_some(void) {
    create();
    free_block(allocate_block(5000));
    allocate_block(1000);
    allocate_block(3 * VL_MIB);
}

static void free_at_exit(void) {
    shut_cuda_down();
    destroy();
    set_operation(DESTROY); /* for the subject's own static destructors, which may follow */
}

static void exit_with_late_frees(const void *unused) {
    (void)unused;
    load_subject();
    /* Handlers run last to first. Registered now, ours runs after the runtime has really unloaded;
     * but a bare subject's own statics would be gone by then too, which is the caller's mistake. */
    if (!is_process_wide()) atexit(free_at_exit);
    allocate_some();
    if (is_process_wide()) atexit(free_at_exit);
}

static void free_as_thread_ends(void *unused) {
    (void)unused;
    free_at_exit();
}

static void *thread_with_late_frees(void *key) {
    allocate_some();
    pthread_setspecific(*(pthread_key_t *)key, key);
    return NULL;
}

static void end_thread_with_late_frees(const void *unused) {
    pthread_key_t key = 0;
    pthread_t thread = 0;
    (void)unused;
    if (pthread_key_create(&key, free_as_thread_ends) ||
        pthread_create(&thread, NULL, thread_with_late_frees, &key))
        UNEXERCISED("cannot start a thread");
    pthread_join(thread, NULL);
}

static void late_free(void) {
    int status = run_in_child(exit_with_late_frees, NULL);
    CHECK(status == 0, "freeing from an exit handler after CUDA had shut down, the process %s",
          ending_text(status));
    status = run_in_child(end_thread_with_late_frees, NULL);
    EXPECT(status == 0,
           "freeing from a thread's destructor after CUDA had shut down, the process %s",
           ending_text(status));
}

static void exit_holding_blocks(const void *unused) {
    (void)unused;
    allocate_some();
    set_activity("exiting with live blocks");
}

static void live_blocks(void) {
    int status = run_in_child(exit_holding_blocks, NULL);
    EXPECT(status == 0, "the process %s", ending_text(status));
}

static void allocate_in_child(const void *bytes) {
    fixture.unchecked = true;
    vl_status status = try_impossible(*(const uint64_t *)bytes);
    EXPECT(status != VL_OK, "%s succeeded, though CUDA cannot start there",
           step_text(&fixture.last));
    EXPECT(status == VL_ERR_BACKEND || subject.bare, "%s should be BACKEND, but gave %s",
           step_text(&fixture.last), status_text(&fixture.last));
}

/* Finds, on an instance that is then destroyed, whether such a request leads to the driver at all.
 */
static bool grows_for(uint64_t bytes) {
    try_allocate_block(bytes);
    bool grew = calls_made(memory_points()) > 0;
    destroy();
    create();
    return grew;
}

static void forked(void) {
    create();
    allocate_block(1000);
    held_resources held = resources_held();
    const uint64_t beyond_any_cache = memory_bytes(&held) + 64 * VL_MIB;
    if (!is_process_wide() && !grows_for(beyond_any_cache))
        UNSUPPORTED("no request needs the driver");
    fill(allocate_block(1000));
    set_activity("in a child forked after CUDA had started");
    run_isolated(allocate_in_child, &beyond_any_cache);
    set_activity("in the parent, after a forked child had used the subject");
    fill(allocate_block(1000));
    expect_all_intact();
    free_all_blocks();
}

static void free_in_child(const void *unused) {
    (void)unused;
    fixture.unchecked = true;
    set_activity("freeing, releasing and exiting in a child forked after CUDA had started");
    while (fixture.live_count > 1) try_free_block(fixture.live[0]);
    try_release();
    destroy();
}

static void freed_after_fork(void) {
    allocate_some();
    for (size_t i = 0; i < fixture.live_count; i++) fill(fixture.live[i]);
    const int status = run_in_child(free_in_child, NULL);
    EXPECT(status == 0, "the process %s", ending_text(status));
    set_activity("in the parent, after a forked child had freed its blocks");
    expect_all_intact();
    free_all_blocks();
    fill(allocate_block(1000));
}

const test_case exit_cases[] = {
    {"alloc.exit.destroy", MUST, ALWAYS, destroyed,
     "Destroying an allocator with no live blocks returns all that it holds."},
    {"alloc.exit.late_free", MUST, ALWAYS, late_free,
     "A free or destroy after CUDA has shut down is harmless."},
    {"alloc.exit.live_blocks", MUST, ALWAYS, live_blocks,
     "Exiting with live blocks neither crashes nor hangs."},
    {"alloc.exit.fork", SHOULD, ALWAYS, forked,
     "In a forked child, a request that needs the driver fails with BACKEND."},
    {"alloc.exit.fork/free", SHOULD, DEVICE_ONLY, freed_after_fork,
     "A forked child may free what it inherited and exit, and the parent is unharmed."},
    {0}};
