#include "fixture.h"

#include <cupti.h>

vl_cupti_call new_call(uint32_t id, const char *function, uint32_t correlation_id,
                       const void *parameters) {
    return (vl_cupti_call){.callback_id = id,
                           .function = function,
                           .parameters = parameters,
                           .device = 1,
                           .context_id = 21,
                           .correlation_id = correlation_id,
                           .start_ns = MIDDLE + 10ULL * correlation_id,
                           .end_ns = MIDDLE + 10ULL * correlation_id + 7};
}

void make(vl_cupti_call call) { vl_cupti_make_call(&call); }

vl_cupti_call launch_call(uint32_t correlation_id, uint32_t device) {
    static const cuLaunchKernel_params given = {.gridDimX = 4,
                                                .gridDimY = 2,
                                                .gridDimZ = 1,
                                                .blockDimX = 128,
                                                .blockDimY = 1,
                                                .blockDimZ = 1};
    vl_cupti_call call = CALL(cuLaunchKernel, correlation_id, &given);
    call.symbol = "scale";
    call.device = device;
    return call;
}

int64_t launch_under(const char *scope, uint32_t correlation_id, uint32_t device) {
    NEED(push_scope);
    const int64_t id = ops.push_scope(profiler, scope);
    make(launch_call(correlation_id, device));
    ops.pop_scope(profiler);
    return id;
}

#define SPAN(correlation)                                                                          \
    .start = MIDDLE + 10ULL * (correlation) + 3, .end = MIDDLE + 10ULL * (correlation) + 9,        \
    .correlationId = (correlation), .contextId = 21
#define WORK(correlation)                                                                          \
    SPAN(correlation), .streamId = 31, .graphId = 41, .graphNodeId = 0x5100000051, .channelID = 61

CUpti_ActivityKernel10 kernel_record(uint32_t correlation_id, uint32_t device) {
    return (CUpti_ActivityKernel10){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                    WORK(correlation_id),
                                    .channelType = CUPTI_CHANNEL_TYPE_COMPUTE,
                                    .deviceId = device,
                                    .name = "scale",
                                    .registersPerThread = 24,
                                    .staticSharedMemory = 512,
                                    .dynamicSharedMemory = 1024,
                                    .gridX = 11,
                                    .gridY = 12,
                                    .gridZ = 13,
                                    .blockX = 16,
                                    .blockY = 4,
                                    .blockZ = 2};
}

#define COPY(correlation)                                                                          \
    WORK(correlation), .channelType = CUPTI_CHANNEL_TYPE_ASYNC_MEMCPY, .deviceId = 1,              \
        .bytes = 0x100000007, .flags = CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC

CUpti_ActivityMemcpy6 copy_record(uint32_t correlation_id, uint8_t kind) {
    return (CUpti_ActivityMemcpy6){.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                   COPY(correlation_id),
                                   .copyKind = kind,
                                   .srcKind = VL_PROFILE_PINNED,
                                   .dstKind = VL_PROFILE_DEVICE};
}

CUpti_ActivityMemcpyPtoP4 peer_copy_record(uint32_t correlation_id) {
    return (CUpti_ActivityMemcpyPtoP4){.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                       COPY(correlation_id),
                                       .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                       .srcKind = VL_PROFILE_DEVICE,
                                       .dstKind = VL_PROFILE_ARRAY,
                                       .srcDeviceId = 2,
                                       .dstDeviceId = 3};
}

CUpti_ActivityMemset4 memset_record(uint32_t correlation_id) {
    return (CUpti_ActivityMemset4){.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                                   COPY(correlation_id),
                                   .memoryKind = VL_PROFILE_DEVICE,
                                   .value = 81};
}

CUpti_ActivityGraphTrace2 graph_record(uint32_t correlation_id) {
    return (CUpti_ActivityGraphTrace2){.kind = CUPTI_ACTIVITY_KIND_GRAPH_TRACE,
                                       SPAN(correlation_id),
                                       .deviceId = 1,
                                       .streamId = 31,
                                       .graphId = 7};
}

CUpti_ActivitySynchronization2 wait_record(uint32_t correlation_id, uint32_t type) {
    return (CUpti_ActivitySynchronization2){.kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                            SPAN(correlation_id),
                                            .type = (CUpti_ActivitySynchronizationType)type,
                                            .streamId = UINT32_MAX};
}

CUpti_ActivityOverhead3 overhead_record(uint64_t start_ns, uint32_t kind, uint32_t owner_kind) {
    return (CUpti_ActivityOverhead3){.kind = CUPTI_ACTIVITY_KIND_OVERHEAD,
                                     .overheadKind = (CUpti_ActivityOverheadKind)kind,
                                     .objectKind = (CUpti_ActivityObjectKind)owner_kind,
                                     .objectId.dcs = {2, 71, 72},
                                     .start = start_ns,
                                     .end = start_ns + 1};
}

CUpti_ActivityMarker2 marker_record(uint32_t id, uint64_t time_ns, const char *name_if_start) {
    return (CUpti_ActivityMarker2){.kind = CUPTI_ACTIVITY_KIND_MARKER,
                                   .flags = name_if_start ? CUPTI_ACTIVITY_FLAG_MARKER_START
                                                          : CUPTI_ACTIVITY_FLAG_MARKER_END,
                                   .timestamp = time_ns,
                                   .id = id,
                                   .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
                                   .objectId.pt = {90, name_if_start ? 91 : 92},
                                   .name = name_if_start};
}

void deliver_kernels(uint32_t first_correlation_id, size_t count) {
    for (uint32_t i = 0; i < count; i++) DELIVER(kernel_record(first_correlation_id + i, 1));
}

vl_cupti_buffer borrow_buffer(void) {
    const vl_cupti_buffer lent = vl_cupti_request_buffer();
    EXPECT(lent.data && lent.bytes, "it gave CUPTI no buffer");
    return lent;
}

size_t put_record(vl_cupti_buffer into, size_t offset, const void *record) {
    const size_t bytes = vl_cupti_record_bytes(((const CUpti_Activity *)record)->kind);
    EXPECT(offset + bytes <= into.bytes, "its buffer has only %zu bytes", into.bytes);
    memcpy(into.data + offset, record, bytes);
    return offset + bytes;
}

size_t put_kernels(vl_cupti_buffer into, size_t offset, uint32_t first_correlation_id,
                   size_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const CUpti_ActivityKernel10 record = kernel_record(first_correlation_id + i, 1);
        offset = put_record(into, offset, &record);
    }
    return offset;
}

void send_buffer_of(uint32_t first_correlation_id, size_t kernels) {
    const vl_cupti_buffer lent = borrow_buffer();
    vl_cupti_return_buffer(lent, put_kernels(lent, 0, first_correlation_id, kernels));
}
