/* What another thread has under way, which the subject's caller cannot see or name: a capture, and
 * work on that thread's own cudaStreamPerThread. */
#include "conformance/allocator/capturing.h"
#include "conformance/allocator/fault_sweep.h"
#include "conformance/framework/threads.h"

enum { MANY_FREES = 300 }; /* past those for which a subject may take more care */

static void *working_stream;

static void expect_valid(const step *done) { expect_capture_valid(step_text(done)); }

/* The last free leaves idle memory that the subject has had no chance to see the end of. */
static void leave_idle_memory(void) {
    for (unsigned i = 0; i < MANY_FREES; i++) free_block(allocate_block_on(working_stream, 1000));
    block *taken = allocate_block_on(working_stream, 6 * VL_MIB);
    if (can_record()) record(taken, stream_at(3));
    free_block(taken);
    free_block(allocate_block_on(working_stream, 3 * VL_MIB));
}

static void release_and_run_out(void) {
    block *kept = allocate_block_on(working_stream, 1000);
    leave_idle_memory();
    release();
    leave_idle_memory();
    fail_all(memory_points(), 0);
    block *unlikely = try_allocate_block_on(working_stream, 300 * VL_MIB);
    disarm();
    if (unlikely) free_block(unlikely);
    free_block(kept);
}

static void capture_beside(void *captured, CUstreamCaptureMode mode, void *working) {
    set_activity("on one thread, while another, which never called the allocator, was capturing in "
                 "%s mode%s",
                 capture_mode_name(mode),
                 captured == CU_STREAM_PER_THREAD ? " on its cudaStreamPerThread" : "");
    working_stream = working;
    begin_capture(captured, mode);
    /* No other thread can name this one's own stream, to see whether it is still capturing. */
    fixture.after_step = captured == CU_STREAM_PER_THREAD ? NULL : expect_valid;
    on_another_thread(release_and_run_out);
    fixture.after_step = NULL;
    expect_capture_valid("a call");
    destroy_graph(end_capture());
}

/* Global mode forbids even cudaMalloc to other threads, so it binds only those that declare that
 * they work during captures. */
static void spares_captures(void) {
    void *const working = own_stream(2), *const captured = stream_at(0);
    stream_at(3);
    create();
    capture_beside(captured,
                   declares(VL_CAP_CAPTURE) ? CU_STREAM_CAPTURE_MODE_GLOBAL
                                            : CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                   working);
    if (working && !excludes(PER_THREAD_STREAM) && may_use_per_thread_streams())
        capture_beside(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                       CU_STREAM_PER_THREAD);
    destroy();
}

static block *lent;

static void read_on_own_stream(void) {
    read_later(lent, CU_STREAM_PER_THREAD);
    record(lent, CU_STREAM_PER_THREAD);
}

static void free_lent(void) { free_block(lent); }

static void recorded_per_thread(void) {
    static const uint64_t sizes[] = {1000, 6 * VL_MIB};
    create();
    free_block(allocate_block_on(own_stream(0), sizes[1]));
    if (!may_use_per_thread_streams())
        UNSUPPORTED(
            "it uses CUDA's own pool, with which a real driver hangs here; use --backend sim");
    set_activity("the block was recorded on one thread's cudaStreamPerThread, and freed by another "
                 "thread; if its contract leaves that out, use --declare "
                 "excludes=per_thread_stream");
    for (size_t i = 0; i < 2 * VL_COUNT(sizes); i++) {
        lent = allocate_and_write(own_stream(0), sizes[i / 2]);
        synchronize();
        if (i % 2) {
            on_another_thread(read_on_own_stream);
            free_lent();
        } else {
            read_on_own_stream();
            on_another_thread(free_lent);
        }
        allocate_to_provoke_reuse(own_stream(0), sizes[i / 2]);
        drain_and_check_reads();
        free_all_blocks();
        synchronize();
        release();
    }
}

const test_case other_thread_cases[] = {
    {"alloc.thread.spares_captures", SHOULD, VL_CAP_THREADS | DEVICE_ONLY, spares_captures,
     "Freeing, releasing and running out leave valid a capture on another thread that never calls "
     "the allocator."},
    {"alloc.record.per_thread", MUST,
     VL_CAP_RECORD | VL_CAP_THREADS | PER_THREAD_STREAM | MAIN_KIND_ONLY, recorded_per_thread,
     "A block recorded on cudaStreamPerThread waits for the stream of the thread that recorded it, "
     "whichever thread frees it."},
    {0}};
