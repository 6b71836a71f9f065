/* Blocks that other streams use too. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/pending_reads.h"
#include "conformance/framework/threads.h"

enum { OTHER = 4 /* the first of the streams that blocks are recorded on */, IDLE_STREAMS = 70 };

static const uint64_t sizes[] = {1000, VL_MIB, 6 * VL_MIB};

static void tempt_everywhere(uint64_t bytes) {
    allocate_to_provoke_reuse(own_stream(0), bytes);
    if (declares(VL_CAP_STREAMS)) allocate_to_provoke_reuse(stream_at(1), bytes);
}

static void attack_and_end(uint64_t bytes, bool by_release) {
    tempt_everywhere(bytes);
    if (by_release) release();
    force_reuse(own_stream(0), bytes);
    drain_and_check_reads();
    free_all_blocks();
    release();
}

static void defers(void) {
    create();
    for (size_t i = 0; i < 2 * VL_COUNT(sizes); i++) {
        /* The default stream is as much a stream as any. */
        void *other = i % 2 && declares(VL_CAP_STREAMS) ? NULL : stream_at(OTHER);
        block *taken = allocate_and_write(own_stream(0), sizes[i / 2]);
        read_later(taken, other);
        record(taken, other);
        free_written(taken);
        attack_and_end(sizes[i / 2], i % 2);
    }
    free_many_behind_hold(true);
    churn_behind_holds(true);
    free_vast_behind_hold(true);
}

static void until_free(void) {
    create();
    for (size_t i = 0; i < 2 * VL_COUNT(sizes); i++) {
        block *taken = allocate_and_write(own_stream(0), sizes[i / 2]);
        record(taken, stream_at(OTHER));
        if (i % 2) { /* the subject sees the stream idle, which must not end the cover */
            synchronize();
            free_written(allocate_and_write(own_stream(0), sizes[i / 2]));
        }
        read_later(taken, stream_at(OTHER));
        free_written(taken);
        attack_and_end(sizes[i / 2], i % 2);
    }
}

static void finish_streams_in_order(const unsigned *order, unsigned count, uint64_t bytes) {
    stream_hold holds[STREAM_COUNT];
    block *taken = allocate_and_write(own_stream(0), bytes);
    for (unsigned i = 1; i <= count; i++) {
        holds[i] = read_later(taken, stream_at(STREAM_COUNT - i));
        record(taken, stream_at(STREAM_COUNT - i));
    }
    free_written(taken);
    for (unsigned i = 0; i + 1 < count; i++) {
        allocate_to_provoke_reuse(own_stream(0), bytes);
        wait_for_read(holds[order[i]], stream_at(STREAM_COUNT - order[i]));
    }
    attack_and_end(bytes, false);
}

/* More streams than a subject's array or mask of them is likely to hold. */
static void record_after_many_idle_streams(void) {
    set_activity("%d idle streams had been recorded first", IDLE_STREAMS);
    block *taken = allocate_and_write(own_stream(0), VL_MIB);
    for (int i = 0; i < IDLE_STREAMS; i++) try_record(taken, new_stream());
    const stream_hold busy = read_later(taken, stream_at(OTHER));
    if (!try_record(taken, stream_at(OTHER))) wait_for_read(busy, stream_at(OTHER));
    free_written(taken);
    attack_and_end(VL_MIB, false);
}

static void all_streams(void) {
    static const unsigned orders[][3] = {{1, 2, 3}, {1, 3, 2}, {2, 1, 3},
                                         {2, 3, 1}, {3, 1, 2}, {3, 2, 1}};
    static const unsigned many[][6] = {{1, 2, 3, 4, 5, 6}, {6, 5, 4, 3, 2, 1}};
    create();
    for (size_t i = 0; i < VL_COUNT(orders); i++) {
        set_activity("three streams were recorded, and their work ended in the order %u, %u, %u",
                     orders[i][0], orders[i][1], orders[i][2]);
        finish_streams_in_order(orders[i], 3, sizes[i % VL_COUNT(sizes)]);
    }
    set_activity("six streams were recorded");
    for (size_t i = 0; i < VL_COUNT(many); i++) finish_streams_in_order(many[i], 6, VL_MIB);
    set_activity("a stream was recorded again after more work");
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        block *taken = allocate_and_write(own_stream(0), sizes[i]);
        const stream_hold first = read_later(taken, stream_at(OTHER));
        record(taken, stream_at(OTHER));
        wait_for_read(first, stream_at(OTHER));
        read_later(taken, stream_at(OTHER));
        record(taken, stream_at(OTHER));
        free_written(taken);
        attack_and_end(sizes[i], false);
    }
    /* On a GPU, so many streams would share hardware queues with the one that is held. */
    if (is_simulated()) record_after_many_idle_streams();
}

static held_resources after_rounds(int rounds) {
    for (int round = 0; round < rounds; round++) {
        const stream_hold busy = round % 100 ? 0 : hold_stream(stream_at(OTHER));
        block *taken = allocate_block_on(own_stream(0), round % 2 ? 1000 : 70 * VL_KIB);
        for (int i = 0; i <= round % 3; i++) record(taken, stream_at(OTHER + i % 2));
        free_block(taken);
        if (busy) free_block(allocate_block_on(own_stream(0), 1000));
        synchronize();
    }
    let_threads_rest();
    return resources_held();
}

static void reclaims(void) {
    own_stream(0);
    create();
    const uint64_t room = leave_ample_room();
    for (int i = 0; i < 10; i++) allocate_and_write(own_stream(0), room / 16);
    while (fixture.live_count) free_while_in_use(fixture.live[0]);
    drain_and_check_reads();
    expect_room_for_large_block(own_stream(0), room, "the work on its recorded stream had ended");
    set_card_bytes(CARD_BYTES);
    free_while_in_use(allocate_and_write(own_stream(0), 3 * VL_MIB));
    drain_and_check_reads();
    if (declares(VL_CAP_RELEASE)) expect_release_of_all("the work on a recorded stream had ended");

    allocate_block_on(own_stream(0),
                      1); /* keeps a page, which makes small requests quick on a GPU */
    const held_resources early = after_rounds(1200);
    for (int rounds = 1500; rounds <= 10200; rounds += 300) {
        const held_resources late = after_rounds(300);
        CHECK_NO_EXCESS(
            &late, &early,
            "recording and freeing blocks, the subject gained %s between round 1200 and round %d",
            excess, rounds);
        if (excess_text(&late, &early)) return;
    }
}

typedef struct cost {
    uint64_t events, bytes;
} cost;

/* With the stream busy, so that whatever is deferred cannot come back. */
static cost cost_of_pairs(void *stream, bool recorded) {
    cost spent = {0};
    create();
    hold_stream(stream);
    for (int pair = 0; pair < 8; pair++) {
        block *taken = allocate_block_on(stream, VL_MIB);
        if (recorded) record(taken, stream);
        EXPECT(!recorded || !calls.made[VL_POINT_EVENT_RECORD],
               "recording a block's own stream recorded an event");
        free_block(taken);
        spent.events += calls.made[VL_POINT_EVENT_RECORD];
        spent.bytes = vl_max(spent.bytes, resources_held().memory[0]);
    }
    drain_and_check_reads();
    destroy();
    return spent;
}

static void noop(void) {
    start_cuda();
    /* The host is the next user of a pinned block, and no stream's order holds that back. */
    for (int i = 0; i < 2 && tested_kind == VL_MEMORY_DEVICE; i++) {
        void *stream = i ? own_stream(0) : NULL;
        const cost plain = cost_of_pairs(stream, false), recorded = cost_of_pairs(stream, true);
        EXPECT(recorded.events <= plain.events && recorded.bytes <= plain.bytes,
               "recording each block's own stream deferred it: 8 frees recorded %llu events and "
               "held %s, against %llu and %s without",
               (unsigned long long)recorded.events, size_text(recorded.bytes),
               (unsigned long long)plain.events, size_text(plain.bytes));
    }
    create();
    free_block(allocate_block_on(own_stream(0), 0));
    const uint64_t plain_events = calls.made[VL_POINT_EVENT_RECORD];
    block *empty = allocate_block_on(own_stream(0), 0);
    record(empty, stream_at(OTHER));
    const uint64_t events = calls.made[VL_POINT_EVENT_RECORD];
    free_block(empty);
    EXPECT(events + calls.made[VL_POINT_EVENT_RECORD] <= plain_events,
           "recording a block of zero bytes recorded an event");
}

static void record_behind_holds(void) {
    if (!try_create()) return;
    for (size_t i = 0; i < VL_COUNT(sizes); i += 2) {
        const unsigned streams = i ? 2 : 1; /* a second one can hide the loss of the first */
        block *taken = try_allocate_and_write(own_stream(0), sizes[i]);
        for (unsigned other = OTHER; taken && other < OTHER + streams; other++) {
            const stream_hold in_front = read_later(taken, stream_at(other));
            /* A caller who is told that the stream could not even be noted has to wait for it. */
            if (!try_record(taken, stream_at(other)) && calls_injected(VL_ONLY(HEAP)))
                wait_for_read(in_front, stream_at(other));
        }
        if (taken) try_free_written(taken);
        for (int again = 0; again < 2; again++) try_allocate_and_write(own_stream(0), sizes[i]);
    }
    try_release();
}

static void tempt_after_fault(void) {
    for (size_t i = 0; fixture.created && i < VL_COUNT(sizes); i += 2)
        allocate_to_provoke_reuse(own_stream(0), sizes[i]);
    drain_and_check_reads();
}

static void fail_safe(void) {
    run_sweep(&(sweep){.during = ALLOCATE | RECORD | FREE | RELEASE,
                       .points = ORDERING_POINTS,
                       .scenario = record_behind_holds,
                       .before_teardown = tempt_after_fault});
}

const test_case record_cases[] = {
    {"alloc.record.defers", MUST, VL_CAP_RECORD, defers,
     "A recorded block is neither reused nor unmapped until the work queued before the record "
     "ends."},
    {"alloc.record.until_free", MUST, VL_CAP_RECORD_LATE, until_free,
     "The protection also covers work queued between the record and the free."},
    {"alloc.record.all_streams", MUST, VL_CAP_RECORD, all_streams,
     "Every recorded stream must finish, and recording one again extends its cover."},
    {"alloc.record.reclaims", MUST, VL_CAP_RECORD, reclaims,
     "When the work ends, the next allocation or release can take the memory, and events do not "
     "pile up."},
    {"alloc.record.noop", MUST, VL_CAP_RECORD, noop,
     "Recording a block's own stream, or a zero-byte block, succeeds and defers nothing."},
    {"alloc.record.fail_safe", MUST, VL_CAP_RECORD, fail_safe,
     "If an event cannot be created, recorded or queried, the block stays withheld or the stream "
     "is waited for."},
    {0}};
