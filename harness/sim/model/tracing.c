/* Reports work to the simulated CUPTI, and remembers kernels' names for it. */
#include "tracing.h"
#include "values.h"

#include <search.h>

typedef struct named_kernel {
    const void *kernel; /* first, so that a pointer to one is a key */
    const char *name;
} named_kernel;

static const vl_model_tracer *_Atomic tracer;
static void *kernels;

void vl_model_trace(const vl_model_tracer *new_tracer) { tracer = new_tracer; }
bool vl_model_is_traced(void) { return tracer; }

static int by_kernel(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)*(const void *const *)left;
    const uintptr_t b = (uintptr_t)*(const void *const *)right;
    return (a > b) - (a < b);
}

void name_kernel(const void *kernel, const char *name) {
    named_kernel **known = (named_kernel **)tfind((const void *)&kernel, &kernels, by_kernel);
    named_kernel *entry = known ? *known : NEW(named_kernel);
    *entry = (named_kernel){kernel, lasting_text("%s", name)};
    if (!known && !tsearch(entry, &kernels, by_kernel)) vl_model_out_of_memory();
}

static const char *name_of(const void *kernel) {
    named_kernel **known = (named_kernel **)tfind((const void *)&kernel, &kernels, by_kernel);
    return known ? (*known)->name : "(unnamed kernel)";
}

void vl_model_name_kernel(const void *kernel, const char *name) {
    model_lock();
    name_kernel(kernel, name);
    model_unlock(NULL);
}

const char *vl_model_kernel_name(const void *kernel) {
    model_lock();
    const char *name = name_of(kernel);
    model_unlock(NULL);
    return name;
}

int vl_model_context_device(const void *handle) {
    model_lock();
    const context *found = object_of(HANDLE_CONTEXT, handle);
    const int ordinal = found ? found->device->ordinal : -1;
    model_unlock(NULL);
    return ordinal;
}

void *vl_model_current_context(void) {
    CUcontext current = NULL;
    return cuCtxGetCurrent(&current) == CUDA_SUCCESS ? current : NULL;
}

static vl_traced_end end_of(const view *used) {
    const block *holder = used->count ? block_at(used->operand.address) : NULL;
    if (used->device) return (vl_traced_end){VL_PROFILE_DEVICE, (uint32_t)used->device->ordinal};
    return (vl_traced_end){.kind = !holder                         ? VL_PROFILE_PAGEABLE
                                   : holder->kind == BLOCK_MANAGED ? VL_PROFILE_MANAGED
                                                                   : VL_PROFILE_PINNED};
}

void trace_work(const stream *on, const work *asked, const view *to, const view *from,
                bool blocking) {
    const vl_model_tracer *watching = tracer;
    const bool is_kernel = asked->kind == WORK_KERNEL;
    if (!watching || (!is_kernel && asked->kind != WORK_COPY && asked->kind != WORK_FILL)) return;
    vl_traced_work traced = {.kind = is_kernel                  ? VL_TRACED_KERNEL
                                     : asked->kind == WORK_COPY ? VL_TRACED_COPY
                                                                : VL_TRACED_MEMSET,
                             .device = (uint32_t)on->context->device->ordinal,
                             .stream = (uint32_t)on->id,
                             .node = asked->node,
                             .name = is_kernel ? name_of(asked->kernel) : NULL,
                             .shared_bytes = asked->shared_bytes,
                             .bytes = asked->width * asked->height * asked->depth,
                             .to = end_of(to),
                             .from = end_of(from),
                             .blocking = blocking};
    memcpy(traced.grid, asked->grid, sizeof traced.grid);
    memcpy(traced.block, asked->block, sizeof traced.block);
    watching->submitted(&traced);
}

void trace_node(work *node) {
    static uint64_t ids;
    const vl_model_tracer *watching = tracer;
    const uint64_t original = node->node;
    node->node = ++ids;
    if (watching) watching->node_made(node->node, original);
}
