/* What every stand-in for one of NVIDIA's libraries shares. A stand-in is a client of the driver's
 * public API, so its allocations meet the limit and the rules. It never calls the runtime: a real
 * library has one of its own, and leaves the program's last error alone. */
#ifndef VL_LIBRARY_H
#define VL_LIBRARY_H

#include "base/util.h"
#include "interfaces/values.h"

#include <cuda.h>

/* The build defines these for each file: "libcublas.so.13", 13, and what its stubs return. */
extern const char vl_library_file[];
extern const int vl_library_major, vl_library_not_supported;

/* Reports a function, or a use of one, that the stand-in lacks, so that the run exits 3. Returns
 * vl_library_not_supported. `name` must last. */
int vl_library_lacks(const char *name);
/* The same for "`name` with `use`". */
int vl_library_lacks_use(const char *name, const char *use);

/* Versions */

typedef struct vl_version {
    int major, minor, patch;
} vl_version;

/* The version of the library that this one hides, from its file's name or from the three macros in
 * its package's `header`. With no such library, it is `fallback`. The first answer is kept. */
vl_version vl_library_version(const char *header, const char *major, const char *minor,
                              const char *patch, vl_version fallback);

/* Answers a GetProperty call. False if `property` is no libraryPropertyType, or `value` is null. */
bool vl_version_property(vl_version version, int property, int *value);

/* Handles and descriptors */

/* Zeroed host memory that remembers `kind`, whose address tells it from other kinds. */
void *vl_object_new(const void *kind, size_t bytes);
/* False for null, for another kind, and most often for an object that has been freed. */
bool vl_object_is(const void *object, const void *kind);
void vl_object_free(void *object);

/* Makes the first device's primary context current unless some context is, as a runtime does. */
CUresult vl_library_bind_context(void);

/* Of the current context's device, as 90 for 9.0. */
int vl_library_compute_capability(void);

/* What a handle or a plan has taken from CUDA. Start with zeros. */
enum { VL_MOST_HELD = 48 };
typedef struct vl_holdings {
    struct {
        enum { VL_HELD_DEVICE, VL_HELD_PINNED, VL_HELD_EVENT, VL_HELD_STREAM } kind;
        uint64_t handle;
    } items[VL_MOST_HELD];
    size_t count;
} vl_holdings;

/* `address` and `stream` may be null. After a failure, the caller releases what is held. */
CUresult vl_hold_device_memory(vl_holdings *held, size_t bytes, CUdeviceptr *address);
CUresult vl_hold_pinned_memory(vl_holdings *held, size_t bytes, void **address);
CUresult vl_hold_events(vl_holdings *held, int count);
CUresult vl_hold_new_stream(vl_holdings *held, CUstream *stream);
/* Gives everything back, the newest first, and returns the first error. */
CUresult vl_release_held(vl_holdings *held);

/* Work */

/* Queues what the real library would have launched kernels for. */
CUresult vl_library_submit(CUstream stream, const vl_library_call *call);

#define VL_ACCESS(mode, pointer, bytes) {(uintptr_t)(pointer), (uint64_t)(bytes), mode}

/* Submits a call that is never computed: VL_SKIP(stream, __func__, VL_ACCESS(VL_READS, x, n), ...)
 */
#define VL_SKIP(stream, call_name, ...)                                                            \
    vl_library_submit(stream,                                                                      \
                      &(vl_library_call){.name = call_name,                                        \
                                         .accesses = (vl_access[]){__VA_ARGS__},                   \
                                         .access_count = VL_COUNT(((vl_access[]){__VA_ARGS__}))})

#endif
