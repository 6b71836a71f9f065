/* The buffers that a profiler lends to CUPTI. */
#include "fixture.h"

#include <inttypes.h>
#include <stdatomic.h>

enum { THREADS = 4, EACH = 16, ROUNDS = 200 };

static vl_cupti_buffer held[THREADS * EACH];

static void borrow_some(size_t thread) {
    for (size_t i = 0; i < EACH; i++) {
        vl_cupti_return_buffer(borrow_buffer(), 0);
        held[thread * EACH + i] = borrow_buffer();
    }
}

static bool overlap(vl_cupti_buffer a, vl_cupti_buffer b) {
    return (uintptr_t)a.data < (uintptr_t)b.data + b.bytes &&
           (uintptr_t)b.data < (uintptr_t)a.data + a.bytes;
}

static void expect_shape(size_t bytes) {
    begin_trace();
    on_threads(THREADS, borrow_some);
    for (size_t i = 0; i < VL_COUNT(held); i++) {
        SAME(held[i].bytes, bytes);
        EXPECT((uintptr_t)held[i].data % 8 == 0, "a buffer is not aligned to 8 bytes");
        for (size_t other = 0; other < i; other++)
            EXPECT(!overlap(held[i], held[other]), "a buffer was lent twice at once");
    }
    for (size_t i = 0; i < VL_COUNT(held); i++) vl_cupti_return_buffer(held[i], 0);
    end_trace();
    destroy_profiler();
}

static void shape(void) {
    expect_shape(32 * VL_KIB);
    config.buffer_bytes = 1004;
    expect_shape(1004);
}

static void reuse(void) {
    begin_trace();
    const vl_cupti_buffer first = borrow_buffer(), second = borrow_buffer();
    const uint64_t made = heap_now().made;
    vl_cupti_return_buffer(first, 0);
    vl_cupti_return_buffer(second, 0);
    EXPECT(borrow_buffer().data == second.data && borrow_buffer().data == first.data,
           "empty buffers were not lent again, the most recent first");
    EXPECT(heap_now().made == made, "it allocated while it had idle buffers");
    vl_cupti_return_buffer(first, 0);
    end_trace();
    vl_cupti_return_buffer(second, put_kernels(second, 0, 1, 1));
    begin_trace();
    const vl_cupti_buffer again = borrow_buffer();
    EXPECT(again.data == second.data, "a buffer that came back after the stop was not lent again");
    vl_cupti_return_buffer(again, 0);
    end_trace();
    expect_exported(0);
    destroy_profiler();
}

/* Returns whether an allocation was refused. */
static bool trace_short_of_memory(uint64_t nth, bool lasting) {
    const uint64_t refused = heap_now().refused;
    set_activity("host allocation %" PRIu64 " was refused%s", nth,
                 lasting ? ", and all after it" : "");
    fail_heap(nth, lasting);
    vl_cupti_set_clock(BEGIN);
    vl_status status = ops.create(&config, &profiler, NULL);
    const bool exists = status == VL_OK;
    if (exists) status = ops.start(profiler, NULL);
    EXPECT(status == VL_OK || status == VL_ERR_OOM, "it gave %s, and not OOM",
           vl_status_name(status));
    if (status == VL_OK) {
        if (ops.push_scope) ops.push_scope(profiler, "step");
        for (uint32_t id = 1; id <= 6; id++) make(launch_call(id, 1));
        deliver_kernels(1, 6);
        end_trace();
        EXPECT(seen_count + all_dropped() == 12,
               "of 12 events, %zu were exported and %" PRIu64 " counted as dropped", seen_count,
               all_dropped());
    }
    fail_heap(0, false);
    if (exists) destroy_profiler();
    EXPECT(!heap_now().live, "a create that failed left host memory allocated");
    return heap_now().refused > refused;
}

static void out_of_memory(void) {
    config.buffer_bytes = 1024;
    begin_trace();
    need_heap();
    fail_heap(1, true);
    const vl_cupti_buffer none = vl_cupti_request_buffer();
    fail_heap(0, false);
    if (none.data && !heap_block_bytes(none.data))
        UNSUPPORTED("its buffers are not the host allocator's");
    EXPECT(!none.data == !none.bytes, "with no memory, a request gave a null buffer of %zu bytes",
           none.bytes);
    if (none.data) vl_cupti_return_buffer(none, 0);
    send_buffer_of(1, 1);
    end_trace();
    expect_exported(1);
    destroy_profiler();
    for (int lasting = 0; lasting < 2; lasting++) {
        for (uint64_t nth = 1; trace_short_of_memory(nth, lasting);) nth++;
    }
}

static _Atomic int producing = THREADS - 1;

static void produce_or_convert(size_t thread) {
    for (uint32_t i = 0; thread && i < ROUNDS; i++)
        send_buffer_of(2 * ((uint32_t)(thread - 1) * ROUNDS + i), 2);
    if (thread) producing--;
    while (!thread && producing && ops.flush) ops.flush(profiler, NULL);
}

static void cache(void) {
    config.buffer_bytes = 1024;
    begin_trace();
    const vl_cupti_buffer first = borrow_buffer(), second = borrow_buffer();
    put_kernels(second, 0, 0, 3);
    vl_cupti_return_buffer(second, put_kernels(second, 0, 0, 2));
    const vl_cupti_buffer third = borrow_buffer();
    vl_cupti_return_buffer(first, put_kernels(first, 0, 2, 1));
    vl_cupti_return_buffer(third, put_kernels(third, 0, 3, 1));
    end_trace();
    expect_exported(4);
    for (size_t i = 0; i < seen_count; i++)
        EXPECT(seen[i].event.correlation_id == i,
               "buffers were not converted in the order of their arrival");

    set_activity("three threads return buffers while a fourth flushes");
    begin_trace();
    on_threads(THREADS, produce_or_convert);
    end_trace();
    expect_exported((size_t)2 * (THREADS - 1) * ROUNDS);
    for (uint32_t id = 0; id < seen_count; id++) record_event(id);

    set_activity("it was destroyed with filled buffers");
    begin_trace();
    send_buffer_of(1, 2);
    destroy_profiler();
}

static void cap(void) {
    config.max_buffers = 4;
    begin_trace();
    size_t lent = 0;
    for (size_t i = 0; i < VL_COUNT(held); i++) {
        held[lent] = vl_cupti_request_buffer();
        lent += held[lent].data != NULL;
    }
    EXPECT(lent == 4, "with max_buffers 4, it lent %zu at once", lent);
    vl_cupti_return_buffer(held[0], 0);
    send_buffer_of(1, 1);
    end_trace();
    expect_exported(1);
}

static void expect_still_usable(vl_cupti_buffer lent, const char *after) {
    EXPECT(!heap_has_freed(lent.data), "%s freed a buffer that CUPTI still held", after);
    memset(lent.data, 0, lent.bytes);
}

static void lent_at_the_end(void) {
    begin_trace();
    const vl_cupti_buffer straddling = borrow_buffer(), orphan = borrow_buffer();
    end_trace();
    expect_still_usable(straddling, "the stop");
    const size_t old_bytes = put_kernels(straddling, 0, 1, 1);

    vl_cupti_set_clock(MIDDLE + 500);
    EXPECT(ops.start(profiler, NULL) == VL_OK, "it did not start again");
    for (size_t i = 0; i < 4; i++) {
        held[i] = borrow_buffer();
        EXPECT(!overlap(held[i], straddling) && !overlap(held[i], orphan),
               "a buffer was lent twice at once");
    }
    for (size_t i = 0; i < 4; i++) vl_cupti_return_buffer(held[i], 0);
    vl_cupti_return_buffer(straddling, put_kernels(straddling, old_bytes, 100, 1));
    end_trace();
    set_activity("a buffer came back with one record of the last trace, and one of this");
    EXPECT(seen_count + all_dropped() >= 1, "this trace's record was lost, and not counted");
    for (size_t i = 0; i < seen_count; i++) SAME(seen[i].event.correlation_id, 100);
    set_activity("%s", "");

    ops.destroy(profiler);
    expect_still_usable(orphan, "the destroy");
    vl_cupti_return_buffer(orphan, put_kernels(orphan, 0, 1, 1));
}

const test_case buffer_cases[] = {
    {"prof.pool.shape", MUST, ALWAYS, shape,
     "Buffers have the size asked for, are aligned to 8 bytes, and have one holder at a time."},
    {"prof.pool.reuse", MUST, ALWAYS, reuse,
     "A buffer that comes back empty, or after the stop, is the next to be lent."},
    {"prof.pool.oom", MUST, ALWAYS, out_of_memory,
     "With no host memory a request gives no buffer, tracing goes on, losses are counted, and "
     "nothing leaks."},
    {"prof.pool.cache", MUST, ALWAYS, cache,
     "Filled buffers are converted once each, in the order of their arrival, and freed once."},
    {"prof.pool.cap", MUST, ALWAYS, cap,
     "No more than max_buffers exist, however many CUPTI asks for."},
    {"prof.pool.lent", MUST, ALWAYS, lent_at_the_end,
     "A buffer that is still lent stays valid through a stop and a destroy, and is not lent "
     "again."},
    {0}};
