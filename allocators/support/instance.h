/* What the strategies and the facade are built on: their set-up, their statistics, and a source
 * that counts what it gives and keeps to a limit. */
#ifndef VL_ALLOCATORS_INSTANCE_H
#define VL_ALLOCATORS_INSTANCE_H

#include "cuda_calls.h"
#include "options.h"

#include <stdatomic.h>
#include <vramlab/stack.h>

#define VL_TRY(call)                                                                               \
    do {                                                                                           \
        const vl_status tried = (call);                                                            \
        if (tried != VL_OK) return tried;                                                          \
    } while (0)
/* Somewhere for the message that a caller does not want. */
#define VL_OR_IGNORED(error) ((error) ? (error) : vl_ignored_error())
vl_error *vl_ignored_error(void);

#define VL_TABLE_HEAD                                                                              \
    .struct_size = sizeof(vl_allocator_ops), .abi_version = VL_ALLOCATOR_ABI_VERSION

/* Nothing larger exists, and sums of a few such sizes cannot wrap. */
#define VL_LARGEST_REQUEST (((size_t)1 << 62) - 1)
#define VL_UNIT ((size_t)256)
/* The growth step of a device arena is most of the card, whose size a table cannot know. */
#define VL_ARENA_STEP ((size_t)1 << 38)
#define VL_HOST_STEP ((size_t)4 << 30) /* of a host arena, on a machine with 2 TiB */

static inline uint64_t vl_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t vl_max(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t vl_rounded(uint64_t bytes, uint64_t unit) {
    return (bytes + unit - 1) / unit * unit;
}
static inline size_t vl_base_alignment(const vl_allocator_ops *ops) {
    return ops->base_alignment ? ops->base_alignment : VL_UNIT;
}

vl_host_allocator vl_host_or_malloc(vl_host_allocator host);
/* Zeroed. NULL comes with an error that goes with VL_ERR_OOM. */
void *vl_new_record(vl_host_allocator host, size_t bytes, vl_error *error);
void vl_free_record(vl_host_allocator host, void *record);

/* Makes a device current, and lets this thread make the calls that a capture would forbid. */
typedef struct vl_visit {
    enum cudaStreamCaptureMode mode;
    int device, caller_device;
} vl_visit;

/* End it only if this succeeds. A negative device leaves the current one. */
vl_status vl_begin_visit(int device, vl_visit *visit, vl_error *error);
void vl_end_visit(vl_visit *visit);
/* Sets *capture to 0 if the stream is not capturing. */
vl_status vl_capture_of(void *stream, uint64_t *capture, vl_error *error);
vl_status vl_device_memory(int device, size_t *free_bytes, size_t *total, vl_error *error);

typedef struct vl_gauge {
    _Atomic uint64_t now, peak;
} vl_gauge;

void vl_gauge_add(vl_gauge *gauge, uint64_t bytes);

typedef struct vl_usage {
    vl_gauge in_use, reserved;
    _Atomic uint64_t promised; /* reserved, or about to be */
    uint64_t limit;            /* 0 for none */
    bool limit_is_option;
} vl_usage;

/* Several may share one usage, and so one limit. */
typedef struct vl_meter {
    vl_allocator source;
    vl_usage *usage;
    size_t granule; /* what the source rounds requests up to */
} vl_meter;

vl_allocator vl_metered(vl_meter *meter);

typedef struct vl_setup {
    vl_host_allocator host;
    vl_memory_kind kind;
    int device;
    vl_allocator source;
    bool source_waits; /* for the device, before it takes memory back */
    size_t
        granule; /* if not 0, its blocks are mappings of this multiple, and join where they touch */
    bool keeps_chunks; /* until it is destroyed */
    uint64_t limit;
    const vl_usage *enclosing; /* a limit further down, for sizing chunks; may be NULL */
    vl_options options;
} vl_setup;

/* The first member of an instance. */
typedef struct vl_base {
    vl_setup setup;
    vl_usage usage;
    vl_meter meter;
} vl_base;

void vl_start_base(vl_base *base, const vl_setup *setup);
/* A zeroed instance of `bytes` that begins with a started base. */
void *vl_new_instance(const vl_setup *setup, size_t bytes, vl_error *error);
/* For an allocator that takes its memory through `base`. */
vl_setup vl_inner_setup(vl_base *base);
/* Whether the request is for this instance's place, and could be met at all. */
vl_status vl_admit(const vl_base *base, const vl_request *request, vl_error *error);
vl_status vl_base_stats(void *self, int device, vl_allocator_stats *stats);
vl_status vl_base_reset_peaks(void *self, int device);

/* The parts, for one another's use. */
vl_status vl_make_auto_growth(const vl_setup *setup, vl_allocator *made, vl_error *error);
vl_status vl_make_arena(const vl_setup *setup, vl_allocator *made, vl_error *error);
vl_status vl_make_thread_local(const vl_setup *setup, vl_allocator *made, vl_error *error);
vl_status vl_make_stream_safe(const vl_setup *setup, vl_allocator *made, vl_error *error);

/* The create() of a table whose instances `make` makes. */
vl_status vl_create_with(vl_status (*make)(const vl_setup *, vl_allocator *, vl_error *),
                         vl_memory_kind kind, unsigned parts, const vl_allocator_config *config,
                         void **self, vl_error *error);

#endif
