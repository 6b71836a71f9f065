/* The exported driver functions, one for each symbol of core/calls.def. */
#include "shim.h"

#include "base/util.h"
#include "core/process.h"
#include "interfaces/model_tracing.h"

#include <string.h>

#define NEED_CONTEXT                                                                               \
    (VL_ONLY(ALLOC_DEVICE) | VL_ONLY(ALLOC_MANAGED) | VL_ONLY(ALLOC_ASYNC) | VL_ONLY(HOST_ALLOC) | \
     VL_ONLY(HOST_REGISTER) | VL_ONLY(EVENT_CREATE) | VL_ONLY(STREAM_CREATE) | VL_ONLY(MEMINFO))

#define CAN_DROP_CONTEXT (VL_ONLY(DEVICE_SET) | VL_ONLY(DEVICE_RESET))

CUresult shim_admit(vl_event *event) {
    bool needs_context = vl_point_in(event->point, NEED_CONTEXT);
    if (event->device < 0 && (needs_context || vl_gate_is_watching(event->point))) {
        event->device = (int16_t)shim_current_device();
        /* The driver will reject it. A runtime then makes a context and calls again, and that
         * must count as one call. */
        if (event->device < 0 && needs_context) event->point = VL_POINT_NONE;
    }
    return (CUresult)vl_gate_enter(event);
}

/* Event fields. */
#define OF(value) .handle = (uint64_t)(uintptr_t)(value)
#define ON(value) .stream = explicit_stream(value, per_thread)
#define COPIES(to, from, count) OF(to), .detail = (uint64_t)(uintptr_t)(from), .bytes = (count)
#define END_OF(copy, end)                                                                          \
    (copy->end##MemoryType == CU_MEMORYTYPE_HOST    ? (uintptr_t)copy->end##Host                   \
     : copy->end##MemoryType == CU_MEMORYTYPE_ARRAY ? (uintptr_t)copy->end##Array                  \
                                                    : copy->end##Device)
#define COPIES_BOX(copy, depth)                                                                    \
    COPIES(copy ? END_OF(copy, dst) : 0, copy ? END_OF(copy, src) : 0,                             \
           copy ? copy->WidthInBytes * copy->Height *(depth) : 0)

/* Bodies. Each makes its driver call only if the gate lets it. */
#define GATED(call)                                                                                \
    (!vl_gate_is_open(event.point) && (result = shim_admit(&event)) ? result : (call))
#define MAKES(kind, key, call)                                                                     \
    ((result = GATED(call)) ? result                                                               \
                            : shim_note_made(&event, VL_KIND_##kind, (uint64_t)(uintptr_t)(key)))
#define GIVES_BACK(kind, call)                                                                     \
    ((result = shim_begin_free(&event, VL_KIND_##kind, &given_back))                               \
         ? result                                                                                  \
         : shim_end_free(&event, VL_KIND_##kind, &given_back, call))

/* Stream 0 means one of two streams, by the symbol that was called. Events name the one meant. */
static uint64_t explicit_stream(CUstream stream, bool per_thread) {
    return (uintptr_t)(stream ? stream : per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY);
}

/* The only allocations that a real driver makes in about a microsecond. */
// NOLINTBEGIN(readability-redundant-declaration): they add an attribute
VL_HOT __typeof__(cuMemAllocAsync) cuMemAllocAsync, cuMemAllocAsync_ptsz;
VL_HOT __typeof__(cuMemFreeAsync) cuMemFreeAsync, cuMemFreeAsync_ptsz;
// NOLINTEND(readability-redundant-declaration)

#pragma GCC diagnostic ignored "-Woverride-init" /* a row may name the device */
#define VL_SYMBOL(symbol, is_per_thread, point_id, parameters, body, ...)                          \
    VL_API CUresult symbol parameters {                                                            \
        if (!shim_started && !shim_start()) return CUDA_ERROR_NOT_INITIALIZED;                     \
        CUresult(*real) parameters = driver.symbol;                                                \
        if (!real) return CUDA_ERROR_NOT_SUPPORTED;                                                \
        __attribute__((unused)) const bool per_thread = is_per_thread;                             \
        __attribute__((unused)) vl_resource given_back;                                            \
        vl_event event = {                                                                         \
            .call = VL_CALL_##symbol, .point = VL_POINT_##point_id, .device = -1, __VA_ARGS__};    \
        CUresult result = CUDA_SUCCESS;                                                            \
        CUresult outcome = (body);                                                                 \
        (void)result;                                                                              \
        if (vl_point_in(VL_POINT_##point_id, CAN_DROP_CONTEXT)) shim_has_context = false;          \
        if (VL_POINT_##point_id == VL_POINT_COPY || VL_POINT_##point_id == VL_POINT_MEMSET)        \
            shim_check_pointers(&event, outcome);                                                  \
        if (vl_the_session->keeps_work_pending) outcome = shim_delay_work(&event, outcome);        \
        vl_gate_leave(&event, (int)outcome);                                                       \
        return outcome;                                                                            \
    }
#include "core/calls.def"
#undef VL_SYMBOL

static const struct {
    const char *symbol;
    void **real;
    void *ours;
} twins[] = {
#define VL_SYMBOL(symbol, ...) {#symbol, (void **)&driver.symbol, (void *)(symbol)},
#include "core/calls.def"
#undef VL_SYMBOL
};
static void *interposed[VL_COUNT(twins)]; /* the driver's own, where a wrapper has its place */

/* Matching by address picks the right version and stream variant, whatever name was asked for. */
CUresult shim_redirect(CUresult result, const char *name, int version, void **function) {
    if (result != CUDA_SUCCESS || !*function) return result;
    /* Backwards: where two versions are one function, the newer name is the one to report. */
    for (size_t i = VL_COUNT(twins); i-- > 0;) {
        if (*function != *twins[i].real && *function != interposed[i] && *function != twins[i].ours)
            continue;
        *function = twins[i].ours;
        return result;
    }
    shim_watch_unknown_version(name, version, function);
    return result;
}

void vl_shim_interpose(const char *symbol, void *wrapper, void **beneath) {
    for (size_t i = 0; shim_start() && i < VL_COUNT(twins); i++) {
        if (strcmp(symbol, twins[i].symbol) != 0 || !*twins[i].real) continue;
        *beneath = interposed[i] = *twins[i].real;
        __atomic_store_n(twins[i].real, wrapper, __ATOMIC_RELEASE);
    }
}
