/* The stream-safe pools. */
#include "conformance/allocator/capturing.h"
#include "parts.h"

#include <vramlab/stream_safe.h>

static void start(void) {
    stream_at(0);
    start_part(LIBRARY(vl_stream_safe_ops)(), NULL);
}

/* Takes a block, frees it and says where it was. */
static uint64_t pair_on(void *stream) {
    block *taken = allocate_block_on(stream, VL_MIB);
    const uint64_t address = taken->address;
    free_block(taken);
    return address;
}

static void pools(void) {
    start();
    hold_stream(stream_at(0));
    const uint64_t on_first = pair_on(stream_at(0));
    EXPECT(pair_on(stream_at(0)) == on_first,
           "a block was not reused at once on its own busy stream");
    synchronize();
    EXPECT(pair_on(stream_at(1)) != on_first && pair_on(NULL) != on_first,
           "one stream's block served another");
    EXPECT(pair_on(NULL) == pair_on(CU_STREAM_LEGACY),
           "no stream and the default stream have different pools");
}

static void expect_no_wait(const step *done) {
    EXPECT(!subject_waited(), "%s waited for a parked block", step_text(done));
}

static uint64_t park(void) {
    block *taken = allocate_and_write(stream_at(0), VL_MIB);
    const uint64_t address = taken->address;
    record(taken, stream_at(1));
    record(taken, stream_at(2));
    record(taken, stream_at(1));
    read_later(taken, stream_at(1));
    free_block(taken);
    return address;
}

static void defer(void) {

    be_patient();
    start();
    EXPECT(declares(VL_CAP_RECORD_LATE), "it does not declare record_late");
    fixture.after_step = expect_no_wait;
    const uint64_t parked = park();
    EXPECT(the_outcome->calls[VL_POINT_EVENT_CREATE].made == 2,
           "a block recorded on two streams should have two events");
    EXPECT(calls.last[VL_POINT_EVENT_CREATE].detail & CU_EVENT_DISABLE_TIMING,
           "an event was made with timing on");
    release();
    allocate_and_write(stream_at(0), VL_MIB);
    drain_and_check_reads();
    EXPECT(allocate_block_on(stream_at(0), VL_MIB)->address == parked,
           "the next request did not find a parked block whose work had ended");
    free_all_blocks();
    park();
    drain_and_check_reads();
    expect_release_of_all("a parked block's work had ended");
}

static void oom(void) {
    start();
    const uint64_t room = leave_ample_room();
    for (int round = 0; round < 2; round++) {
        free_block(allocate_block_on(stream_at(0), room / 4));
        free_while_in_use(allocate_and_write(stream_at(1), room / 2));
        drain_and_check_reads();
        if (round) break;
        expect_room_for_large_block(stream_at(2), room, "two other streams' pools held it");
        release();
    }
    release();
    expect_bytes(fixture.last.released_bytes, room / 4 + room / 2,
                 "what release gives back of two pools");
}

static void in_capture(void) {
    const vl_point_set events = VL_ONLY(EVENT_RECORD) | VL_ONLY(EVENT_QUERY);
    start();
    for (unsigned own = 0; own <= 1; own++) {
        block *taken = allocate_block_on(stream_at(own), VL_MIB);
        const uint64_t address = taken->address;
        free_while_in_use(allocate_and_write(stream_at(2), 1000));
        drain_and_check_reads();
        begin_capture(stream_at(0), CU_STREAM_CAPTURE_MODE_GLOBAL);
        trace_cuda_calls(events);
        record(taken, stream_at(1 - own));
        free_block(taken);
        expect_status(try_allocate_block_on(stream_at(0), 1000) ? VL_OK : fixture.last.status,
                      VL_ERR_STATE, "a request on a capturing stream");
        expect_cuda_calls("", "recording and freeing in a capture");
        expect_capture_valid("recording and freeing");
        destroy_graph(end_capture());
        hold_stream(stream_at(1 - own));
        EXPECT(allocate_block_on(stream_at(own), VL_MIB)->address != address,
               "a stream that was recorded during a capture was forgotten");
        synchronize();
        EXPECT(allocate_block_on(stream_at(own), VL_MIB)->address == address,
               "a block freed during a capture was not reclaimed after it");
    }
}

const test_case stream_safe_cases[] = {
    {"safe.pools", MUST, ALWAYS, pools,
     "Each stream has a pool of its own, and no stream means the default one."},
    {"safe.defer", MUST, ALWAYS, defer,
     "A block in use elsewhere is parked behind one untimed event for each stream, and polled "
     "without blocking."},
    {"safe.oom", MUST, ALWAYS, oom,
     "Out of memory, and at a release, every pool takes back finished blocks and gives up idle "
     "chunks."},
    {"safe.capture", MUST, ALWAYS, in_capture,
     "During a capture no event is recorded or queried; the streams are dealt with after it."},
    {0}};
