#include "fixture.h"

#include <string.h>

/* Values that the adapter only passes on. They are aligned, as blocks must be. */
#define FAKE(n) ((void *)((uintptr_t)(n) << 20))
#define LARGE (5 * VL_GIB + 3)

static const entry_call *only_call_to(happening entry) {
    EXPECT(times_called(entry) == 1, "%s should be called once, but the adapter was asked for %s",
           entry_name(entry), entries_called());
    return &call_to(entry)->call;
}

#define EXPECT_PASSED(entry, condition)                                                            \
    EXPECT(condition, #entry                                                                       \
           " was not given its arguments, or its result was changed: " #condition " is false")

static void entry(void) {
    void *stream = NULL;
    begin_with_adapter();
    framework_streams[0] = stream_on(0);
    adapters.address = FAKE(1);
    vl_tensor_block on_host = allocated(HOST, LARGE);
    EXPECT_PASSED(CPURawAlloc,
                  only_call_to(AT_CPURawAlloc)->bytes == LARGE && on_host.pointer == FAKE(1));
    DO(deallocate, &on_host);
    EXPECT_PASSED(CPURawDelete, only_call_to(AT_CPURawDelete)->pointer == FAKE(1));
    expect_entries("CPURawAlloc CPURawDelete", "for a host block");

    DO(current_stream, 0, &stream);
    EXPECT_PASSED(CUDACurrentStream, stream == framework_streams[0]);
    expect_entries("CUDACurrentStream", "for the current stream");

    adapters.address = FAKE(2);
    vl_tensor_block on_device = allocated(0, LARGE + 1);
    EXPECT_PASSED(CUDARawAlloc, only_call_to(AT_CUDARawAlloc)->bytes == LARGE + 1 &&
                                    on_device.pointer == FAKE(2));
    DO(record_stream, &on_device, FAKE(3));
    EXPECT_PASSED(RecordStream, only_call_to(AT_RecordStream)->stream == FAKE(3));
    DO(deallocate, &on_device);
    EXPECT_PASSED(CUDARawDelete, only_call_to(AT_CUDARawDelete)->pointer == FAKE(2));
    expect_entries("CUDACurrentStream CUDARawAlloc RecordStream CUDARawDelete",
                   "for a device block");

    adapters.address = FAKE(4);
    vl_tensor_block pinned = allocated_pinned(LARGE + 2);
    const entry_call made = *only_call_to(AT_CUDARawHostAlloc);
    EXPECT_PASSED(CUDARawHostAlloc, made.bytes == LARGE + 2 && pinned.pointer == FAKE(4));
    DO(record_pinned, &pinned, FAKE(5), 0);
    const entry_call *noted = only_call_to(AT_CUDARecordHostAlloc);
    EXPECT_PASSED(CUDARecordHostAlloc, noted->pointer == FAKE(4) &&
                                           noted->context == made.context &&
                                           noted->stream == FAKE(5) && !noted->device);
    DO(free_pinned, &pinned);
    DO(empty_pinned_cache);
    expect_entries(
        "CUDARawHostAlloc CUDARecordHostAlloc CUDARawHostDelete CUDAHostAllocatorEmptyCache",
        "for a pinned block");
}

static void host(void) {
    begin_with_adapter();
    vl_tensor_block block = allocated(HOST, 100);
    DO(deallocate, &block);
    expect_entries("CPURawAlloc CPURawDelete", "for host data");
    void *scratch = workspace(HOST, 100);
    DO(free_workspace, HOST, scratch);
    EXPECT(!call_to(AT_CPURawDelete) || call_to(AT_CPURawDelete)->call.pointer == scratch,
           "another workspace was freed");
    expect_entries("CPURawAlloc CPURawDelete", "for host workspace");
}

static void expect_device_pair(const char *what) {
    EXPECT(!cuda_calls(VL_ALLOC_POINTS | ANY_FREE), "for %s, the dispatcher itself called %s", what,
           call_text(&cuda_call(VL_ALLOC_POINTS | ANY_FREE, 0)->event));
    EXPECT(!call_to(AT_CUDARawAlloc) ||
               call_to(AT_CUDARawAlloc)->call.stream == framework_streams[0],
           "%s was not asked for on the current stream", what);
    expect_entries("CUDACurrentStream CUDARawAlloc CUDARawDelete", text_of("for %s", what));
}

static void device(void) {
    begin_with_adapter();
    framework_streams[0] = stream_on(0);
    vl_tensor_block block = allocated(0, 100);
    DO(deallocate, &block);
    expect_device_pair("device data");
    void *scratch = workspace(0, 100);
    DO(free_workspace, 0, scratch);
    expect_device_pair("device workspace");
}

static void device_first(void) {
    void *stream = NULL;
    need_devices(2);
    begin_with_adapter();
    vl_tensor_block block = allocated(1, 100);
    DO(deallocate, &block);
    void *scratch = workspace(1, 100);
    DO(free_workspace, 1, scratch);
    DO(current_stream, 1, &stream);
    adapters.refuses = true;
    GIVES(VL_ERR_OOM, allocate, 1, 100, 64, &block);
    for (size_t i = 0; i < timeline_length(); i++) {
        const moment *next = moment_at(i);
        EXPECT(next->call.what == CUDA_CALL || next->current_device == 1,
               "%s was called for device 1 with device %d current", entry_name(next->call.what),
               next->current_device);
    }
    EXPECT(call_to(AT_CUDARawDelete), "the adapter was asked only for %s", entries_called());
}

static void expect_fresh_stream(int on_device) {
    void *expected = framework_streams[on_device] = stream_on(on_device), *found = NULL;
    DO(current_stream, on_device, &found);
    EXPECT(found == expected, "current_stream() gave a stream that is no longer current");
    expected = framework_streams[on_device] = stream_on(on_device);
    clear_timeline();
    vl_tensor_block block = allocated(on_device, 100);
    EXPECT(only_call_to(AT_CUDARawAlloc)->stream == expected,
           "a block was asked for on a stream that is no longer current");
    expected = framework_streams[on_device] = stream_on(on_device);
    DO(copy, &block, 0, &block, 50, 50);
    const moment *copied = cuda_call(VL_ONLY(COPY), 0);
    EXPECT(copied && copied->event.stream == (uintptr_t)expected,
           "a copy was not queued on the stream that is now current");
    synchronize();
    DO(deallocate, &block);
}

static void fresh_on_first_device(void) { expect_fresh_stream(0); }

static void stream_fresh(void) {
    if (is_simulated()) need_devices(2);
    begin_with_adapter();
    for (int round = 0; round < 2; round++) {
        expect_fresh_stream(0);
        run_on_thread(fresh_on_first_device);
        if (is_simulated()) expect_fresh_stream(1);
    }
}

static void origin(void) {
    begin_with_fallback();
    vl_tensor_block blocks[] = {allocated(HOST, 100), allocated(0, 100)};
    void *on_host = workspace(HOST, 100), *on_device = workspace(0, 100);
    DO(load, adapter_called('a'));
    clear_timeline();
    for (size_t i = 0; i < VL_COUNT(blocks); i++) DO(deallocate, &blocks[i]);
    DO(free_workspace, HOST, on_host);
    DO(free_workspace, 0, on_device);
    TRY(free_workspace, 0, on_device); /* a second time, which is no more the adapter's */
    expect_entries("nothing", "for blocks from before it was loaded");
    ops.destroy(self);
    const held_resources held = resources_held();
    CHECK_NO_EXCESS(&held, &(held_resources){0}, "blocks from before the load were never freed: %s",
                    excess);
}

static void oom(void) {
    vl_tensor_block block = {0};
    void *pointer = NULL;
    begin_with_adapter();
    adapters.refuses = true;
    for (int place = HOST; place <= 0; place++) {
        GIVES(VL_ERR_OOM, allocate, place, 100, 64, &block);
        GIVES(VL_ERR_OOM, allocate_workspace, place, 100, &pointer);
    }
    EXPECT(!cuda_calls(VL_ALLOC_POINTS), "when the adapter refused, it went to CUDA itself");
}

static void alignment(void) {
    begin_with_adapter();
    adapters.misaligned = 8;
    for (int place = HOST; place <= 0; place++) {
        vl_tensor_block block = {0};
        GIVES(VL_ERR_UNSUPPORTED, allocate, place, 100, 16, &block);
        const happening taken = place == HOST ? AT_CPURawAlloc : AT_CUDARawAlloc;
        const moment *handed_back = call_to(taken + 1);
        EXPECT(handed_back && handed_back->call.pointer == only_call_to(taken)->pointer,
               "the misaligned block was not handed back");
        DO(allocate, place, 100, 8, &block);
        DO(deallocate, &block);
        clear_timeline();
    }
}

static void zero(void) {
    begin_with_adapter();
    for (int place = HOST; place <= 0; place++) {
        vl_tensor_block block = {.pointer = FAKE(1)};
        DO(allocate, place, 0, 64, &block);
        expect_entries("nothing", "for zero bytes");
        EXPECT(!block.pointer, "zero bytes did not give null");
        DO(deallocate, &block);
        DO(deallocate, (&(vl_tensor_block){.device = place}));
        expect_entries("nothing", "for a free of null");
    }
}

static void unbound(void) {
    vl_tensor_block pinned = {0};
    begin_with_fallback();
    vl_tensor_block on_host = allocated(HOST, 100), on_device = allocated(0, 100);
    GIVES(VL_ERR_UNSUPPORTED, allocate_pinned, 100, &pinned);
    GIVES(VL_ERR_UNSUPPORTED, free_pinned, &on_host);
    GIVES(VL_ERR_UNSUPPORTED, record_pinned, &on_host, NULL, 0);
    GIVES(VL_ERR_UNSUPPORTED, record_stream, &on_device, NULL);
    GIVES(VL_ERR_UNSUPPORTED, empty_pinned_cache);
}

static void record_stream(void) {
    const int last = is_simulated();
    char pattern[100] = "recorded", found[100] = "";
    if (last) need_devices(2);
    begin_with_fallback();
    const vl_tensor_block of_fallback = allocated(0, 100);
    DO(load, adapter_called('a'));
    vl_tensor_block on_host = allocated(HOST, 100), block = allocated(last, sizeof pattern);
    void *stream = stream_on(last);
    clear_timeline();
    GIVES(VL_ERR_INVALID, record_stream, &on_host, stream);
    GIVES(VL_ERR_INVALID, record_stream, &of_fallback, stream);
    DO(record_stream, &block, stream);
    const entry_call *noted = only_call_to(AT_RecordStream);
    EXPECT_PASSED(RecordStream, noted->pointer == block.pointer && noted->stream == stream &&
                                    noted->device == last);
    expect_entries("RecordStream", "for a record");
    EXPECT(!copy_to_device((uintptr_t)block.pointer, pattern, sizeof pattern) &&
               !copy_from_device(found, (uintptr_t)block.pointer, sizeof found) &&
               !strcmp(found, pattern),
           "the block cannot be used after its record");
    DO(deallocate, &block);
    expect_entries("CUDARawDelete", "for the free of a recorded block");
}

const test_case routing_cases[] = {
    {"dispatch.route.entry", MUST, ALWAYS, entry,
     "Each operation calls its own entry once, with arguments and result unchanged."},
    {"dispatch.route.host", MUST, ALWAYS, host,
     "Host data and host workspace both come from the adapter."},
    {"dispatch.route.device", MUST, ALWAYS, device,
     "Device data and workspace both come from the adapter, on the current stream."},
    {"dispatch.route.device_first", MUST, ALWAYS, device_first,
     "The target device is current in the adapter, and the caller's is restored."},
    {"dispatch.route.stream_fresh", MUST, ALWAYS, stream_fresh,
     "The current stream is asked for at every use."},
    {"dispatch.route.origin", MUST, ALWAYS, origin, "A block is freed by whoever made it."},
    {"dispatch.route.oom", MUST, ALWAYS, oom, "Null from the adapter is OOM, with no fallback."},
    {"dispatch.route.alignment", MUST, ALWAYS, alignment,
     "An adapter's block that misses the alignment is handed back, and the call is UNSUPPORTED."},
    {"dispatch.route.zero", MUST, ALWAYS, zero,
     "Zero bytes gives null and freeing null does nothing; neither reaches the adapter."},
    {"dispatch.route.unbound", MUST, ALWAYS, unbound,
     "With no adapter, what only an adapter can do is UNSUPPORTED."},
    {"dispatch.record.stream", MUST, ALWAYS, record_stream,
     "A record passes the block's base, the stream and its device; a host or fallback block is "
     "INVALID."},
    {0}};
