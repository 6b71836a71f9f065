/* Records of memory, overhead, waits, the environment and markers. */
#include "fixture.h"

static void residency(void) {
    CUpti_ActivityMemory record = {.kind = CUPTI_ACTIVITY_KIND_MEMORY,
                                   .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                   .address = 0x7f1200000000,
                                   .bytes = 0x100000007,
                                   .start = MIDDLE,
                                   .end = MIDDLE + 50,
                                   .deviceId = 2};
    begin_trace();
    DELIVER(record);
    record.memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED, record.start++, record.end = 0;
    DELIVER(record);
    end_trace();
    const vl_profile_event *event = event_named("Memory device");
    SAME(event->type, VL_PROFILE_MEMORY_RESIDENCY);
    SAME(event->stream, 0);
    SAME(event->device, 2);
    SAME(event->end_ns, MIDDLE + 50);
    SAME(event->details.memory.address, 0x7f1200000000);
    SAME(event->details.memory.bytes, 0x100000007);
    SAME(event->details.memory.kind, VL_PROFILE_DEVICE);
    set_activity("a block that was never freed");
    SAME(event_named("Memory pinned")->end_ns, MIDDLE + 2);
}

/* One of each kind from 0 to 9, each at MIDDLE plus 100 times its kind. */
static void trace_counters(int64_t length) {
    begin_trace();
    for (uint32_t kind = 0; kind <= 9; kind++) {
        const uint64_t start = MIDDLE + 100 * kind;
        vl_cupti_add_record(&(CUpti_ActivityUnifiedMemoryCounter3){
            .kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
            .counterKind = (CUpti_ActivityUnifiedMemoryCounterKind)kind,
            .value = 0x100000007,
            .start = start,
            .end = start + (uint64_t)length,
            .srcId = 2,
            .dstId = 3,
            .streamId = 31});
    }
    end_trace();
}

static void unified(void) {
    static const char *const names[] = {
        "<UNKNOWN>",         "UM_BYTES_TRANSFER_HTOD", "UM_BYTES_TRANSFER_DTOH",
        "UM_CPU_PAGE_FAULT", "UM_GPU_PAGE_FAULT",      "UM_THRASHING",
        "UM_THROTTLING",     "UM_REMOTE_MAP",          "UM_BYTES_TRANSFER_DTOD",
        "<UNKNOWN>"};
    trace_counters(40);
    for (size_t kind = 0; kind <= 9; kind++) {
        SAME(event_at(MIDDLE + 100 * kind)->type, VL_PROFILE_UNIFIED_MEMORY);
        SAME_TEXT(event_at(MIDDLE + 100 * kind)->name, names[kind]);
    }
}

static void unified_fields(void) {
    for (int64_t length = 40; length >= -40; length -= 40) {
        trace_counters(length);
        for (size_t kind = 1; kind <= 8; kind++) {
            set_activity("a counter of kind %zu that lasts %d ns", kind, (int)length);
            const vl_profile_event *event = event_at(MIDDLE + 100 * kind);
            const bool has_end = length > 0 && kind != 3 && kind != 5 && kind != 7;
            SAME(event->device, 2);
            SAME(event->details.copy.destination, 3);
            SAME(event->stream, 0x10000000 + kind);
            SAME(event->details.copy.bytes, kind <= 2 || kind == 8 ? 0x100000007 : 0);
            SAME(event->end_ns, event->start_ns + (has_end ? 40 : 1));
        }
    }
}

static void overhead(void) {
    static const struct {
        uint32_t kind, owner;
        const char *name;
        uint64_t thread, stream;
        uint32_t device;
    } rows[] = {
        {1, CUPTI_ACTIVITY_OBJECT_PROCESS, "COMPILER", 71, VL_UNKNOWN_64, 0},
        {1 << 16, CUPTI_ACTIVITY_OBJECT_THREAD, "BUFFER_FLUSH", 71, VL_UNKNOWN_64, 0},
        {2 << 16, CUPTI_ACTIVITY_OBJECT_STREAM, "INSTRUMENTATION", VL_UNKNOWN_64, 72, 2},
        {3 << 16, CUPTI_ACTIVITY_OBJECT_DEVICE, "RESOURCE", VL_UNKNOWN_64, VL_UNKNOWN_64, 2},
        {77, CUPTI_ACTIVITY_OBJECT_CONTEXT, "Overhead::UNKNOWN:77", VL_UNKNOWN_64, VL_UNKNOWN_64,
         2}};
    begin_trace();
    for (size_t i = 0; i < VL_COUNT(rows); i++)
        DELIVER(overhead_record(MIDDLE + i, rows[i].kind, rows[i].owner));
    DELIVER(overhead_record(MIDDLE + 9, 1, CUPTI_ACTIVITY_OBJECT_UNKNOWN));
    end_trace();
    expect_exported(VL_COUNT(rows));
    for (size_t i = 0; i < VL_COUNT(rows); i++) {
        const vl_profile_event *event = event_at(MIDDLE + i);
        set_activity("an owner of kind %u", rows[i].owner);
        SAME(event->type, VL_PROFILE_OVERHEAD);
        SAME_TEXT(event->name, rows[i].name);
        SAME(event->thread, rows[i].thread);
        SAME(event->stream, rows[i].stream);
        SAME(event->device, rows[i].device);
    }
}

static void waits(void) {
    static const char *const names[] = {"cuEventSynchronize", "cuStreamWaitEvent",
                                        "cuStreamSynchronize", "cuCtxSynchronize"};
    begin_trace();
    for (uint32_t type = 1; type <= 4; type++) {
        CUpti_ActivitySynchronization2 record = wait_record(type, type);
        if (type % 2) record.end = record.start;
        DELIVER(record);
    }
    end_trace();
    for (uint32_t type = 1; type <= 4; type++) {
        const vl_profile_event *event = record_event(type);
        SAME(event->type, VL_PROFILE_GENERIC);
        SAME_TEXT(event->name, names[type - 1]);
        SAME(event->context, 21);
        SAME(event->end_ns, event->start_ns + (type % 2 ? 1 : 6));
    }
}

static void environment(void) {
    static const struct {
        const char *name;
        uint64_t kind, value;
    } metrics[] = {{"sm_clock_mhz", 1, 1001},
                   {"memory_clock_mhz", 1, 2001},
                   {"gpu_temp_c", 2, 1002},
                   {"power_mw", 3, 1003}};
    begin_trace();
    for (uint32_t kind = 0; kind <= 4; kind++)
        vl_cupti_add_record(&(CUpti_ActivityEnvironment){
            .kind = CUPTI_ACTIVITY_KIND_ENVIRONMENT,
            .deviceId = 2,
            .timestamp = MIDDLE + kind,
            .environmentKind = (CUpti_ActivityEnvironmentKind)kind,
            .data.speed = {.smClock = 1000 + kind, .memoryClock = 2000 + kind}});
    end_trace();
    expect_exported(VL_COUNT(metrics));
    for (size_t i = 0; i < VL_COUNT(metrics); i++) {
        const vl_profile_event *event = event_named(metrics[i].name);
        SAME(event->type, VL_PROFILE_ENVIRONMENT);
        SAME(event->details.metric, metrics[i].value);
        SAME(event->device, 2);
        SAME(event->start_ns, MIDDLE + metrics[i].kind);
        SAME(event->end_ns, event->start_ns);
    }
}

static void send_alone(CUpti_ActivityMarker2 marker) {
    const vl_cupti_buffer lent = borrow_buffer();
    vl_cupti_return_buffer(lent, put_record(lent, 0, &marker));
}

static void marker_pairs(void) {
    CUpti_ActivityMarker2 outer = marker_record(5, MIDDLE, "outer");
    outer.domain = "training";
    begin_trace();
    send_alone(outer);
    send_alone(marker_record(6, MIDDLE + 10, "inner"));
    send_alone(marker_record(6, MIDDLE + 20, NULL));
    send_alone(marker_record(7, MIDDLE + 25, "crossing"));
    send_alone(marker_record(5, MIDDLE + 30, NULL));
    send_alone(marker_record(7, MIDDLE + 40, NULL));
    end_trace();
    expect_exported(3);
    const vl_profile_event *event = event_named("outer");
    SAME(event->type, VL_PROFILE_MARKER_RANGE);
    SAME(event->start_ns, MIDDLE);
    SAME(event->end_ns, MIDDLE + 30);
    SAME(event->thread, 91);
    SAME(event->graph_id, 0);
    SAME(event->details.marker.id, 5);
    SAME_TEXT(event->nvtx_range, "training");
    SAME_TEXT(entry_of(event)->label, "NVTX:training:outer");
    SAME_TEXT(entry_of(event_named("inner"))->label, "NVTX:inner");
    SAME(event_named("inner")->end_ns, MIDDLE + 20);
    SAME(event_named("crossing")->end_ns, MIDDLE + 40);
}

/* A payload is a number; one of any other kind is empty. */
static void deliver_data(uint32_t id, CUpti_MetricValueKind kind, uint64_t value) {
    vl_cupti_add_record(&(CUpti_ActivityMarkerData2){.kind = CUPTI_ACTIVITY_KIND_MARKER_DATA,
                                                     .id = id,
                                                     .payloadKind = kind,
                                                     .payload.metricValueUint64 = value});
}

static void marker_strays(void) {
    CUpti_ActivityMarker2 start = marker_record(9, MIDDLE, "of a stream"),
                          end = marker_record(9, MIDDLE + 1, NULL);
    start.objectKind = end.objectKind = CUPTI_ACTIVITY_OBJECT_STREAM;
    begin_trace();
    DELIVER(marker_record(5, MIDDLE, "first"));
    DELIVER(marker_record(5, MIDDLE + 5, "repeated"));
    deliver_data(5, CUPTI_METRIC_VALUE_KIND_UINT64, 42);
    deliver_data(5, CUPTI_METRIC_VALUE_KIND_FORCE_INT, 43);
    DELIVER(marker_record(5, MIDDLE + 10, NULL));
    DELIVER(marker_record(5, MIDDLE + 20, NULL));
    deliver_data(5, CUPTI_METRIC_VALUE_KIND_UINT64, 44);
    DELIVER(marker_record(6, MIDDLE + 30, "unclosed"));
    DELIVER(start);
    DELIVER(end);
    end_trace();
    expect_exported(1);
    const vl_profile_event *event = event_named("first");
    SAME(event->start_ns, MIDDLE);
    SAME(event->end_ns, MIDDLE + 10);
    SAME_TEXT(event->details.marker.payload, "42");
}

const test_case other_record_cases[] = {
    {"prof.activity.residency", MUST, ALWAYS, residency,
     "A block's lifetime is named by its kind of memory, lies on stream 0, and has an end even if "
     "it was never freed."},
    {"prof.activity.unified", MUST, ALWAYS, unified,
     "Each of unified memory's counters has its name."},
    {"prof.activity.unified_fields", MUST, ALWAYS, unified_fields,
     "Such a counter has its devices, a stream of its own, bytes only if it is a transfer, and an "
     "end after its start."},
    {"prof.activity.overhead", MUST, ALWAYS, overhead,
     "Overhead is named by its kind and placed by its owner; with no owner it gives no event."},
    {"prof.activity.sync", MUST, ALWAYS, waits,
     "Each kind of wait is exported under its function's name, and lasts at least a nanosecond."},
    {"prof.activity.environment", MUST, ALWAYS, environment,
     "Clocks, temperature and power each give an event of no length, and other readings give "
     "none."},
    {"prof.marker.pairs", MUST, ALWAYS, marker_pairs,
     "A marker's start and end become one range, with the start's name, thread and domain."},
    {"prof.marker.strays", MUST, ALWAYS, marker_strays,
     "Data sets an open range's payload; a repeated start, or a marker with no partner or no "
     "thread, gives no event."},
    {0}};
