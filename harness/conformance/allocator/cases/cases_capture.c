/* Using the subject while a stream is being captured into a graph. */
#include "conformance/allocator/capturing.h"
#include "conformance/allocator/fault_sweep.h"
#include "conformance/framework/threads.h"

#include <string.h>
#include <unistd.h>

enum { BUSY_BYTES = 700000, MOST_NAPS = 20, NAP_MICROSECONDS = 25000 };

static const uint64_t sizes[] = {1000, VL_MIB, 6 * VL_MIB};

static void expect_valid(const step *done) {
    if (fixture.capturing) expect_capture_valid(step_text(done));
}

static void start(void) {
    fixture.after_step = expect_valid;
    create();
}

static void begin(CUstreamCaptureMode mode) {
    set_activity("during a capture in %s mode", capture_mode_name(mode));
    begin_capture(stream_at(0), mode);
}

static block *use_in_graph(uint64_t bytes) {
    block *taken = allocate_block_on(stream_at(0), bytes);
    write_on_stream(taken);
    read_now(taken, stream_at(0));
    return taken;
}

static void warm_cache(void) {
    for (size_t i = 0; i < VL_COUNT(sizes); i++) allocate_block_on(stream_at(0), sizes[i]);
    while (fixture.live_count > 1) free_block(fixture.live[1]);
    synchronize();
}

/* The simulator runs a graph's nodes in order, so the missing edge is looked for, not its effect.
 */
static void share_with_forked_stream(uint64_t bytes) {
    block *taken = use_in_graph(bytes);
    block was = copy_of(taken);
    const uint64_t waits = the_outcome->calls[VL_POINT_STREAM_WAIT].made;
    read_now(taken, stream_at(1));
    record(taken, stream_at(1));
    free_block(taken);
    block *next = use_in_graph(bytes);
    EXPECT(!share_memory(next, &was) || the_outcome->calls[VL_POINT_STREAM_WAIT].made > waits,
           "%s was reused in the graph, with no wait for the stream that it was recorded on",
           block_text(&was));
    forget_copy(&was);
    free_block(next);
    order_after(stream_at(0), stream_at(1));
}

static void capture_and_replay(const void *mode) {
    start();
    for (int warm = 0; warm <= 1; warm++) {
        if (warm) warm_cache();
        begin(*(const CUstreamCaptureMode *)mode);
        for (size_t i = 0; i < VL_COUNT(sizes); i++) {
            block *first = use_in_graph(sizes[i]);
            free_block(use_in_graph(sizes[i]));
            read_now(first, stream_at(0));
            free_block(first);
            if (can_record()) share_with_forked_stream(sizes[i]);
        }
        free_block(allocate_block_on(stream_at(0), 0));
        CUgraphExec graph = end_capture();
        replay(graph);
        destroy_graph(graph);
    }
    destroy();
}

static void in_each_mode(void (*body)(const void *mode)) {
    for (CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
         mode <= CU_STREAM_CAPTURE_MODE_RELAXED; mode++)
        run_afresh(body, &mode);
}

static void survives(void) { in_each_mode(capture_and_replay); }

static CUstreamCaptureMode thread_mode;

static void expect_valid_and_restored(const step *done) {
    const CUstreamCaptureMode left = exchange_capture_mode(thread_mode);
    expect_valid(done);
    EXPECT(left == thread_mode, "%s left the thread's capture mode %s, having found it %s",
           step_text(done), capture_mode_name(left), capture_mode_name(thread_mode));
}

/* Housekeeping has something to do: idle memory to give back, and events to poll. */
static void leave_cache_and_pending_work(void) {
    warm_cache();
    free_while_in_use(allocate_and_write(own_stream(2), 3 * VL_MIB));
    synchronize();
    free_while_in_use(allocate_and_write(own_stream(2), BUSY_BYTES));
}

static void capture_under_pressure(const void *mode) {
    start();
    for (thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL; thread_mode <= CU_STREAM_CAPTURE_MODE_RELAXED;
         thread_mode++) {
        exchange_capture_mode(thread_mode);
        fixture.after_step = expect_valid_and_restored;
        leave_cache_and_pending_work();
        begin(*(const CUstreamCaptureMode *)mode);
        free_block(use_in_graph(BUSY_BYTES));
        free_block(use_in_graph(40 * VL_MIB));
        const char *during = strdupa(the_outcome->activity);
        fail_all(memory_points(), 0);
        block *unlikely = try_allocate_block_on(stream_at(0), 300 * VL_MIB);
        disarm();
        set_activity("%s", during);
        EXPECT(unlikely || fixture.last.status == VL_ERR_OOM || subject.bare,
               "with no memory to be had, %s should be OOM, but gave %s", step_text(&fixture.last),
               status_text(&fixture.last));
        if (unlikely) free_block(unlikely);
        free_block(use_in_graph(1000));
        CUgraphExec graph = end_capture();
        replay(graph);
        destroy_graph(graph);
    }
    fixture.after_step = NULL;
    exchange_capture_mode(CU_STREAM_CAPTURE_MODE_GLOBAL);
    destroy();
}

static void no_illegal_call(void) { in_each_mode(capture_under_pressure); }

static void fail_in_capture(void) {
    stream_at(0);
    create();
    block *older = try_allocate_block_on(stream_at(0), BUSY_BYTES);
    block *cached = try_allocate_block_on(stream_at(0), sizes[0]);
    if (cached) try_free_block(cached);
    synchronize();
    begin_capture(stream_at(0), CU_STREAM_CAPTURE_MODE_GLOBAL);
    for (size_t i = 0; i < VL_COUNT(sizes); i += 2) {
        block *taken = try_allocate_block_on(stream_at(0), sizes[i]);
        if (!taken) continue;
        write_on_stream(taken);
        read_now(taken, stream_at(0));
        try_free_block(taken);
    }
    if (older) try_free_block(older);
    disarm();
    CUgraphExec graph = end_capture();
    replay(graph);
    destroy_graph(graph);
}

static void survives_faults(void) {
    run_sweep(&(sweep){.during = ALLOCATE | FREE,
                       .points = memory_points() | ORDERING_POINTS,
                       .scenario = fail_in_capture,
                       .after_step = expect_valid});
}

static block baked[2 * VL_COUNT(sizes) + 1];
static size_t baked_count;

static block *bake(uint64_t bytes) {
    block *taken = use_in_graph(bytes);
    if (!taken->of_graph) baked[baked_count++] = copy_of(taken); /* CUDA itself holds the others */
    return taken;
}

static void expect_graph_memory_kept(const step *done) {
    expect_valid(done);
    for (const block *next = baked; next < baked + baked_count; next++) {
        const char *problem = backing_problem(next->address, next->bytes, 0);
        EXPECT(!problem, "after %s, %s, which a graph uses, %s", step_text(done), block_text(next),
               problem);
        block now = *next;
        now.extents = extents_of(now.address, now.bytes, &now.extent_count);
        for (size_t i = 0; i < fixture.live_count; i++)
            EXPECT(!share_memory(fixture.live[i], &now),
                   "%s was given out, though a graph uses that memory as %s",
                   block_text(fixture.live[i]), block_text(next));
        forget_copy(&now);
    }
}

static void allocate_outside_graph(void) {
    for (size_t i = 0; i < 6 * VL_COUNT(sizes); i++)
        fill_ends(allocate_block_on(i % 2 ? stream_at(0) : NULL, sizes[i % VL_COUNT(sizes)]));
}

static void addresses_held(void) {
    start();
    warm_cache();
    free_all_blocks();
    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    for (size_t i = 0; i < 2 * VL_COUNT(sizes); i++) bake(sizes[i % VL_COUNT(sizes)]);
    bake(40 * VL_MIB);
    while (fixture.live_count > VL_COUNT(sizes)) free_block(fixture.live[VL_COUNT(sizes)]);
    CUgraphExec graph = end_capture();
    replay(graph);
    set_activity("after a capture, whose blocks were freed during it or since");
    free_all_blocks();
    synchronize();
    fixture.after_step = expect_graph_memory_kept;
    allocate_outside_graph();
    free_all_blocks();
    synchronize();
    release();
    run_out_of_memory();
    allocate_outside_graph();

    begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
    set_activity("during a later capture");
    for (size_t i = 0; i < VL_COUNT(sizes); i++) free_block(use_in_graph(sizes[i]));
    CUgraphExec later = end_capture();
    replay(later);
    replay(graph);
    expect_all_intact();
}

static void free_older_blocks(const void *mode) {
    stream_at(0);
    start();
    const uint64_t room = leave_ample_room();
    for (unsigned i = 0; i < 10; i++) {
        block *taken = allocate_block_on(i % 2 ? stream_at(0) : own_stream(2), room / 16);
        if (can_record() && i % 3 == 0) record(taken, stream_at(3));
    }
    synchronize();
    begin(*(const CUstreamCaptureMode *)mode);
    if (can_record()) record(fixture.live[0], stream_at(0));
    free_all_blocks();
    destroy_graph(end_capture());
    synchronize();
    set_activity("the blocks had been freed during a capture");
    /* A subject may learn of the graph's end from a user object, which the driver destroys late. */
    for (int naps = 0; naps < MOST_NAPS && !try_allocate_block_on(stream_at(0), room / 10 * 7);
         naps++)
        usleep(NAP_MICROSECONDS);
    free_all_blocks();
    expect_room_for_large_block(stream_at(0), room,
                                "the capture had ended and its graph was destroyed");
    set_card_bytes(CARD_BYTES);
    destroy();
}

static void older_block(void) { in_each_mode(free_older_blocks); }

static void miss_free_and_run_out(void) {
    for (uint64_t bytes = 1000; bytes < 256 * VL_MIB; bytes *= 50) {
        block *taken = allocate_block_on(stream_at(2), bytes);
        if (can_record()) record(taken, stream_at(3));
        free_block(taken);
    }
    fail_all(memory_points(), 0);
    block *unlikely = try_allocate_block_on(stream_at(2), 300 * VL_MIB);
    disarm();
    if (unlikely) free_block(unlikely);
    free_block(allocate_block_on(stream_at(2), 1000));
}

static void other_thread(void) {
    start();
    thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    fixture.after_step = expect_valid_and_restored;
    for (int warm = 0; warm <= 1; warm++) {
        if (warm) leave_cache_and_pending_work();
        begin(CU_STREAM_CAPTURE_MODE_GLOBAL);
        set_activity("on one thread, while another was capturing in global mode");
        block *in_graph = warm ? use_in_graph(VL_MIB) : NULL;
        on_another_thread(miss_free_and_run_out);
        free_block(in_graph ? in_graph : use_in_graph(VL_MIB));
        replay(end_capture());
    }
}

const test_case capture_cases[] = {
    {"alloc.capture.survives", MUST, VL_CAP_CAPTURE, survives,
     "Allocating, freeing and recording leave a capture valid in every mode, and its graph replays "
     "correctly."},
    {"alloc.capture.survives/faults", MUST, VL_CAP_CAPTURE, survives_faults,
     "That holds when an allocation, an event or the host allocator fails."},
    {"alloc.capture.no_illegal_call", MUST, VL_CAP_CAPTURE, no_illegal_call,
     "Even out of memory, no call is made that a capture forbids, and the thread's capture mode is "
     "restored."},
    {"alloc.capture.addresses_held", MUST, VL_CAP_CAPTURE, addresses_held,
     "A block allocated in a capture stays backed, and goes to nobody outside that graph."},
    {"alloc.capture.older_block", MUST, VL_CAP_CAPTURE, older_block,
     "A block from before a capture can be freed during it, and its memory is reclaimed "
     "afterwards."},
    {"alloc.capture.other_thread", MUST, VL_CAP_CAPTURE | VL_CAP_THREADS, other_thread,
     "A thread that is not capturing can allocate without breaking another's capture in global "
     "mode."},
    {0}};
