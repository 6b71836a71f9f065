/* Records of kernels, copies, memsets and graphs, and reading a buffer of them. */
#include "fixture.h"

static void expect_ids(const vl_profile_event *event, uint32_t device, uint32_t channel_type) {
    set_activity("the record of a %s", event->type == VL_PROFILE_KERNEL ? "kernel" : event->name);
    SAME(event->start_ns, MIDDLE + 10 * event->correlation_id + 3);
    SAME(event->end_ns, MIDDLE + 10 * event->correlation_id + 9);
    SAME(event->device, device);
    SAME(event->context, 21);
    SAME(event->stream, 31);
    SAME(event->graph_id, 41);
    SAME(event->graph_node_id, 0x5100000051);
    SAME(event->channel_id, 61);
    SAME(event->channel_type, channel_type);
}

static void kernel(void) {
    CUpti_ActivityKernel10 with_high_ids = kernel_record(5, 0);
    with_high_ids.streamId = 0x80000001, with_high_ids.contextId = 0x80000002;
    begin_trace();
    DELIVER(kernel_record(1, 3));
    DELIVER(copy_record(2, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD));
    DELIVER(peer_copy_record(3));
    DELIVER(memset_record(4));
    DELIVER(with_high_ids);
    end_trace();
    const vl_profile_event *event = record_event(1);
    const vl_kernel_details *details = &event->details.kernel;
    SAME(event->type, VL_PROFILE_KERNEL);
    SAME_TEXT(event->name, "scale");
    SAME(details->registers, 24);
    SAME(details->static_shared, 512);
    SAME(details->dynamic_shared, 1024);
    for (size_t i = 0; i < 3; i++) {
        SAME(details->grid[i], 11 + i);
        SAME(details->block[i], ((int[]){16, 4, 2})[i]);
    }
    SAME(record_event(5)->stream, 0x80000001);
    SAME(record_event(5)->context, 0x80000002);
    expect_ids(event, 3, CUPTI_CHANNEL_TYPE_COMPUTE);
    expect_ids(record_event(2), 1, CUPTI_CHANNEL_TYPE_ASYNC_MEMCPY);
    expect_ids(record_event(3), 2, CUPTI_CHANNEL_TYPE_ASYNC_MEMCPY);
    expect_ids(record_event(4), 1, CUPTI_CHANNEL_TYPE_ASYNC_MEMCPY);
}

static void expect_copy(const vl_profile_event *event, uint32_t type, vl_copy_details expected) {
    static const char *const names[] = {"MemcpyH2D", "MemcpyD2H", "MemcpyD2D", "MemcpyP2P",
                                        "MemcpyOther"};
    const vl_copy_details *copy = &event->details.copy;
    SAME(event->type, type);
    SAME_TEXT(event->name, names[type - VL_PROFILE_MEMCPY_H2D]);
    SAME(copy->bytes, 0x100000007);
    SAME(copy->destination, expected.destination);
    SAME(copy->async, expected.async);
    SAME(copy->copy_kind, expected.copy_kind);
    SAME(copy->source_kind, expected.source_kind);
    SAME(copy->destination_kind, expected.destination_kind);
}

static void copy(void) {
    static const uint32_t types[11] = {[1] = VL_PROFILE_MEMCPY_H2D,
                                       [2] = VL_PROFILE_MEMCPY_D2H,
                                       [8] = VL_PROFILE_MEMCPY_D2D,
                                       [10] = VL_PROFILE_MEMCPY_P2P};
    begin_trace();
    for (uint8_t kind = 0; kind <= 10; kind++) {
        CUpti_ActivityMemcpy6 record = copy_record(kind, kind);
        record.flags = kind % 2;
        DELIVER(record);
    }
    DELIVER(peer_copy_record(20));
    end_trace();
    for (uint8_t kind = 0; kind <= 10; kind++) {
        set_activity("a copy of kind %d", kind);
        expect_copy(record_event(kind), types[kind] ? types[kind] : VL_PROFILE_MEMCPY_OTHER,
                    (vl_copy_details){0, 1, kind % 2, kind, VL_PROFILE_PINNED, VL_PROFILE_DEVICE});
    }
    set_activity("a copy from device 2 to device 3");
    SAME(record_event(20)->device, 2);
    expect_copy(record_event(20), VL_PROFILE_MEMCPY_P2P,
                (vl_copy_details){0, 3, 1, 10, VL_PROFILE_DEVICE, VL_PROFILE_ARRAY});
}

static void fill(void) {
    CUpti_ActivityMemset4 instant = memset_record(2);
    instant.end = instant.start, instant.memoryKind = VL_PROFILE_MANAGED, instant.flags = 0;
    begin_trace();
    DELIVER(memset_record(1));
    DELIVER(instant);
    end_trace();
    const vl_profile_event *event = record_event(1);
    SAME(event->type, VL_PROFILE_MEMSET);
    SAME_TEXT(event->name, "Memset device");
    SAME(event->details.memory.bytes, 0x100000007);
    SAME(event->details.memory.kind, VL_PROFILE_DEVICE);
    SAME(event->details.memory.async, 1);
    event = record_event(2);
    SAME_TEXT(event->name, "Memset managed");
    SAME(event->end_ns, instant.start + 1);
    SAME(event->details.memory.async, 0);
}

static void graph(void) {
    begin_trace();
    DELIVER(graph_record(1));
    end_trace();
    const vl_profile_event *event = record_event(1);
    SAME(event->type, VL_PROFILE_GRAPH);
    SAME_TEXT(event->name, "CudaGraphExec:7");
    SAME(event->graph_id, 7);
    SAME(event->thread, VL_UNKNOWN_64);
    SAME(event->device, 1);
    SAME(event->stream, 31);
    SAME(event->end_ns - event->start_ns, 6);
    SAME(event->details.graph.callback_id, 0);
}

static void unknown(void) {
    const CUpti_ActivityKernel10 other = {.kind = CUPTI_ACTIVITY_KIND_DEVICE_ATTRIBUTE};
    begin_trace();
    const vl_cupti_buffer lent = borrow_buffer();
    const size_t offset = put_record(lent, put_kernels(lent, 0, 1, 1), &other);
    vl_cupti_return_buffer(lent, put_kernels(lent, offset, 2, 1));
    end_trace();
    expect_exported(2);
    record_event(2);
    SAME(all_dropped(), 0);
}

/* The buffer goes on after its valid part with records that look right. */
static void expect_cut(size_t valid_bytes, size_t whole, bool is_bad, uint32_t second_kind) {
    begin_trace();
    const vl_cupti_buffer lent = borrow_buffer();
    const size_t size = put_kernels(lent, 0, 1, 3) / 3;
    memcpy(lent.data + size, &second_kind, sizeof second_kind);
    vl_cupti_return_buffer(lent, valid_bytes);
    send_buffer_of(9, 1);
    end_trace();
    expect_exported(whole + 1);
    record_event(9);
    SAME(summary.dropped[VL_DROP_CORRUPT], is_bad);
}

static void corrupt(void) {
    const size_t size = vl_cupti_record_bytes(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    config.buffer_bytes = 4096;
    for (size_t valid = 0; valid <= 2 * size; valid++) {
        set_activity("a buffer with %zu valid bytes, and records of %zu", valid, size);
        expect_cut(valid, valid / size, valid % size, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    }
    set_activity("the second of three records has no valid kind");
    expect_cut(3 * size, 1, true, CUPTI_ACTIVITY_KIND_INVALID);
    expect_cut(3 * size, 1, true, 0x7fff0000);
}

const test_case record_cases_of_work[] = {
    {"prof.activity.kernel", MUST, ALWAYS, kernel,
     "A kernel's record keeps every field, and those of copies and memsets keep the same ids."},
    {"prof.activity.copy", MUST, ALWAYS, copy,
     "A copy's kind gives its type and name, and a peer copy keeps its source and destination."},
    {"prof.activity.memset", MUST, ALWAYS, fill,
     "A memset is named by its kind of memory, and lasts at least a nanosecond."},
    {"prof.activity.graph", MUST, ALWAYS, graph,
     "A run of a whole graph is named by the graph's id, and has no thread."},
    {"prof.activity.unknown", MUST, ALWAYS, unknown,
     "A record of an unknown kind is passed over, and reading goes on."},
    {"prof.activity.corrupt", MUST, ALWAYS, corrupt,
     "Only a buffer's valid part is read; a bad record ends that buffer alone, and is counted."},
    {0}};
