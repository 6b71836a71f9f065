/* Allocating and freeing in the order of streams. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/pending_reads.h"

#include <cuda.h>

/* Allocators often keep a class of sizes apart, with rules of its own. */
static const uint64_t sizes[] = {1000, 300 * VL_KIB, VL_MIB, 6 * VL_MIB, 40 * VL_MIB};

static void end_round(void) {
    drain_and_check_reads();
    free_all_blocks();
}

static void ordered(void) {
    create();
    for (size_t i = 0; i < 2 * VL_COUNT(sizes); i++) {
        void *stream = i % 2 ? NULL : stream_at(0);
        for (int reuse = 0; reuse < 3; reuse++) {
            block *taken = allocate_and_write(stream, sizes[i / 2]);
            read_later(taken, stream);
            free_block(taken);
        }
        allocate_to_provoke_reuse(stream, sizes[i / 2]);
        release();
        end_round();
    }
}

static void free_on_one_take_on_others(void *first, void *second, uint64_t bytes) {
    block *taken = allocate_and_write(first, bytes);
    read_later(taken, first);
    free_block(taken);
    allocate_to_provoke_reuse(second, bytes);
    /* What the second stream left of the block, or gave back, is no safer for a third. */
    if (fixture.live_count) free_block(fixture.live[0]);
    allocate_to_provoke_reuse(stream_at(2), bytes);
    force_reuse(second, bytes);
    end_round();
}

/* Two neighbours merge, and the work on only one of them ends. */
static void free_two_finish_one(uint64_t bytes, bool lower_first, void *second_stream) {
    block *pair[] = {allocate_and_write(stream_at(0), bytes),
                     allocate_and_write(second_stream, bytes)};
    stream_hold holds[2];
    for (int i = 0; i < 2; i++) {
        block *next = pair[lower_first ? i : 1 - i];
        holds[i] = read_later(next, next->request.stream);
        free_block(next);
    }
    release_hold(holds[0]);
    try_allocate_and_write(stream_at(2), 2 * bytes);
    allocate_to_provoke_reuse(stream_at(2), bytes);
    end_round();
}

static void cross_reuse(void) {
    create();
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        for (int variant = 0; variant < 4; variant++) {
            release();
            free_two_finish_one(sizes[i], variant % 2, stream_at(variant / 2));
        }
        release();
        free_on_one_take_on_others(stream_at(0), stream_at(1), sizes[i]);
        free_on_one_take_on_others(NULL, stream_at(1), sizes[i]);
        free_on_one_take_on_others(stream_at(0), NULL, sizes[i]);
    }
    free_many_behind_hold(false);
    churn_behind_holds(false);
    free_vast_behind_hold(false);
}

static void free_behind_hold(void) {
    if (!try_create()) return;
    for (size_t i = 0; i < 4; i += 3) {
        block *taken = try_allocate_and_write(stream_at(0), sizes[i]);
        if (!taken) continue;
        read_later(taken, stream_at(0));
        try_free_block(taken);
        for (int again = 0; again < 2; again++) try_allocate_and_write(stream_at(1), sizes[i]);
    }
    try_release();
    try_allocate_and_write(stream_at(1), sizes[3]);
}

static void cross_reuse_with_faults(void) {
    run_sweep(&(sweep){.during = ALLOCATE | FREE | RELEASE,
                       .points = ORDERING_POINTS,
                       .scenario = free_behind_hold,
                       .before_teardown = drain_and_check_reads});
}

static unsigned calls_from_cache;

static void expect_no_wait(const step *done) {
    /* CUDA's own pool is a cache too, so its calls count as hits. */
    const vl_point_set leaves_cache =
        (memory_points() | GIVE_BACK_POINTS) &
        ~(VL_ONLY(ALLOC_ASYNC) | VL_ONLY(FREE_ASYNC) | VL_ONLY(EVENT_DESTROY));
    const bool waited = subject_waited();
    if (calls_made(leaves_cache)) return;
    calls_from_cache += done->operation == ALLOCATE;
    CHECK(!waited, "%s made the host wait for the device, though it only used the cache",
          step_text(done));
}

static void no_sync(void) {
    be_patient();
    create();
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        for (unsigned warm = 0; warm < 4; warm++) allocate_block_on(stream_at(warm / 2), sizes[i]);
        end_round();
        subject_waited();
        fixture.after_step = expect_no_wait;
        for (unsigned turn = 0; turn < 6; turn++) {
            block *taken = allocate_and_write(stream_at(turn / 2 % 2), sizes[i]);
            read_later(taken, taken->request.stream);
            free_while_in_use(taken);
        }
        for (int more = 0; more < 4; more++) allocate_and_write(stream_at(1), sizes[i]);
        fixture.after_step = NULL;
        end_round();
    }
    if (!calls_from_cache) UNEXERCISED("no request was served from a cache");
}

static _Atomic uint64_t dead_stream;

static int forbid_dead_stream(const vl_event *event) {
    const uint64_t used = event->point == VL_POINT_STREAM_DESTROY ? event->handle : event->stream;
    EXPECT_AS("dead_stream", !used || used != dead_stream,
              "%s was given a stream that had been destroyed", call_text(event));
    return 0;
}

static void notice_new_stream(const vl_event *event) {
    if (event->point == VL_POINT_STREAM_CREATE && event->handle == dead_stream) dead_stream = 0;
}

static void use_and_destroy_stream(uint64_t room) {
    dead_stream = 0;
    void *doomed = new_stream();
    block *lent = allocate_and_write(stream_at(0), 1000);
    allocate_and_write(doomed, 1000);
    for (int i = 0; i < 10; i++) allocate_and_write(doomed, room / 16);
    if (can_record()) record(lent, doomed);
    free_all_blocks();
    wait_for_stream(doomed);
    MUST_WORK(cuStreamDestroy(doomed));
    dead_stream = (uintptr_t)doomed;
}

static void destroyed(void) {
    static const vl_watcher watcher = {forbid_dead_stream, notice_new_stream};
    void *survivor = stream_at(0);
    add_watcher(&watcher);
    create();
    const uint64_t room = leave_ample_room();
    use_and_destroy_stream(room);
    free_block(allocate_and_write(survivor, 1000));
    expect_room_for_large_block(survivor, room, "its stream had been drained and destroyed");
    set_card_bytes(CARD_BYTES);
    use_and_destroy_stream(room / 4);
    allocate_to_provoke_reuse(survivor, room / 64);
    end_round();
    release();
    destroy();
    EXPECT_AS("dead_stream", !stale_stream_seen(),
              "CUDA was given the stream %p after it had been destroyed", stale_stream_seen());
}

const test_case stream_cases[] = {
    {"alloc.stream.ordered", MUST, VL_CAP_STREAMS, ordered,
     "A block is ready for later work on its stream, and a free takes effect in that stream's "
     "order."},
    {"alloc.stream.cross_reuse", MUST, VL_CAP_STREAMS, cross_reuse,
     "Memory freed on one stream serves another only once the earlier work has ended or is waited "
     "for."},
    {"alloc.stream.cross_reuse/faults", MUST, VL_CAP_STREAMS, cross_reuse_with_faults,
     "That holds when an event, a wait or the host allocator fails."},
    {"alloc.stream.no_sync", MUST, VL_CAP_STREAMS | VL_CAP_CACHE, no_sync,
     "A cache hit, and a free that only caches, never make the host wait for the device."},
    {"alloc.stream.destroyed", MUST, VL_CAP_STREAMS | DESTROYED_STREAM, destroyed,
     "A destroyed stream's cached memory can be reclaimed, and its handle is not used again."},
    {0}};
