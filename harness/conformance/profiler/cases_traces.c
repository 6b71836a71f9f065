/* Starting, stopping and exporting. */
#include "fixture.h"

#include <inttypes.h>

static void lifecycle(void) {
    vl_cupti_set_delivery(&(vl_cupti_delivery){.late = true, .only_if_forced = true});
    config.max_calls = config.max_records = 2;
    create_profiler();
    make(launch_call(1, 1));
    for (uint32_t first = 10; first <= 20; first += 10) {
        set_activity("in trace %u, whose records wait for a forced flush", first / 10);
        const uint32_t count = first == 10 ? 3 : 2;
        begin_trace();
        const vl_status again = ops.start(profiler, NULL);
        EXPECT(again == VL_ERR_STATE, "a second start gave %s, and not STATE",
               vl_status_name(again));
        for (uint32_t i = 0; i < count; i++) make(launch_call(first + i, 1));
        deliver_kernels(first, count);
        end_trace();
        make(launch_call(2, 1));
        DELIVER(kernel_record(2, 1));
        vl_cupti_report_dropped(5);
        read_export();
        expect_exported(4);
        SAME(call_event(first + 1)->correlation_id, record_event(first + 1)->correlation_id);
        SAME(all_dropped(), 2 * (count - 2));
        EXPECT(vl_cupti_is_idle(), "after the stop, it still holds CUPTI");
    }
    destroy_profiler();
}

static void records_only(void) {
    config.records_only = true;
    config.max_calls = 2;
    begin_trace();
    for (uint32_t id = 1; id <= 3; id++) launch_under("step", id, 1);
    deliver_kernels(1, 2);
    end_trace();
    SAME(count_from(VL_SOURCE_CALLBACK), 0);
    SAME_TEXT(record_event(2)->annotation, "step");
    SAME(summary.dropped[VL_DROP_CALL_LIMIT], 1);
    EXPECT(*summary.warning, "it gives no warning of the dropped call");
}

static void expect_a_working_trace(void) {
    begin_trace();
    make(launch_call(1, 1));
    DELIVER(kernel_record(1, 1));
    end_trace();
    expect_exported(2);
}

static void failed_start(void) {
    create_profiler();
    for (uint64_t nth = 1;; nth++) {
        set_activity("call %" PRIu64 " that sets CUPTI up was made to fail", nth);
        vl_cupti_set_clock(BEGIN);
        vl_cupti_fail_setup(nth);
        const vl_status status = ops.start(profiler, NULL);
        if (!vl_cupti_fail_setup(0)) {
            if (nth == 1) UNEXERCISED("it made no call that sets CUPTI up");
            break;
        }
        if (status == VL_OK) {
            make(launch_call(1, 1));
            DELIVER(kernel_record(1, 1));
            end_trace();
            EXPECT(!seen_count, "the start succeeded, and gave a trace that may lack anything");
        }
        EXPECT(vl_cupti_is_idle(), "the failed start left CUPTI held, or records enabled");
        expect_a_working_trace();
    }
    destroy_profiler();
}

static void CUPTIAPI count_call(void *count, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void *data) {
    (void)domain, (void)id, (void)data;
    ++*(int *)count;
}

static void held(void) {
    CUpti_SubscriberHandle other = NULL;
    vl_error error = {0};
    int callbacks = 0;
    create_profiler();
    cuptiSubscribe(&other, count_call, &callbacks);
    cuptiEnableDomain(1, other, CUPTI_CB_DOMAIN_DRIVER_API);
    const vl_status status = ops.start(profiler, &error);
    EXPECT(status == VL_ERR_STATE && *error.message,
           "with CUPTI held by another profiler, start gave %s, and not STATE with a reason",
           vl_status_name(status));
    make(launch_call(1, 1));
    EXPECT(callbacks == 2, "the other profiler lost its callbacks");
    cuptiUnsubscribe(other);
    expect_a_working_trace();
}

static void expect_line(const vl_profile_event *event, vl_line_kind line, uint64_t line_id) {
    const vl_profile_entry *entry = entry_of(event);
    set_activity("the event '%s'", event->name);
    SAME(entry->line, line);
    if (line == VL_LINE_THREAD || line == VL_LINE_STREAM) SAME(entry->line_id, line_id);
}

static void lines(void) {
    CUpti_ActivitySynchronization2 on_a_stream = wait_record(5, 3);
    on_a_stream.streamId = 32;
    begin_trace();
    make(launch_call(1, 1));
    DELIVER(kernel_record(1, 1));
    DELIVER(copy_record(2, 1));
    DELIVER(memset_record(3));
    DELIVER(wait_record(4, 4));
    DELIVER(on_a_stream);
    DELIVER(marker_record(1, MIDDLE, "range"));
    DELIVER(marker_record(1, MIDDLE + 1, NULL));
    DELIVER(overhead_record(MIDDLE + 101, 1, CUPTI_ACTIVITY_OBJECT_THREAD));
    DELIVER(overhead_record(MIDDLE + 102, 1, CUPTI_ACTIVITY_OBJECT_STREAM));
    DELIVER(overhead_record(MIDDLE + 103, 1, CUPTI_ACTIVITY_OBJECT_DEVICE));
    vl_cupti_add_record(
        &(CUpti_ActivityEnvironment){.kind = CUPTI_ACTIVITY_KIND_ENVIRONMENT,
                                     .timestamp = MIDDLE,
                                     .environmentKind = CUPTI_ACTIVITY_ENVIRONMENT_POWER});
    end_trace();
    expect_line(call_event(1), VL_LINE_THREAD, thread_here());
    for (uint32_t id = 1; id <= 3; id++) expect_line(record_event(id), VL_LINE_STREAM, 31);
    expect_line(record_event(4), VL_LINE_DEVICE, 0);
    expect_line(record_event(5), VL_LINE_STREAM, 32);
    expect_line(event_named("range"), VL_LINE_THREAD, 91);
    expect_line(event_at(MIDDLE + 101), VL_LINE_THREAD, 71);
    expect_line(event_at(MIDDLE + 102), VL_LINE_STREAM, 72);
    expect_line(event_at(MIDDLE + 103), VL_LINE_DEVICE, 0);
    expect_line(event_named("power_mw"), VL_LINE_COUNTER, 0);
}

static void window(void) {
    static const struct {
        uint64_t start, end;
        uint32_t device;
        bool kept;
    } spans[] = {{BEGIN, END, 0, true},        {BEGIN - 1, MIDDLE, 0, false},
                 {MIDDLE, END + 1, 0, false},  {MIDDLE, MIDDLE - 1, 0, false},
                 {MIDDLE, MIDDLE, 0, true},    {END, END, DEVICES - 1, true},
                 {MIDDLE, END, DEVICES, false}};
    for (size_t i = 0; i < VL_COUNT(spans); i++) {
        set_activity("an event from %" PRIu64 " to %" PRIu64
                     " on device %u of %d, in a trace from %d to %d",
                     spans[i].start, spans[i].end, spans[i].device, DEVICES, BEGIN, END);
        CUpti_ActivityKernel10 record = kernel_record(1, spans[i].device);
        vl_cupti_call call = launch_call(1, spans[i].device);
        call.start_ns = record.start = spans[i].start;
        call.end_ns = record.end = spans[i].end;
        begin_trace();
        make(call);
        DELIVER(record);
        end_trace();
        expect_exported(spans[i].kept ? 2 : 0);
        for (size_t kept = 0; kept < seen_count; kept++)
            SAME(seen[kept].entry.offset_ns, spans[i].start - BEGIN);
    }
}

const test_case trace_cases[] = {
    {"prof.trace.lifecycle", MUST, ALWAYS, lifecycle,
     "A second start is STATE, a stop flushes everything, and a trace has nothing from outside "
     "it."},
    {"prof.trace.activity_only", MUST, ALWAYS, records_only,
     "Calls that are not exported still annotate records, and their drops are still reported."},
    {"prof.trace.failed_start", MUST, ALWAYS, failed_start,
     "A failure in setting up CUPTI gives an error or an empty trace, and the next start works."},
    {"prof.trace.held", MUST, ALWAYS, held,
     "If another profiler holds CUPTI, start says so and leaves that one alone."},
    {"prof.export.lines", MUST, ALWAYS, lines,
     "Each event goes on the line of its thread, its stream, a counter or its device."},
    {"prof.export.window", MUST, ALWAYS, window,
     "An event outside the trace, on an unknown device or ending before it starts is dropped; the "
     "rest keep their offsets."},
    {0}};
