/* Work inside a framework's operator, whose values a layer above supplies. */
#include "values.h"

VL_THREAD_LOCAL vl_operator *current_operator;
_Atomic bool has_operators;

typedef struct deferred {
    payload payload;
    void (*destroy)(void *);
    void *argument;
} deferred;

void vl_model_set_operator(vl_operator *entered) {
    current_operator = entered;
    if (!has_operators) has_operators = true;
}

bool vl_model_may_defer(void) {
    model_lock();
    const bool may = has_pending_work() || has_captures();
    model_unlock(NULL);
    return may;
}

bool make_ready(stream *on) {
    if (on->capture) return false;
    if (clock_is_done(&on->after)) return true;
    clock_set end = {0}; /* the stream may change while we wait */
    clock_join(&end, &on->after);
    while (!clock_is_done(&end) && !is_held(&end)) model_wait();
    const bool is_ready = clock_is_done(&end);
    clock_clear(&end);
    return is_ready;
}

static CUresult check_ready(CUstream handle) {
    ENTER_STREAM(handle);
    return make_ready(stream) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

bool vl_model_make_ready(void *stream) { return check_ready(stream) != CUDA_ERROR_NOT_READY; }

static void destroy_deferred(payload *ended) {
    const deferred *self = (const deferred *)ended;
    self->destroy(self->argument);
}

static CUresult defer(CUstream handle, const work *step) {
    ENTER_STREAM(handle);
    return submit(stream, step, false);
}

void vl_model_defer(void *stream, void (*run)(void *), void (*destroy)(void *), void *argument) {
    deferred *kept = NEW(deferred);
    *kept = (deferred){{.references = 1, .destroy = destroy_deferred}, destroy, argument};
    /* It fails only where the operator's own launches do, which tells the program. */
    defer(stream, &(work){.kind = WORK_CALLBACK,
                          .callback = run,
                          .argument = argument,
                          .payload = &kept->payload,
                          .in_operator = true});
    model_lock();
    release_payload(&kept->payload);
    model_unlock(NULL);
}
