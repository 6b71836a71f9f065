/* Limits, and the counts of what is dropped. */
#include "fixture.h"

#include <inttypes.h>

static uint64_t dropped_records(void) {
    return summary.dropped[VL_DROP_RECORD_LIMIT] + summary.dropped[VL_DROP_BUFFER];
}

static void records(void) {
    const CUpti_ActivityKernel10 other = {.kind = CUPTI_ACTIVITY_KIND_DEVICE_ATTRIBUTE};
    config.max_records = 4;
    begin_trace();
    send_buffer_of(0, 3);
    if (ops.flush) ops.flush(profiler, NULL);
    send_buffer_of(3, 3);
    send_buffer_of(6, 4);
    end_trace();
    set_activity("10 records came in 3 buffers, under a limit of 4");
    expect_exported(4);
    for (uint32_t id = 0; id < 4; id++) record_event(id);
    SAME(dropped_records(), 6);

    set_activity("a record of an unknown kind and 4 kernels came, under a limit of 4");
    begin_trace();
    const vl_cupti_buffer lent = borrow_buffer();
    vl_cupti_return_buffer(lent, put_kernels(lent, put_record(lent, 0, &other), 0, 4));
    end_trace();
    expect_exported(3);
    SAME(dropped_records(), 1);
}

static void buffers(void) {
    config.max_records = 20;
    begin_trace();
    need_heap();
    for (uint32_t i = 0; i < 4; i++) send_buffer_of(10 * i, 10);
    const uint64_t steady = heap_now().live_bytes;
    for (uint32_t i = 4; i < 200; i++) send_buffer_of(10 * i, 10);
    EXPECT(heap_now().live_bytes <= steady, "past the limit, its memory grew from %s to %s",
           size_text(steady), size_text(heap_now().live_bytes));
    end_trace();
    expect_exported(20);
    SAME(summary.dropped[VL_DROP_BUFFER], 1980);
}

/* Any gap between reading a count and raising it is widest where the subject allocates. */
static void call_often(size_t thread) {
    for (uint32_t i = 0; i < 500; i++) make(launch_call(1000 * (uint32_t)thread + i, 1));
}

static void calls(void) {
    for (config.max_calls = 1; config.max_calls < 4000;
         config.max_calls = 3 * config.max_calls + 1) {
        set_activity("8 threads made 4000 calls, under a limit of %" PRIu64, config.max_calls);
        begin_trace();
        on_threads(8, call_often);
        if (ops.push_scope) launch_under("too late", 9000, 1);
        DELIVER(kernel_record(9000, 1));
        end_trace();
        SAME(count_from(VL_SOURCE_CALLBACK), config.max_calls);
        SAME(summary.dropped[VL_DROP_CALL_LIMIT], 4000 + !!ops.push_scope - config.max_calls);
        SAME_TEXT(record_event(9000)->annotation, "");
        destroy_profiler();
    }
}

static void zero(void) {
    enum { COUNT = 300 };
    config.max_calls = config.max_records = config.max_annotations = config.max_buffers = 0;
    config.buffer_bytes = 1024;
    NEED(push_scope);
    begin_trace();
    for (uint32_t id = 0; id < COUNT; id++) launch_under(text_of("step %u", id), id, 1);
    deliver_kernels(0, COUNT);
    end_trace();
    expect_exported((size_t)2 * COUNT);
    SAME(all_dropped(), 0);
    for (uint32_t id = 0; id < COUNT; id++)
        SAME_TEXT(record_event(id)->annotation, text_of("step %u", id));
}

static void lose_calls(void) {
    for (uint32_t id = 0; id < 12; id++) make(launch_call(id, 1));
}

static void lose_records(void) { send_buffer_of(0, 13); }

static void lose_buffer(void) {
    send_buffer_of(0, 10);
    send_buffer_of(10, 4);
}

static void lose_in_driver(void) {
    vl_cupti_report_dropped(0x100000005);
    send_buffer_of(0, 1);
}

static void lose_to_device(void) { DELIVER(kernel_record(1, DEVICES)); }

static void lose_to_time(void) {
    CUpti_ActivityKernel10 unfinished = kernel_record(1, 1);
    unfinished.start = unfinished.end = 0;
    DELIVER(unfinished);
}

static void lose_markers(void) {
    DELIVER(marker_record(1, MIDDLE, NULL));
    DELIVER(marker_record(2, MIDDLE, "unclosed"));
}

static void lose_nothing(void) {
    make(launch_call(1, 1));
    DELIVER(kernel_record(1, 1));
}

static void accounted(void) {
    static const struct {
        const char *what;
        void (*lose)(void);
        vl_drop_reason reason;
        uint64_t exported, dropped;
    } losses[] = {{"the limit of calls", lose_calls, VL_DROP_CALL_LIMIT, 10, 2},
                  {"the limit of records", lose_records, VL_DROP_RECORD_LIMIT, 10, 3},
                  {"a dropped buffer", lose_buffer, VL_DROP_BUFFER, 10, 4},
                  {"CUPTI's own drops", lose_in_driver, VL_DROP_DRIVER, 1, 0x100000005},
                  {"an unknown device", lose_to_device, VL_DROP_BAD_DEVICE, 0, 1},
                  {"times of 0", lose_to_time, VL_DROP_BAD_TIME, 0, 1},
                  {"stray markers", lose_markers, VL_DROP_STRAY_MARKER, 0, 2},
                  {"no loss", lose_nothing, VL_DROP_NO_MEMORY, 2, 0}};
    config.max_calls = config.max_records = 10;
    for (size_t i = 0; i < VL_COUNT(losses); i++) {
        set_activity("with %s", losses[i].what);
        begin_trace();
        losses[i].lose();
        end_trace();
        expect_exported(losses[i].exported);
        expect_same(summary.dropped[losses[i].reason], losses[i].dropped,
                    "that reason's count (of drops)");
        SAME(all_dropped(), losses[i].dropped);
        EXPECT(!*summary.warning == !losses[i].dropped, "it %s",
               *summary.warning ? "warns" : "gives no warning");
    }
    if (!heap_now().made) return;
    set_activity("with no host memory");
    begin_trace();
    fail_heap(1, true);
    make(launch_call(1, 1));
    fail_heap(0, false);
    end_trace();
    SAME(summary.dropped[VL_DROP_NO_MEMORY], 1 - seen_count);
}

const test_case limit_cases[] = {
    {"prof.limit.activity", MUST, ALWAYS, records,
     "The earliest records up to the limit are kept, across buffers, and each later one is "
     "counted."},
    {"prof.limit.buffers", MUST, ALWAYS, buffers,
     "Past that limit, buffers are counted as dropped and reclaimed, so memory stays bounded."},
    {"prof.limit.callback", MUST, ALWAYS, calls,
     "Exactly the limit of calls is kept over all threads; a later one is counted, and annotates "
     "nothing."},
    {"prof.limit.zero", MUST, ALWAYS, zero, "For every limit, 0 means none."},
    {"prof.drop.accounted", MUST, ALWAYS, accounted,
     "Each loss has a 64-bit count by its reason, and there is a warning exactly when one is not "
     "0."},
    {0}};
