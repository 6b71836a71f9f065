/* Points name what a call does. Fault rules select calls by them. */
#ifndef VL_POINTS_H
#define VL_POINTS_H

#include <stdbool.h>
#include <stdint.h>
#include <vramlab/status.h>

/* CUresult values that the core needs; it includes no CUDA header. */
enum {
    VL_CUDA_INVALID_VALUE = 1,
    VL_CUDA_OUT_OF_MEMORY = 2,
    VL_CUDA_NOT_READY = 600,
    VL_CUDA_LAUNCH_OUT_OF_RESOURCES = 701,
    VL_CUDA_UNKNOWN = 999
};

/* id, name, the error injected unless a rule names another */
#define VL_POINTS(X)                                                                               \
    X(ALLOC_DEVICE, "alloc.device", OUT_OF_MEMORY)                                                 \
    X(ALLOC_ASYNC, "alloc.async", OUT_OF_MEMORY)                                                   \
    X(ALLOC_MANAGED, "alloc.managed", OUT_OF_MEMORY)                                               \
    X(ALLOC_VMM, "alloc.vmm", OUT_OF_MEMORY)                                                       \
    X(FREE_DEVICE, "free.device", UNKNOWN)                                                         \
    X(FREE_ASYNC, "free.async", UNKNOWN)                                                           \
    X(FREE_VMM, "free.vmm", UNKNOWN)                                                               \
    X(HOST_ALLOC, "host.alloc", OUT_OF_MEMORY)                                                     \
    X(HOST_FREE, "host.free", UNKNOWN)                                                             \
    X(HOST_REGISTER, "host.register", OUT_OF_MEMORY)                                               \
    X(HOST_UNREGISTER, "host.unregister", UNKNOWN)                                                 \
    X(VMM_RESERVE, "vmm.reserve", OUT_OF_MEMORY)                                                   \
    X(VMM_UNRESERVE, "vmm.unreserve", UNKNOWN)                                                     \
    X(VMM_MAP, "vmm.map", OUT_OF_MEMORY)                                                           \
    X(VMM_UNMAP, "vmm.unmap", UNKNOWN)                                                             \
    X(VMM_ACCESS, "vmm.access", OUT_OF_MEMORY)                                                     \
    X(POOL_CREATE, "pool.create", OUT_OF_MEMORY)                                                   \
    X(POOL_DESTROY, "pool.destroy", UNKNOWN)                                                       \
    X(POOL_TRIM, "pool.trim", UNKNOWN)                                                             \
    X(EVENT_CREATE, "event.create", OUT_OF_MEMORY)                                                 \
    X(EVENT_DESTROY, "event.destroy", UNKNOWN)                                                     \
    X(EVENT_RECORD, "event.record", UNKNOWN)                                                       \
    X(EVENT_QUERY, "event.query", UNKNOWN)                                                         \
    X(EVENT_SYNC, "event.sync", UNKNOWN)                                                           \
    X(STREAM_CREATE, "stream.create", OUT_OF_MEMORY)                                               \
    X(STREAM_DESTROY, "stream.destroy", UNKNOWN)                                                   \
    X(STREAM_WAIT, "stream.wait", UNKNOWN)                                                         \
    X(STREAM_QUERY, "stream.query", UNKNOWN)                                                       \
    X(STREAM_SYNC, "stream.sync", UNKNOWN)                                                         \
    X(STREAM_CALLBACK, "stream.callback", UNKNOWN)                                                 \
    X(DEVICE_INIT, "device.init", OUT_OF_MEMORY)                                                   \
    X(DEVICE_GET, "device.get", UNKNOWN)                                                           \
    X(DEVICE_SET, "device.set", UNKNOWN)                                                           \
    X(DEVICE_QUERY, "device.query", UNKNOWN)                                                       \
    X(DEVICE_SYNC, "device.sync", UNKNOWN)                                                         \
    X(DEVICE_RESET, "device.reset", UNKNOWN)                                                       \
    X(MEMINFO, "meminfo", UNKNOWN)                                                                 \
    X(COPY, "copy", UNKNOWN)                                                                       \
    X(MEMSET, "memset", UNKNOWN)                                                                   \
    X(LAUNCH, "launch", LAUNCH_OUT_OF_RESOURCES)                                                   \
    X(MODULE_LOAD, "module.load", OUT_OF_MEMORY)                                                   \
    X(MODULE_UNLOAD, "module.unload", UNKNOWN)                                                     \
    X(LOOKUP, "lookup", UNKNOWN)                                                                   \
    X(GRAPH_CAPTURE, "graph.capture", UNKNOWN)                                                     \
    X(GRAPH_INSTANTIATE, "graph.instantiate", OUT_OF_MEMORY)                                       \
    X(GRAPH_LAUNCH, "graph.launch", OUT_OF_MEMORY)                                                 \
    X(HEAP, "heap", OUT_OF_MEMORY)                                                                 \
    X(TENSOR, "tensor", OUT_OF_MEMORY)                                                             \
    X(FREE_TENSOR, "free.tensor", UNKNOWN)

#define VL_POINT_ID(id, name, error) VL_POINT_##id,
typedef enum vl_point {
    VL_POINTS(VL_POINT_ID) VL_POINT_COUNT,
    VL_POINT_NONE = VL_POINT_COUNT /* a call that is watched but never failed */
} vl_point;
#undef VL_POINT_ID

typedef uint64_t vl_point_set;
enum { VL_POINT_CAPACITY = 64 }; /* the length of a table by point in a file that Python reads */
_Static_assert(VL_POINT_CAPACITY - VL_POINT_NONE > 0, "a set of points must fit one word");

#define VL_POINT_BIT(point) ((vl_point_set)1 << (point))
#define VL_ONLY(id) VL_POINT_BIT(VL_POINT_##id)
/* A framework's points are left out: `tensor` must be named, and its free cannot fail. */
#define VL_ALL_POINTS (VL_POINT_BIT(VL_POINT_TENSOR) - 1)
#define VL_ALLOC_POINTS                                                                            \
    (VL_ONLY(ALLOC_DEVICE) | VL_ONLY(ALLOC_ASYNC) | VL_ONLY(ALLOC_MANAGED) | VL_ONLY(ALLOC_VMM))
/* Those that take memory: the point `memory`. */
#define VL_TAKING_POINTS                                                                           \
    (VL_ALLOC_POINTS | VL_ONLY(HOST_ALLOC) | VL_ONLY(HOST_REGISTER) | VL_ONLY(TENSOR))
/* Those that take device memory or give it back. */
#define VL_MEMORY_POINTS                                                                           \
    (VL_ALLOC_POINTS | VL_ONLY(FREE_DEVICE) | VL_ONLY(FREE_ASYNC) | VL_ONLY(FREE_VMM) |            \
     VL_ONLY(VMM_MAP) | VL_ONLY(VMM_UNMAP) | VL_ONLY(POOL_TRIM) | VL_ONLY(DEVICE_RESET) |          \
     VL_ONLY(TENSOR) | VL_ONLY(FREE_TENSOR))
#define VL_PINNING_POINTS                                                                          \
    (VL_ONLY(HOST_ALLOC) | VL_ONLY(HOST_FREE) | VL_ONLY(HOST_REGISTER) | VL_ONLY(HOST_UNREGISTER))

static inline bool vl_point_in(unsigned point, vl_point_set set) {
    return (set & VL_POINT_BIT(point)) != 0;
}

/* NULL past the last point. */
VL_API const char *vl_point_name(unsigned point);
VL_API int vl_point_error(unsigned point);

/* Takes a point, a group ("alloc"), a glob ("event.*"), "memory", "oom" or the name of a CUDA
 * function, or several joined by "+". */
VL_API vl_status vl_points_parse(const char *text, vl_point_set *points, vl_error *error);

#endif
