/* Blocks that other streams or graphs use. Once freed, they are withheld until those are done. */
#include "state.h"

static bool attach_graph(device *on, use *captured) {
    vl_error ignored;
    visit inside;
    if (pool_enter(on->context, &inside, &ignored) != VL_OK) return false;
    pthread_mutex_lock(&on->lock);
    const bool found = pool_graph_of(on, captured->stream, &captured->graph, &ignored) == VL_OK;
    if (found) captured->graph->users++;
    pthread_mutex_unlock(&on->lock);
    pool_leave(&inside);
    return found;
}

use *pool_new_use(device *on, CUstream stream) {
    vl_error ignored;
    use *made = pool_new(on->pool, sizeof *made);
    if (!made) return NULL;
    *made = (use){.stream = stream};
    if (pool_identify(on, stream, &made->on, &ignored) == VL_OK &&
        (!made->on.capture || attach_graph(on, made)))
        return made;
    pool_delete(on->pool, made);
    return NULL;
}

static void drop_use(const heap *in, use *dropped) {
    if (dropped->event) driver.cuEventDestroy(dropped->event);
    if (dropped->graph) dropped->graph->users--;
    pool_delete(in->device->pool, dropped);
}

void pool_add_use(heap *in, span *used, use *added) {
    if (!added) {
        used->needs_device_sync = true;
        return;
    }
    bool known = same_stream(added->on, in->key.on);
    for (const use *next = used->uses; next && !known; next = next->next)
        known = same_stream(added->on, next->on);
    if (known) {
        drop_use(in, added);
        return;
    }
    added->next = used->uses;
    used->uses = added;
}

/* An event must be of its stream's context, which may be another device's. */
static bool record_end(device *on, use *ended) {
    CUstreamCaptureStatus capturing = CU_STREAM_CAPTURE_STATUS_NONE;
    CUcontext context = on->context;
    stream_identity is;
    vl_error ignored;
    visit inside;
    if (pool_identify(on, ended->stream, &is, &ignored) != VL_OK) return false;
    if (is.capture) attach_graph(on, ended); /* it began after the record */
    if (!same_stream(is, ended->on)) return false;
    if (is.stream && ended->stream != CU_STREAM_PER_THREAD &&
        driver.cuStreamGetCtx(ended->stream, &context) != CUDA_SUCCESS)
        return false;
    if (pool_enter(context, &inside, &ignored) != VL_OK) return false;
    CUevent event = NULL;
    const bool usable = driver.cuStreamIsCapturing(ended->stream, &capturing) == CUDA_SUCCESS;
    if (usable && driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
        if (driver.cuEventRecord(event, ended->stream) == CUDA_SUCCESS)
            ended->event = event;
        else
            driver.cuEventDestroy(event);
    }
    /* Synchronising our own device, later, would not cover it. */
    if (usable && !ended->event && context != on->context)
        driver.cuStreamSynchronize(ended->stream);
    pool_leave(&inside);
    return ended->event != NULL;
}

void pool_close_uses(heap *in, span *freed) {
    for (use *next = freed->uses; next; next = next->next) {
        if (!next->graph && !record_end(in->device, next)) freed->needs_device_sync = true;
    }
}

void pool_withhold(heap *in, span *freed) {
    freed->next = NULL;
    *(in->withheld ? &in->last_withheld->next : &in->withheld) = freed;
    in->last_withheld = freed;
}

static bool drop_ended_uses(heap *in, span *held) {
    for (use *first = NULL; (first = held->uses);) {
        if (first->graph && !pool_graph_is_gone(first->graph)) return false;
        if (first->event && driver.cuEventQuery(first->event) != CUDA_SUCCESS) return false;
        held->uses = first->next;
        drop_use(in, first);
    }
    return !held->needs_device_sync;
}

void pool_collect(heap *in, bool all) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (all) spans_unpark(&in->spans);
    if (!in->withheld || driver.cuThreadExchangeStreamCaptureMode(&mode) != CUDA_SUCCESS) return;
    span *kept = NULL;
    for (span **link = &in->withheld, *held = NULL; (held = *link);) {
        if (drop_ended_uses(in, held)) {
            *link = held->next;
            if (!*link) in->last_withheld = kept;
            pool_notify(in, HEAP_REGAINED, held);
            spans_give(&in->spans, held);
        } else if (all) {
            link = &(kept = held)->next;
        } else {
            /* To the back, so that one which must stay for long holds up no others. */
            in->withheld = held->next;
            pool_withhold(in, held);
            break;
        }
    }
    driver.cuThreadExchangeStreamCaptureMode(&mode);
}

void pool_drop_uses(heap *in, span *used, bool wait) {
    for (use *first = NULL; (first = used->uses);) {
        if (wait && first->event) driver.cuEventSynchronize(first->event);
        used->uses = first->next;
        drop_use(in, first);
    }
}
