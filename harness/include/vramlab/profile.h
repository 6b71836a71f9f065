/* What a GPU profiler is given and what it reports. It needs no CUDA header. */
#ifndef VRAMLAB_PROFILE_H
#define VRAMLAB_PROFILE_H

#include <stdbool.h>
#include <vramlab/allocator.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum vl_profile_type {
    VL_PROFILE_UNSUPPORTED = 0,
    VL_PROFILE_KERNEL = 1,
    VL_PROFILE_MEMCPY_H2D = 2,
    VL_PROFILE_MEMCPY_D2H = 3,
    VL_PROFILE_MEMCPY_D2D = 4,
    VL_PROFILE_MEMCPY_P2P = 5,
    VL_PROFILE_MEMCPY_OTHER = 6,
    VL_PROFILE_MEMORY_ALLOC = 7,
    VL_PROFILE_OVERHEAD = 8,
    VL_PROFILE_UNIFIED_MEMORY = 9,
    VL_PROFILE_MEMORY_FREE = 10,
    VL_PROFILE_MEMSET = 11,
    VL_PROFILE_MEMORY_RESIDENCY = 12,
    VL_PROFILE_HOST_REGISTER = 13,
    VL_PROFILE_HOST_UNREGISTER = 14,
    VL_PROFILE_GRAPH = 15,
    VL_PROFILE_MARKER_RANGE = 16,
    VL_PROFILE_MARKER_START = 17, /* these four are never exported */
    VL_PROFILE_MARKER_END = 18,
    VL_PROFILE_GRAPH_NODE_MAP = 19,
    VL_PROFILE_MARKER_DATA = 20,
    VL_PROFILE_ENVIRONMENT = 21,
    VL_PROFILE_GENERIC = 100
} vl_profile_type;

typedef enum vl_profile_source {
    VL_SOURCE_INVALID = 0,
    VL_SOURCE_CALLBACK = 1, /* a call, seen on the thread that made it */
    VL_SOURCE_ACTIVITY = 2  /* a record, delivered later in a buffer */
} vl_profile_source;

/* As CUPTI numbers them. */
typedef enum vl_profile_memory_kind {
    VL_PROFILE_UNKNOWN_MEMORY,
    VL_PROFILE_PAGEABLE,
    VL_PROFILE_PINNED,
    VL_PROFILE_DEVICE,
    VL_PROFILE_ARRAY,
    VL_PROFILE_MANAGED,
    VL_PROFILE_DEVICE_STATIC,
    VL_PROFILE_MANAGED_STATIC
} vl_profile_memory_kind;

#define VL_UNKNOWN_32 UINT32_MAX
#define VL_UNKNOWN_64 UINT64_MAX

typedef struct vl_kernel_details {
    uint32_t registers, static_shared, dynamic_shared;
    uint32_t block[3], grid[3];
    uint32_t on_all_devices; /* a multi-device launch */
    double occupancy;        /* a percentage, or 0 if unknown */
} vl_kernel_details;

/* Of copies, and of unified memory's counters. */
typedef struct vl_copy_details {
    uint64_t bytes;
    uint32_t destination; /* a device */
    uint8_t async, copy_kind, source_kind, destination_kind;
} vl_copy_details;

/* Of allocations, frees, lifetimes, memsets and registrations. */
typedef struct vl_memory_details {
    uint64_t bytes, address;
    uint32_t flags;
    uint8_t kind, async;
} vl_memory_details;

typedef struct vl_graph_details {
    uint32_t callback_id, original_graph_id;
    uint64_t original_node_id;
} vl_graph_details;

typedef struct vl_marker_details {
    uint64_t id;
    const char *payload;
} vl_marker_details;

typedef struct vl_profile_event {
    uint32_t type, source;
    const char *name, *annotation, *nvtx_range; /* never NULL */
    uint64_t start_ns, end_ns;                  /* on CUPTI's clock */
    uint32_t device, correlation_id, graph_id;
    uint32_t channel_id, channel_type;
    uint32_t failed; /* the CUresult of a call */
    uint64_t thread, context, stream, graph_node_id;
    int64_t scope_id;
    union {
        vl_kernel_details kernel;
        vl_copy_details copy;
        vl_memory_details memory;
        vl_graph_details graph;
        vl_marker_details marker;
        uint64_t metric;      /* of VL_PROFILE_ENVIRONMENT */
        uint32_t callback_id; /* of VL_PROFILE_GENERIC */
    } details;
} vl_profile_event;

typedef enum vl_line_kind {
    VL_LINE_THREAD,
    VL_LINE_STREAM,
    VL_LINE_COUNTER,
    VL_LINE_DEVICE
} vl_line_kind;

/* An exported event. It and its label last for the visit; what they point to, as the profile does.
 */
typedef struct vl_profile_entry {
    const vl_profile_event *event;
    const char *label; /* how it is shown */
    vl_line_kind line;
    uint64_t line_id;   /* the thread or stream, on such a line */
    uint64_t offset_ns; /* from the start of the trace */
} vl_profile_entry;

typedef void (*vl_profile_visitor)(void *context, const vl_profile_entry *entry);

/* Why events are missing. Each count is of calls or records. */
typedef enum vl_drop_reason {
    VL_DROP_CALL_LIMIT,
    VL_DROP_RECORD_LIMIT,
    VL_DROP_BUFFER, /* in a buffer that came after the limit was reached */
    VL_DROP_DRIVER, /* CUPTI had no room */
    VL_DROP_BAD_DEVICE,
    VL_DROP_BAD_TIME, /* outside the trace, or not ended */
    VL_DROP_STRAY_MARKER,
    VL_DROP_NO_MEMORY,
    VL_DROP_CORRUPT, /* one for each buffer that had a bad record */
    VL_DROP_REASONS
} vl_drop_reason;

typedef struct vl_profile_summary {
    uint64_t start_ns, end_ns;
    uint64_t monotonic_start_ns; /* the start on CLOCK_MONOTONIC */
    uint64_t calls, records;     /* exported */
    uint64_t dropped[VL_DROP_REASONS];
    uint32_t process, cupti_version;
    uint32_t simulated; /* so the records' times mean nothing */
    uint32_t cut_short; /* read from the journal of a trace that never stopped */
    char warning[512];  /* empty exactly when nothing was dropped */
} vl_profile_summary;

/* Which of CUPTI's records to ask for. */
typedef enum vl_record_kinds {
    VL_RECORD_KERNELS = 1 << 0,
    VL_RECORD_COPIES = 1 << 1,
    VL_RECORD_MEMSETS = 1 << 2,
    VL_RECORD_LIFETIMES = 1 << 3,
    VL_RECORD_WAITS = 1 << 4,
    VL_RECORD_OVERHEAD = 1 << 5,
    VL_RECORD_UNIFIED = 1 << 6,
    VL_RECORD_ENVIRONMENT = 1 << 7,
    VL_RECORD_MARKERS = 1 << 8,
    VL_RECORD_WHOLE_GRAPHS = 1 << 9, /* in place of their nodes */
    VL_RECORD_EVERY_KIND = (1 << 10) - 1
} vl_record_kinds;

/* What one multiprocessor holds. Occupancy is unknown if any of the first four is 0. */
typedef struct vl_profile_device {
    uint32_t threads, blocks, registers, shared_bytes;
    uint32_t reserved_shared_bytes; /* for each block */
} vl_profile_device;

/* Valid during creation only, but `host` must serve until CUPTI has returned every buffer. For
 * every limit, 0 means none. */
typedef struct vl_profiler_config {
    uint32_t struct_size;
    uint32_t kinds;            /* of vl_record_kinds */
    const char *cupti_library; /* NULL to search for it */
    vl_host_allocator host;    /* empty for malloc */
    uint64_t max_calls, max_records;
    uint64_t max_annotations; /* distinct ones, on each device and thread; so too NVTX ranges */
    uint64_t max_buffers;     /* in existence at once */
    uint64_t buffer_bytes;    /* 0 for 32 KiB */
    const vl_profile_device *devices; /* NULL to ask the driver */
    uint32_t device_count;
    uint32_t records_only; /* calls then annotate records, and are not exported */
} vl_profiler_config;

static inline vl_profiler_config vl_profiler_defaults(void) {
    vl_profiler_config config = {sizeof config,
                                 VL_RECORD_KERNELS | VL_RECORD_COPIES | VL_RECORD_MEMSETS,
                                 NULL,
                                 {NULL, NULL, NULL},
                                 1 << 21,
                                 1 << 21,
                                 1 << 20,
                                 1 << 15,
                                 0,
                                 NULL,
                                 0,
                                 0};
    return config;
}

/* What a call was made under. */
typedef struct vl_annotation {
    const char *annotation, *nvtx_range;
    int64_t scope_id;
} vl_annotation;

typedef struct vl_queue_counts {
    uint64_t events, strings, dropped; /* strings: distinct annotations */
} vl_queue_counts;

#ifdef __cplusplus
}
#endif

#endif
