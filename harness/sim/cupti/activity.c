/* Activity records, and the buffers that carry them. */
#include "simulated.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { OTHER_RECORD_BYTES = 32 };

/* Held while the profiler is called, which may call back. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static vl_cupti_delivery delivery;
static vl_cupti_buffer filling;
static size_t filled_bytes;
static any_record *late;
static size_t late_count, late_capacity;
static uint64_t records_added;

static _Atomic CUpti_BuffersCallbackRequestFunc request;
static _Atomic CUpti_BuffersCallbackCompleteFunc complete;
static _Atomic bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static _Atomic size_t dropped;

static size_t bytes_of_simulated(uint32_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return sizeof(CUpti_ActivityKernel10);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return sizeof(CUpti_ActivityMemcpy6);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return sizeof(CUpti_ActivityMemcpyPtoP4);
    case CUPTI_ACTIVITY_KIND_MEMSET: return sizeof(CUpti_ActivityMemset4);
    case CUPTI_ACTIVITY_KIND_MEMORY: return sizeof(CUpti_ActivityMemory);
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        return sizeof(CUpti_ActivityUnifiedMemoryCounter3);
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return sizeof(CUpti_ActivityOverhead3);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: return sizeof(CUpti_ActivitySynchronization2);
    case CUPTI_ACTIVITY_KIND_GRAPH_TRACE: return sizeof(CUpti_ActivityGraphTrace2);
    case CUPTI_ACTIVITY_KIND_ENVIRONMENT: return sizeof(CUpti_ActivityEnvironment);
    case CUPTI_ACTIVITY_KIND_MARKER: return sizeof(CUpti_ActivityMarker2);
    case CUPTI_ACTIVITY_KIND_MARKER_DATA: return sizeof(CUpti_ActivityMarkerData2);
    default: return 0;
    }
}

static bool is_kind(uint32_t kind) { return kind && kind < CUPTI_ACTIVITY_KIND_COUNT; }

size_t vl_cupti_record_bytes(uint32_t kind) {
    const size_t bytes = bytes_of_simulated(kind);
    return bytes || !is_kind(kind) ? bytes : OTHER_RECORD_BYTES;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid_bytes,
                                       CUpti_Activity **record) {
    if (!buffer || !record) return CUPTI_ERROR_INVALID_PARAMETER;
    const size_t offset =
        *record ? (size_t)((uint8_t *)*record - buffer) + vl_cupti_record_bytes((*record)->kind)
                : 0;
    if (offset >= valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
    CUpti_Activity *next = (CUpti_Activity *)(buffer + offset);
    const size_t left = valid_bytes - offset;
    if (left < sizeof *next || !is_kind(next->kind) || left < vl_cupti_record_bytes(next->kind))
        return CUPTI_ERROR_INVALID_KIND;
    *record = next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc new_request,
                                           CUpti_BuffersCallbackCompleteFunc new_complete) {
    if (!new_request || !new_complete) return CUPTI_ERROR_INVALID_PARAMETER;
    if (setup_fails()) return CUPTI_ERROR_UNKNOWN;
    request = new_request;
    complete = new_complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    if (!is_kind(kind)) return CUPTI_ERROR_INVALID_KIND;
    if (setup_fails()) return CUPTI_ERROR_UNKNOWN;
    enabled[kind] = true;
    feed_from_simulator();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    if (!is_kind(kind)) return CUPTI_ERROR_INVALID_KIND;
    enabled[kind] = false;
    return CUPTI_SUCCESS;
}

bool no_kind_is_enabled(void) {
    for (size_t kind = 0; kind < VL_COUNT(enabled); kind++) {
        if (enabled[kind]) return false;
    }
    return true;
}

/* The simulator migrates no pages, and names no thread in a record. */
CUptiResult
cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *settings,
                                           uint32_t count) {
    return !settings || !count ? CUPTI_ERROR_INVALID_PARAMETER
           : setup_fails()     ? CUPTI_ERROR_UNKNOWN
                               : CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    return type <= CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM ? CUPTI_SUCCESS
                                                        : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count) {
    (void)context, (void)stream;
    if (!count) return CUPTI_ERROR_INVALID_PARAMETER;
    *count = atomic_exchange(&dropped, 0);
    return CUPTI_SUCCESS;
}

void vl_cupti_report_dropped(uint64_t records) { dropped += records; }

vl_cupti_buffer vl_cupti_request_buffer(void) {
    vl_cupti_buffer given = {0};
    size_t most_records = 0;
    const CUpti_BuffersCallbackRequestFunc ask = request;
    if (ask) ask(&given.data, &given.bytes, &most_records);
    return given;
}

void vl_cupti_return_buffer(vl_cupti_buffer buffer, size_t valid_bytes) {
    const CUpti_BuffersCallbackCompleteFunc give_back = complete;
    if (give_back) give_back(NULL, 0, buffer.data, buffer.bytes, valid_bytes);
}

static void return_filling(void) {
    const vl_cupti_buffer returned = filling;
    const size_t valid_bytes = filled_bytes;
    filling = (vl_cupti_buffer){0};
    filled_bytes = 0;
    if (returned.data) vl_cupti_return_buffer(returned, valid_bytes);
}

static void write_record(const CUpti_Activity *record) {
    const size_t bytes = vl_cupti_record_bytes(record->kind);
    if (!filling.data || filled_bytes + bytes > filling.bytes) {
        return_filling();
        filling = vl_cupti_request_buffer();
    }
    if (filling.data && bytes <= filling.bytes) {
        memcpy(filling.data + filled_bytes, record, bytes);
        filled_bytes += bytes;
    } else {
        dropped++;
    }
}

static void hold_back(const CUpti_Activity *record) {
    if (late_count == late_capacity)
        late = must_have(reallocarray(late, late_capacity = 2 * late_count + 64, sizeof *late));
    memcpy(&late[late_count++], record, vl_cupti_record_bytes(record->kind));
}

static bool is_wanted(uint32_t kind) {
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && enabled[CUPTI_ACTIVITY_KIND_KERNEL])
        return true;
    return is_kind(kind) && enabled[kind];
}

void vl_cupti_add_record(const void *record) {
    const CUpti_Activity *added = record;
    if (!is_wanted(added->kind)) return;
    pthread_mutex_lock(&lock);
    if (delivery.drop_every && ++records_added % delivery.drop_every == 0)
        dropped++;
    else if (delivery.late)
        hold_back(added);
    else
        write_record(added);
    pthread_mutex_unlock(&lock);
}

void vl_cupti_set_delivery(const vl_cupti_delivery *new_delivery) {
    pthread_mutex_lock(&lock);
    delivery = *new_delivery;
    records_added = 0;
    pthread_mutex_unlock(&lock);
}

static void *deliver_all(void *unused) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < late_count; i++) {
        const size_t next =
            i + (delivery.shuffle ? vl_random(&delivery.shuffle) % (late_count - i) : 0);
        write_record(&late[next].head);
        if (next != i) late[next] = late[i];
    }
    late_count = 0;
    return_filling();
    pthread_mutex_unlock(&lock);
    return unused;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    if (!complete) return CUPTI_ERROR_INVALID_OPERATION;
    pthread_mutex_lock(&lock);
    const vl_cupti_delivery how = delivery;
    pthread_mutex_unlock(&lock);
    if (how.only_if_forced && !(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)) return CUPTI_SUCCESS;
    pthread_t thread;
    if (how.on_own_thread && pthread_create(&thread, NULL, deliver_all, NULL) == 0)
        pthread_join(thread, NULL);
    else
        deliver_all(NULL);
    return CUPTI_SUCCESS;
}
