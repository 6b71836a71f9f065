#include "fixture.h"

#include <cuda.h>
#include <string.h>

enum { BYTES = 1000, TO_OFFSET = 300, FROM_OFFSET = 50, MOVED = 600 };

static void write_block(const vl_tensor_block *block, const unsigned char *content) {
    if (block->device == HOST)
        memcpy(block->pointer, content, BYTES);
    else
        must_work(copy_to_device((uintptr_t)block->pointer, content, BYTES), "copy");
}

static void read_block(const vl_tensor_block *block, unsigned char *content) {
    synchronize();
    if (block->device == HOST)
        memcpy(content, block->pointer, BYTES);
    else
        must_work(copy_from_device(content, (uintptr_t)block->pointer, BYTES), "copy");
}

static vl_tensor_block block_on(int device) {
    return device == HOST ? allocated_pinned(BYTES) : allocated(device, BYTES);
}

static const char *place_text(int device) {
    return device == HOST ? "the host" : text_of("device %d", device);
}

static void expect_copy(int to_device, int from_device) {
    unsigned char source[BYTES], expected[BYTES] = {0}, found[BYTES];
    const vl_tensor_block to = block_on(to_device), from = block_on(from_device);
    const int device = from_device == HOST ? to_device : from_device;
    set_activity("it copied from %s to %s", place_text(from_device), place_text(to_device));
    for (size_t i = 0; i < BYTES; i++) source[i] = (unsigned char)(i % 251 + 1);
    write_block(&from, source);
    write_block(&to, expected);
    synchronize();
    clear_timeline();
    DO(copy, &to, TO_OFFSET, &from, FROM_OFFSET, MOVED);

    const moment *queued = cuda_call(VL_ONLY(COPY), 0);
    EXPECT(cuda_calls(VL_ONLY(COPY)) == (device != HOST), "it made %zu CUDA copies",
           cuda_calls(VL_ONLY(COPY)));
    if (queued) {
        const char *function = vl_call_name(queued->event.call);
        EXPECT(queued->event.stream == (uintptr_t)framework_streams[device] &&
                   strstr(function, "Async"),
               "%s is not on the current stream of device %d", function, device);
        EXPECT(queued->current_device == device, "the copy was queued with device %d current",
               queued->current_device);
        /* NVIDIA's runtime chooses its own driver call. */
        const bool crosses = to_device != from_device && to_device != HOST && from_device != HOST;
        EXPECT(!crosses || !is_simulated() || strstr(function, "Peer"), "%s is no peer copy",
               function);
    }
    memcpy(expected + TO_OFFSET, source + FROM_OFFSET, MOVED);
    read_block(&to, found);
    EXPECT(!memcmp(found, expected, BYTES), "the wrong bytes arrived; are both offsets applied?");
}

static void copy_between(int devices) {
    need_devices(devices);
    begin_with_adapter();
    for (int device = 0; device < devices; device++) framework_streams[device] = stream_on(device);
    for (int to = HOST; to < devices; to++) {
        for (int from = HOST; from < devices; from++) expect_copy(to, from);
    }
}

static void stream(void) { copy_between(1); }
static void peer(void) { copy_between(2); }

static void wait_only_for_download(void) {
    begin_with_adapter();
    const vl_tensor_block blocks[2][2] = {{block_on(HOST), block_on(HOST)},
                                          {block_on(0), block_on(0)}};
    void *const streams[] = {NULL, stream_on(0)};
    be_patient();
    for (unsigned round = 0; round < 16; round++) {
        const unsigned to = round & 1, from = round >> 1 & 1, is_default = !(round >> 2 & 1);
        const bool behind_hold =
            round >= 8; /* a driver may block while it sets up its first copies */
        framework_streams[0] = streams[!is_default];
        set_activity("it copied from %s to %s on %s stream", place_text((int)from - 1),
                     place_text((int)to - 1), is_default ? "the default" : "another");
        const stream_hold in_front = behind_hold ? hold_stream(framework_streams[0]) : 0;
        DO(copy, &blocks[to][0], 0, &blocks[from][1], 0, BYTES);
        const bool must_wait = is_default && from && !to;
        EXPECT(!behind_hold || is_held(in_front) != must_wait,
               must_wait ? "it returned before the download had ended"
                         : "it waited for the stream");
        synchronize();
    }
}

static void recorded(void) {
    const int device = is_simulated();
    if (device) need_devices(2);
    begin_with_adapter();
    framework_streams[device] = stream_on(device);
    const vl_tensor_block pinned = block_on(HOST), on_device = block_on(device),
                          pageable = allocated(HOST, BYTES);
    for (int uploads = 0; uploads <= 1; uploads++) {
        set_activity("%s", uploads ? "an upload" : "a download");
        clear_timeline();
        DO(copy, uploads ? &on_device : &pinned, TO_OFFSET, uploads ? &pinned : &on_device,
           FROM_OFFSET, MOVED);
        const moment *noted = call_to(AT_CUDARecordHostAlloc),
                     *queued = cuda_call(VL_ONLY(COPY), 0);
        EXPECT(times_called(AT_CUDARecordHostAlloc) == 1, "the pinned block was recorded %zu times",
               times_called(AT_CUDARecordHostAlloc));
        EXPECT(queued && queued < noted,
               "the record came before the copy, so it does not cover it");
        EXPECT(noted->call.pointer == pinned.pointer, "the record names %p, not the block's base",
               noted->call.pointer);
        EXPECT(noted->call.context == pinned.context &&
                   noted->call.stream == framework_streams[device] && noted->call.device == device,
               "the record has the wrong context, stream or device");
        synchronize();
    }
    clear_timeline();
    DO(copy, &on_device, 0, &pageable, 0, BYTES);
    DO(copy, &pageable, 0, &pinned, 0, BYTES);
    EXPECT(!call_to(AT_CUDARecordHostAlloc),
           "a copy that has no pinned block and device was recorded");
}

static void failed(void) {
    begin_with_adapter();
    framework_streams[0] = stream_on(0);
    const vl_tensor_block pinned = block_on(HOST), on_device = block_on(0);
    fail_all(VL_ONLY(COPY), CUDA_ERROR_INVALID_VALUE);
    GIVES(VL_ERR_BACKEND, copy, &on_device, 0, &pinned, 0, BYTES);
    GIVES(VL_ERR_BACKEND, copy, &pinned, 0, &on_device, 0, BYTES);
    EXPECT(said.native == CUDA_ERROR_INVALID_VALUE, "the error's native code is %d, not CUDA's",
           said.native);
    EXPECT(!call_to(AT_CUDARecordHostAlloc), "a copy that was never queued was recorded");
}

#define STREAM_RULE                                                                                \
    "A copy is queued on the current stream of the source's device, or an upload's target, with "  \
    "both offsets."

const test_case copy_cases[] = {
    {"dispatch.copy.stream", MUST, ALWAYS, stream, STREAM_RULE},
    {"dispatch.copy.stream/peer", MUST, ALWAYS, peer, STREAM_RULE},
    {"dispatch.copy.wait", MUST, ALWAYS, wait_only_for_download,
     "Only a download on the default stream is waited for."},
    {"dispatch.copy.recorded", MUST, ALWAYS, recorded,
     "A copy with a pinned block is queued, and then recorded by that block's base."},
    {"dispatch.copy.failed", MUST, ALWAYS, failed,
     "A copy that cannot be queued is an error, and records nothing."},
    {0}};
