/* What the device model tells the simulated CUPTI. */
#ifndef VL_MODEL_TRACING_H
#define VL_MODEL_TRACING_H

#include <stdbool.h>
#include <stdint.h>
#include <vramlab/profile.h>

typedef struct vl_traced_end {
    vl_profile_memory_kind kind;
    uint32_t device;
} vl_traced_end;

typedef enum vl_traced_kind { VL_TRACED_KERNEL, VL_TRACED_COPY, VL_TRACED_MEMSET } vl_traced_kind;

typedef struct vl_traced_work {
    vl_traced_kind kind;
    uint32_t device, stream;
    uint64_t node; /* 0 outside a graph */
    const char *name;
    uint32_t grid[3], block[3], shared_bytes;
    uint64_t bytes;
    vl_traced_end to, from;
    bool blocking;
} vl_traced_work;

/* Both are called with the model's lock held, on the thread whose call caused them. */
typedef struct vl_model_tracer {
    void (*submitted)(const vl_traced_work *work);
    void (*node_made)(uint64_t node, uint64_t original);
} vl_model_tracer;

/* `tracer` must last. */
VL_API void vl_model_trace(const vl_model_tracer *tracer);
VL_API bool vl_model_is_traced(void);
VL_API void vl_model_name_kernel(const void *kernel, const char *name);
/* It lasts for good. */
VL_API const char *vl_model_kernel_name(const void *kernel);
/* -1 unless it is a live context. */
VL_API int vl_model_context_device(const void *context);
/* The calling thread's; NULL if there is none. */
VL_API void *vl_model_current_context(void);

/* The shim's. Puts `wrapper` between itself and the driver's `symbol`, having set *beneath. */
VL_API void vl_shim_interpose(const char *symbol, void *wrapper, void **beneath);

#endif
