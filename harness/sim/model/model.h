/* The device model: a CUDA driver with no device. One lock guards all of it. Each exported function
 * begins with ENTER(), and every other function here expects the lock to be held. */
#ifndef VL_MODEL_H
#define VL_MODEL_H

#include "base/util.h"
#include "interfaces/control_table.h"
#include "interfaces/model_host.h"

#include <cuda.h>

/* cuda.h points these names at newer versions, and we export the old ones too. */
#undef cuCtxDestroy
#undef cuCtxPopCurrent
#undef cuCtxPushCurrent
#undef cuDeviceGetUuid
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxReset
#undef cuEventDestroy
#undef cuEventElapsedTime
#undef cuGetProcAddress
#undef cuIpcOpenMemHandle
#undef cuMemAdvise
#undef cuMemHostRegister
#undef cuMemPrefetchAsync
#undef cuStreamDestroy
#undef cuStreamGetCaptureInfo

#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult tried = (call);                                                                   \
        if (tried != CUDA_SUCCESS) return tried;                                                   \
    } while (0)
#define REQUIRE(condition, error)                                                                  \
    do {                                                                                           \
        if (!(condition)) return CUDA_ERROR_##error;                                               \
    } while (0)
/* Holds the lock to the end of the function, and returns unless the driver is running. */
#define ENTER()                                                                                    \
    __attribute__((cleanup(model_unlock))) CUresult driver_state = model_lock();                   \
    TRY(driver_state)
/* The same, and declares `context`: the thread's current one, which must be usable. */
#define ENTER_CONTEXT()                                                                            \
    ENTER();                                                                                       \
    struct context *context = NULL;                                                                \
    TRY(current_context(&context))
/* For an old name whose behaviour is the same. */
#define ALSO_NAMED(name, target) extern __typeof__(target) name __attribute__((alias(#target)))

typedef struct device {
    int ordinal, card;
    uint64_t used;
    struct context *contexts, *primary;
    unsigned primary_references;
    struct pool *default_pool, *current_pool;
    uint64_t graph_reserved, graph_used;
} device;

/* What makes a context take more of its card; see overheads.h. */
typedef struct overhead_causes {
    unsigned services;
    uint64_t stack_bytes, code_bytes, heap_bytes, variable_bytes;
    uint64_t streams, most_streams, graph_nodes, most_graph_nodes;
} overhead_causes;

typedef struct context {
    struct context *next; /* on its device */
    CUcontext handle;
    device *device;
    bool active; /* a primary context keeps its handle while it is not */
    unsigned flags;
    uint32_t peers; /* a bit for each device whose memory it may use */
    CUfunc_cache cache_preference;
    size_t limits[CU_LIMIT_MAX];
    overhead_causes overhead_causes;
    vl_overhead overhead;
    struct stream *streams, *legacy_stream;
    struct heap *small_blocks;
    struct device_heap *device_heap;
} context;

/* driver.c */
extern const vl_model_host *host;
extern vl_machine machine;
extern device devices[VL_MAX_DEVICES];
extern int device_count;

CUresult driver_state_now(void); /* needs no lock */
CUresult model_lock(void);
void model_unlock(const CUresult *unused);
/* Gives up the lock until model_wake(). Anything not held by reference may be gone afterwards. */
void model_wait(void);
void model_wake(void);
CUresult find_device(int ordinal, device **found);
/* Zeroed memory for the model's own records. The model cannot go on without it, and says so. */
void *model_allocate(size_t bytes);
void *model_resize(void *array, size_t count, size_t element_bytes);
/* The host has refused this many addresses. Unless a real card would too, the run proves nothing.
 */
void note_lack_of_addresses(uint64_t bytes);
#define NEW(type) ((type *)model_allocate(sizeof(type)))

/* handles.c: opaque values that can be told from stale and invented ones. */
typedef enum handle_type {
    HANDLE_CONTEXT = 1,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_POOL,
    HANDLE_PHYSICAL,
    HANDLE_ARRAY,
    HANDLE_MODULE,
    HANDLE_LINKER,
    HANDLE_TEXTURE,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_CONDITION,
    HANDLE_EXECUTABLE,
    HANDLE_USER_OBJECT
} handle_type;

void *open_handle(handle_type type, void *object);
void *object_of(handle_type type, const void *handle); /* NULL if it names no such thing */
/* With `recycle`, the next handle opened has the same value. */
void close_handle(const void *handle, bool recycle);
/* Walks the live objects of a type; start with *position = 0. */
void *next_object(handle_type type, size_t *position);

/* controls.c */
extern const struct vl_model_controls model_controls;
extern const vl_model_watcher *watcher; /* NULL outside a conformance case */
void note_race(const char *message);

/* devices.c */
int device_attribute(CUdevice_attribute attribute); /* one that all the devices share */
int attribute_of(const device *card, CUdevice_attribute attribute);
void set_attribute(int attribute, int value); /* takes the lock itself */

/* contexts.c */
CUresult current_context(context **found);

/* Each part's share of destroying a context. */
void destroy_streams_of(context *owner);
void destroy_events_of(const context *owner);
void destroy_arrays_of(const context *owner);
void destroy_variables_of(context *owner);
void destroy_blocks_of(context *owner);

#endif
