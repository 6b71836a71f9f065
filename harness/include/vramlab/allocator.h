/* The allocator ops table: how `vramlab check allocator` sees a subject, and how one allocator
 * sits on another. It needs no CUDA header. docs/reference/check.md has a complete example. */
#ifndef VRAMLAB_ALLOCATOR_H
#define VRAMLAB_ALLOCATOR_H

#include <stddef.h>
#include <stdint.h>
#include <vramlab/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes only when an existing field does. Tables grow at their end, bounded by struct_size. */
#define VL_ALLOCATOR_ABI_VERSION 1

typedef enum vl_capability {
    VL_CAP_ALIGN = 1 << 0,       /* honours vl_request.alignment, up to max_alignment */
    VL_CAP_CACHE = 1 << 1,       /* keeps freed memory */
    VL_CAP_RELEASE = 1 << 2,     /* has release() */
    VL_CAP_STATS = 1 << 3,       /* has stats() and reset_peaks() */
    VL_CAP_LIMIT = 1 << 4,       /* honours vl_allocator_config.limit_bytes */
    VL_CAP_CHECKS_FREE = 1 << 5, /* detects repeated, interior and foreign frees */
    VL_CAP_STREAMS = 1 << 6,     /* allocates and frees in the order of vl_request.stream */
    VL_CAP_RECORD = 1 << 7,      /* has record() */
    VL_CAP_RECORD_LATE = 1 << 8, /* record() also covers work queued up to the free */
    VL_CAP_CAPTURE = 1 << 9,     /* works during graph capture */
    VL_CAP_THREADS = 1 << 10,
    VL_CAP_MULTI_DEVICE = 1 << 11, /* honours vl_request.device */
    VL_CAP_PINNED = 1 << 12        /* serves VL_MEMORY_PINNED */
} vl_capability;

typedef enum vl_memory_kind { VL_MEMORY_DEVICE, VL_MEMORY_PINNED, VL_MEMORY_HOST } vl_memory_kind;

/* What a request for zero bytes gives. */
typedef enum vl_zero_result { VL_ZERO_NULL, VL_ZERO_DISTINCT, VL_ZERO_EITHER } vl_zero_result;

typedef struct vl_request {
    size_t bytes;
    size_t alignment; /* a power of two; at most base_alignment without VL_CAP_ALIGN */
    void *stream;     /* a cudaStream_t */
    int device;
    vl_memory_kind kind;
} vl_request;

/* allocate() sets `pointer` and `bytes`, and may use `cookie`. The block comes back to
 * deallocate() as it was, beside the request that made it. */
typedef struct vl_block {
    void *pointer;
    size_t bytes; /* usable bytes: at least the request */
    uintptr_t cookie;
} vl_block;

typedef struct vl_allocator_stats {
    uint64_t in_use_bytes, reserved_bytes, peak_in_use_bytes, peak_reserved_bytes;
} vl_allocator_stats;

/* Where an allocator keeps its own records. The suites make it fail and look for leaks in it. */
typedef struct vl_host_allocator {
    void *(*allocate)(void *context, size_t bytes); /* aligned as malloc; NULL on failure */
    void (*deallocate)(void *context, void *pointer);
    void *context;
} vl_host_allocator;

typedef struct vl_allocator {
    const struct vl_allocator_ops *ops;
    void *self;
} vl_allocator;

/* Valid during create() only, but what `host` and `source` refer to outlives the allocator. */
typedef struct vl_allocator_config {
    uint32_t struct_size;
    int device;                 /* the one that an allocator without VL_CAP_MULTI_DEVICE serves */
    uint64_t limit_bytes;       /* 0 for none */
    const char *const *options; /* "NAME=VALUE" strings, ended by NULL */
    vl_host_allocator host;
    vl_allocator source; /* the allocator underneath; source.ops is NULL for CUDA itself */
} vl_allocator_config;

/* No entry may throw, and no pointer passed to one is NULL. */
typedef struct vl_allocator_ops {
    uint32_t struct_size; /* sizeof(vl_allocator_ops) */
    uint32_t abi_version; /* VL_ALLOCATOR_ABI_VERSION */
    const char *name;

    /* Required. A failed create() leaves nothing behind, and a failed allocate() leaves *block
     * alone or null. After deallocate() the block is no longer the caller's, whatever it returns.
     */
    vl_status (*create)(const vl_allocator_config *config, void **self, vl_error *error);
    void (*destroy)(void *self);
    vl_status (*allocate)(void *self, const vl_request *request, vl_block *block, vl_error *error);
    vl_status (*deallocate)(void *self, const vl_request *request, const vl_block *block,
                            vl_error *error);

    /* What the allocator promises. Zero is a sound default for each. */
    uint32_t capabilities; /* vl_capability bits */
    vl_zero_result zero_result;
    size_t base_alignment; /* 0 means 256 */
    size_t max_alignment;  /* 0 means base_alignment */
    size_t growth_step;    /* the most that it takes from its source beyond a request */
    uint32_t oom_wait_ms;  /* how long it may wait before it reports out-of-memory */
    const char *contract;  /* a further family of rules that it keeps, such as "checked" */

    /* Each is required with its capability, and may be NULL otherwise. */
    vl_status (*release)(void *self, uint64_t *released_bytes, vl_error *error);
    vl_status (*record)(void *self, const vl_request *request, const vl_block *block, void *stream,
                        vl_error *error);
    vl_status (*stats)(void *self, int device, vl_allocator_stats *stats);
    vl_status (*reset_peaks)(void *self, int device);
} vl_allocator_ops;

/* The one symbol that a subject's library exports. The table must outlive every instance. */
VL_API const vl_allocator_ops *vramlab_allocator_ops(void);

#ifdef __cplusplus
}
#endif

#endif
