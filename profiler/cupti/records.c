#include "records.h"

#include <inttypes.h>
#include <stdio.h>

/* CUDA 12.0's layouts. Later ones add fields at the end, which tests/test_layouts.py checks. */
typedef CUpti_ActivityKernel9 kernel_record;
typedef CUpti_ActivityMemcpy5 copy_record;
typedef CUpti_ActivityMemcpyPtoP4 peer_copy_record;
typedef CUpti_ActivityMemset4 memset_record;
typedef CUpti_ActivityMemory lifetime_record;
typedef CUpti_ActivityUnifiedMemoryCounter2 unified_record;
typedef CUpti_ActivityOverhead overhead_record;
typedef CUpti_ActivitySynchronization wait_record;
typedef CUpti_ActivityGraphTrace graph_record;
typedef CUpti_ActivityEnvironment environment_record;
typedef CUpti_ActivityMarker2 marker_record;
typedef CUpti_ActivityMarkerData marker_data_record;

#define RECORD_KINDS(X)                                                                            \
    X(CUPTI_ACTIVITY_KIND_KERNEL, kernel)                                                          \
    X(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, kernel)                                               \
    X(CUPTI_ACTIVITY_KIND_MEMCPY, copy)                                                            \
    X(CUPTI_ACTIVITY_KIND_MEMCPY2, peer_copy)                                                      \
    X(CUPTI_ACTIVITY_KIND_MEMSET, memset)                                                          \
    X(CUPTI_ACTIVITY_KIND_MEMORY, lifetime)                                                        \
    X(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER, unified)                                         \
    X(CUPTI_ACTIVITY_KIND_OVERHEAD, overhead)                                                      \
    X(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION, wait)                                                   \
    X(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, graph)                                                      \
    X(CUPTI_ACTIVITY_KIND_ENVIRONMENT, environment)                                                \
    X(CUPTI_ACTIVITY_KIND_MARKER, marker)                                                          \
    X(CUPTI_ACTIVITY_KIND_MARKER_DATA, marker_data)

/* Unified memory has no stream, so each of its counters gets a line of its own. */
enum { FIRST_UNIFIED_STREAM = 0x10000000 };

static vl_profile_event new_event(uint32_t type, const char *name, uint64_t start, uint64_t end) {
    vl_profile_event event;
    vl_profile_event_init(&event);
    event.type = type;
    event.source = VL_SOURCE_ACTIVITY;
    event.name = name ? name : "";
    event.start_ns = start;
    event.end_ns = end;
    return event;
}

static uint64_t visible_end(uint64_t start, uint64_t end) { return profiler_max(end, start + 1); }
static uint64_t widen(uint32_t id) { return id == VL_UNKNOWN_32 ? VL_UNKNOWN_64 : id; }

/* The fields that kernels, copies and memsets have in common. */
#define TAKE_IDS(event, record)                                                                    \
    ((event).device = (record)->deviceId, (event).context = (record)->contextId,                   \
     (event).stream = (record)->streamId, (event).correlation_id = (record)->correlationId,        \
     (event).graph_id = (record)->graphId, (event).graph_node_id = (record)->graphNodeId,          \
     (event).channel_id = (record)->channelID, (event).channel_type = (record)->channelType)

static void decode_kernel(const kernel_record *record, const event_sink *sink) {
    vl_profile_event event = new_event(VL_PROFILE_KERNEL, record->name, record->start, record->end);
    TAKE_IDS(event, record);
    event.details.kernel = (vl_kernel_details){
        .registers = record->registersPerThread,
        .static_shared = (uint32_t)record->staticSharedMemory,
        .dynamic_shared = (uint32_t)record->dynamicSharedMemory,
        .block = {(uint32_t)record->blockX, (uint32_t)record->blockY, (uint32_t)record->blockZ},
        .grid = {(uint32_t)record->gridX, (uint32_t)record->gridY, (uint32_t)record->gridZ}};
    sink->take(sink->context, &event);
}

static uint32_t copy_type(uint8_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD: return VL_PROFILE_MEMCPY_H2D;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH: return VL_PROFILE_MEMCPY_D2H;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD: return VL_PROFILE_MEMCPY_D2D;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return VL_PROFILE_MEMCPY_P2P;
    default: return VL_PROFILE_MEMCPY_OTHER;
    }
}

static void decode_copy(const copy_record *record, const event_sink *sink) {
    const uint32_t type = copy_type(record->copyKind);
    vl_profile_event event =
        new_event(type, vl_profile_type_name(type), record->start, record->end);
    TAKE_IDS(event, record);
    event.details.copy =
        (vl_copy_details){.bytes = record->bytes,
                          .destination = record->deviceId,
                          .async = (record->flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC) != 0,
                          .copy_kind = record->copyKind,
                          .source_kind = record->srcKind,
                          .destination_kind = record->dstKind};
    sink->take(sink->context, &event);
}

static void decode_peer_copy(const peer_copy_record *record, const event_sink *sink) {
    const uint32_t type = VL_PROFILE_MEMCPY_P2P;
    vl_profile_event event =
        new_event(type, vl_profile_type_name(type), record->start, record->end);
    TAKE_IDS(event, record);
    event.device = record->srcDeviceId;
    event.details.copy =
        (vl_copy_details){.bytes = record->bytes,
                          .destination = record->dstDeviceId,
                          .async = (record->flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC) != 0,
                          .copy_kind = record->copyKind,
                          .source_kind = record->srcKind,
                          .destination_kind = record->dstKind};
    sink->take(sink->context, &event);
}

static void decode_memset(const memset_record *record, const event_sink *sink) {
    char name[32];
    stpcpy(stpcpy(name, "Memset "), vl_profile_memory_kind_name(record->memoryKind));
    vl_profile_event event =
        new_event(VL_PROFILE_MEMSET, name, record->start, visible_end(record->start, record->end));
    TAKE_IDS(event, record);
    event.details.memory.bytes = record->bytes;
    event.details.memory.kind = (uint8_t)record->memoryKind;
    event.details.memory.async = (record->flags & CUPTI_ACTIVITY_FLAG_MEMSET_ASYNC) != 0;
    sink->take(sink->context, &event);
}

static void decode_lifetime(const lifetime_record *record, const event_sink *sink) {
    char name[32];
    stpcpy(stpcpy(name, "Memory "), vl_profile_memory_kind_name((int)record->memoryKind));
    vl_profile_event event = new_event(VL_PROFILE_MEMORY_RESIDENCY, name, record->start,
                                       visible_end(record->start, record->end));
    event.device = record->deviceId;
    event.context = widen(record->contextId);
    event.stream = 0;
    event.details.memory.bytes = record->bytes;
    event.details.memory.address = record->address;
    event.details.memory.kind = (uint8_t)record->memoryKind;
    sink->take(sink->context, &event);
}

static void decode_unified(const unified_record *record, const event_sink *sink) {
    static const struct {
        const char *name;
        bool has_bytes, has_end;
    } counters[] = {{"<UNKNOWN>", false, true},
                    {"UM_BYTES_TRANSFER_HTOD", true, true},
                    {"UM_BYTES_TRANSFER_DTOH", true, true},
                    {"UM_CPU_PAGE_FAULT", false, false},
                    {"UM_GPU_PAGE_FAULT", false, true},
                    {"UM_THRASHING", false, false},
                    {"UM_THROTTLING", false, true},
                    {"UM_REMOTE_MAP", false, false},
                    {"UM_BYTES_TRANSFER_DTOD", true, true}};
    const uint32_t kind = record->counterKind, row = kind < COUNT(counters) ? kind : 0;
    vl_profile_event event =
        new_event(VL_PROFILE_UNIFIED_MEMORY, counters[row].name, record->start,
                  visible_end(record->start, counters[row].has_end ? record->end : 0));
    event.device = record->srcId;
    event.stream = (uint64_t)FIRST_UNIFIED_STREAM + kind;
    event.details.copy.destination = record->dstId;
    event.details.copy.bytes = counters[row].has_bytes ? record->value : 0;
    sink->take(sink->context, &event);
}

static const char *overhead_name(uint32_t kind, char *spare, size_t spare_bytes) {
    switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER: return "COMPILER";
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH: return "BUFFER_FLUSH";
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_INSTRUMENTATION: return "INSTRUMENTATION";
    case CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE: return "RESOURCE";
    default: snprintf(spare, spare_bytes, "Overhead::UNKNOWN:%u", kind); return spare;
    }
}

static void decode_overhead(const overhead_record *record, const event_sink *sink) {
    char spare[32];
    vl_profile_event event =
        new_event(VL_PROFILE_OVERHEAD, overhead_name(record->overheadKind, spare, sizeof spare),
                  record->start, record->end);
    switch ((uint32_t)record->objectKind) {
    case CUPTI_ACTIVITY_OBJECT_PROCESS:
    case CUPTI_ACTIVITY_OBJECT_THREAD: event.thread = record->objectId.pt.threadId; break;
    case CUPTI_ACTIVITY_OBJECT_STREAM:
        event.stream = record->objectId.dcs.streamId;
        __attribute__((fallthrough));
    case CUPTI_ACTIVITY_OBJECT_DEVICE:
    case CUPTI_ACTIVITY_OBJECT_CONTEXT: event.device = record->objectId.dcs.deviceId; break;
    default: return;
    }
    sink->take(sink->context, &event);
}

static void decode_wait(const wait_record *record, const event_sink *sink) {
    static const char *const names[] = {"<UNKNOWN>", "cuEventSynchronize", "cuStreamWaitEvent",
                                        "cuStreamSynchronize", "cuCtxSynchronize"};
    const uint32_t kind = record->type;
    vl_profile_event event = new_event(VL_PROFILE_GENERIC, names[kind < COUNT(names) ? kind : 0],
                                       record->start, visible_end(record->start, record->end));
    event.correlation_id = record->correlationId;
    event.context = widen(record->contextId);
    event.stream = widen(record->streamId);
    sink->take(sink->context, &event);
}

static void decode_graph(const graph_record *record, const event_sink *sink) {
    char name[32];
    snprintf(name, sizeof name, "CudaGraphExec:%u", record->graphId);
    vl_profile_event event = new_event(VL_PROFILE_GRAPH, name, record->start, record->end);
    event.device = record->deviceId;
    event.context = record->contextId;
    event.stream = record->streamId;
    event.correlation_id = record->correlationId;
    event.graph_id = record->graphId;
    sink->take(sink->context, &event);
}

static void take_metric(const environment_record *record, const event_sink *sink, const char *name,
                        uint64_t value) {
    vl_profile_event event =
        new_event(VL_PROFILE_ENVIRONMENT, name, record->timestamp, record->timestamp);
    event.device = record->deviceId;
    event.details.metric = value;
    sink->take(sink->context, &event);
}

static void decode_environment(const environment_record *record, const event_sink *sink) {
    if (record->environmentKind == CUPTI_ACTIVITY_ENVIRONMENT_SPEED) {
        take_metric(record, sink, "sm_clock_mhz", record->data.speed.smClock);
        take_metric(record, sink, "memory_clock_mhz", record->data.speed.memoryClock);
    } else if (record->environmentKind == CUPTI_ACTIVITY_ENVIRONMENT_TEMPERATURE) {
        take_metric(record, sink, "gpu_temp_c", record->data.temperature.gpuTemperature);
    } else if (record->environmentKind == CUPTI_ACTIVITY_ENVIRONMENT_POWER) {
        take_metric(record, sink, "power_mw", record->data.power.power);
    }
}

static void decode_marker(const marker_record *record, const event_sink *sink) {
    const bool starts = record->flags & CUPTI_ACTIVITY_FLAG_MARKER_START;
    if (record->objectKind != CUPTI_ACTIVITY_OBJECT_THREAD) return;
    if (!starts && !(record->flags & CUPTI_ACTIVITY_FLAG_MARKER_END)) return;
    vl_profile_event event = new_event(starts ? VL_PROFILE_MARKER_START : VL_PROFILE_MARKER_END,
                                       record->name, record->timestamp, record->timestamp);
    event.nvtx_range = record->domain ? record->domain : "";
    event.thread = record->objectId.pt.threadId;
    event.details.marker = (vl_marker_details){record->id, ""};
    sink->take(sink->context, &event);
}

static void decode_marker_data(const marker_data_record *record, const event_sink *sink) {
    char payload[32] = "";
    if (record->payloadKind == CUPTI_METRIC_VALUE_KIND_DOUBLE)
        snprintf(payload, sizeof payload, "%g", record->payload.metricValueDouble);
    if (record->payloadKind == CUPTI_METRIC_VALUE_KIND_UINT64)
        snprintf(payload, sizeof payload, "%" PRIu64, record->payload.metricValueUint64);
    if (record->payloadKind == CUPTI_METRIC_VALUE_KIND_INT64)
        snprintf(payload, sizeof payload, "%" PRId64, record->payload.metricValueInt64);
    vl_profile_event event = new_event(VL_PROFILE_MARKER_DATA, "", 0, 0);
    event.details.marker = (vl_marker_details){record->id, payload};
    sink->take(sink->context, &event);
}

void decode_record(const CUpti_Activity *record, const event_sink *sink) {
    switch ((uint32_t)record->kind) {
#define DECODE(kind, name)                                                                         \
    case kind: decode_##name((const name##_record *)record, sink); break;
        RECORD_KINDS(DECODE) // NOLINT(bugprone-branch-clone): two kinds are kernels
#undef DECODE
    default: break;
    }
}

static size_t bytes_read_of(uint32_t kind) {
#define SIZE(kind, name) [kind] = sizeof(name##_record),
    static const uint16_t sizes[] = {RECORD_KINDS(SIZE)};
#undef SIZE
    return kind < COUNT(sizes) ? sizes[kind] : 0;
}

bool next_record(const cupti_library *cupti, record_walk *walk) {
    const CUptiResult result =
        cupti->cuptiActivityGetNextRecord(walk->data, walk->valid_bytes, &walk->record);
    if (result == CUPTI_ERROR_MAX_LIMIT_REACHED) return false;
    /* CUPTI does not promise to check where a record ends. */
    const size_t offset = (uintptr_t)walk->record - (uintptr_t)walk->data;
    const size_t left = offset < walk->valid_bytes ? walk->valid_bytes - offset : 0;
    walk->corrupt = result != CUPTI_SUCCESS || left < sizeof(CUpti_Activity) ||
                    left < bytes_read_of(walk->record->kind);
    return !walk->corrupt;
}
