/* One front for the host, pinned memory and every device, put together from options.
 *
 * From the caller inward, a device has retry, stream-safe pools, a strategy, the limit and CUDA.
 * The host and pinned memory have an arena each. docs/reference/allocators.md lists the options.
 * Everything here is safe from any thread. */
#ifndef VRAMLAB_FACADE_H
#define VRAMLAB_FACADE_H

#include <vramlab/stack.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vl_facade vl_facade;

typedef struct vl_place {
    vl_memory_kind kind;
    int device; /* read only for VL_MEMORY_DEVICE */
} vl_place;

/* An allocator of the caller's, in place of the facade's own. It must declare VL_CAP_THREADS. */
typedef struct vl_facade_plug {
    vl_place place;
    vl_allocator allocator;
    int for_graphs; /* if not 0, it supplies the chunks of that device's graph pools instead */
} vl_facade_plug;

/* Any field may be zero. */
typedef struct vl_facade_config {
    uint32_t struct_size;
    const char *const *options; /* "NAME=VALUE", ended by NULL; these win over FLAGS_NAME */
    vl_host_allocator host;     /* for its own records */
    const vl_facade_plug *plugs;
    size_t plug_count;
} vl_facade_config;

/* Reads the options and the environment, once, and takes no device or pinned memory. A bad option
 * is INVALID and is named. With no GPU or driver, only the host exists. `config` may be NULL. */
VL_API vl_status vl_facade_create(const vl_facade_config *config, vl_facade **made,
                                  vl_error *error);
/* Every allocation must have been released. Accepts NULL. */
VL_API void vl_facade_destroy(vl_facade *facade);
/* The process's own, made from the environment at the first call. It is never destroyed, so exit
 * handlers may use it. */
VL_API vl_status vl_facade_instance(vl_facade **instance, vl_error *error);

/* Made only by the facade, and counted by reference. */
typedef struct vl_allocation {
    void *pointer; /* NULL for zero bytes */
    size_t bytes;  /* usable: at least the request */
    vl_place place;
    void *stream;
} vl_allocation;

/* For use on `stream`, a cudaStream_t. A place that does not exist is NOT_FOUND. */
VL_API vl_status vl_facade_allocate(vl_facade *facade, vl_place place, size_t bytes, void *stream,
                                    vl_allocation **made, vl_error *error);
/* Adds a reference, and returns its argument. */
VL_API vl_allocation *vl_allocation_share(vl_allocation *allocation);
/* Drops a reference, whatever it returns. The last gives the memory back to the allocator that made
 * it. Accepts NULL. */
VL_API vl_status vl_allocation_free(vl_allocation *allocation, vl_error *error);
/* Says that `stream` uses it too. UNSUPPORTED where the place has no stream-safe pools. */
VL_API vl_status vl_allocation_record(vl_allocation *allocation, void *stream, vl_error *error);

/* Gives back the idle memory of one place, but not of its graph pools. `released_bytes` may be
 * NULL.
 */
VL_API vl_status vl_facade_release(vl_facade *facade, vl_place place, uint64_t *released_bytes,
                                   vl_error *error);
/* Graph pools included. What a plugged allocator reserves is not known. */
VL_API vl_status vl_facade_stats(vl_facade *facade, vl_place place, vl_allocator_stats *stats,
                                 vl_error *error);
/* A view of one place that ignores a request's kind and device. It belongs to the facade. */
VL_API vl_status vl_facade_allocator(vl_facade *facade, vl_place place, vl_allocator *view,
                                     vl_error *error);

/* A request for device memory on a capturing stream comes from that capture's private pool, which
 * keeps every address for the graph; with none prepared it is STATE. `graph` is the capture's id,
 * which this finds. It is STATE if `stream` is not capturing. */
VL_API vl_status vl_facade_graph_of(void *stream, uint64_t *graph, vl_error *error);
/* INVALID if the id has a pool, or the strategy is not auto_growth. */
VL_API vl_status vl_facade_prepare_graph(vl_facade *facade, uint64_t graph, vl_error *error);
/* Call it once the graph will run no more. The pool's memory goes back when its last block is
 * freed. INVALID if the id has no pool. */
VL_API vl_status vl_facade_remove_graph(vl_facade *facade, uint64_t graph, vl_error *error);

/* The facade as an allocator. It prepares a pool for each capture by itself, and keeps it until it
 * is destroyed. Options that leave devices without stream-safe pools are UNSUPPORTED here, since
 * the table promises stream order. */
VL_API const vl_allocator_ops *vl_facade_ops(void);

#ifdef __cplusplus
}
#endif

#endif
