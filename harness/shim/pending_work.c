/* --pending-work: a query finds work unfinished until the program has waited for it, as on a GPU
 * that lags far behind the host. Only answers change, so it is the same on both back ends.
 *
 * Each stream has a vector clock. Where this cannot tell two streams apart it takes them for one,
 * so it may call work finished too soon, but never unfinished after the program has waited. */
#include "shim.h"

#include "base/util.h"
#include "core/intern.h"
#include "core/lock.h"

#include <stdlib.h>
#include <string.h>

/* A program may wait by asking again and again, so work ends after so many questions. */
enum { LANES = 64, MOST_QUERIES = 100 };

typedef struct clock_set {
    uint64_t lanes[LANES];
} clock_set;

/* A stream or an event. */
typedef struct handle {
    vl_interned entry;
    size_t lane; /* 0 for the streams that the default stream orders itself with */
    clock_set after;
    unsigned queries;
} handle;

static vl_lock lock;
static vl_intern_set handles;
static clock_set queued[LANES], finished;
static size_t streams_made;

static handle *find(uint64_t key) {
    static handle spare; /* if the host is out of memory */
    handle *found = vl_intern_find(&handles, vl_mix(key));
    if (!found && (found = calloc(1, sizeof *found)))
        vl_intern_add(&handles, &found->entry, vl_mix(key));
    return found ? found : &spare;
}

static void join(clock_set *to, const clock_set *other) {
    for (size_t i = 0; i < LANES; i++) to->lanes[i] = vl_max(to->lanes[i], other->lanes[i]);
}

static clock_set *add_work(uint64_t stream) {
    const size_t lane = find(stream)->lane;
    queued[lane].lanes[lane]++;
    return &queued[lane];
}

static void finish_all(void) {
    for (size_t i = 0; i < LANES; i++) finished.lanes[i] = queued[i].lanes[i];
}

static CUresult answer(handle *asked, const clock_set *after) {
    bool is_pending = false;
    for (size_t i = 0; i < LANES; i++) is_pending |= after->lanes[i] > finished.lanes[i];
    if (is_pending && ++asked->queries <= MOST_QUERIES) return CUDA_ERROR_NOT_READY;
    asked->queries = 0;
    join(&finished, after);
    return CUDA_SUCCESS;
}

static CUresult follow(const vl_event *event) {
    handle *marker = NULL;
    switch (event->point) {
    case VL_POINT_STREAM_CREATE:
        find(event->handle)->lane =
            event->detail & CU_STREAM_NON_BLOCKING ? 1 + streams_made++ % (LANES - 1) : 0;
        break;
    case VL_POINT_EVENT_CREATE: find(event->handle)->after = (clock_set){0}; break;
    case VL_POINT_EVENT_RECORD:
        marker = find(event->handle);
        marker->after = queued[find(event->stream)->lane];
        marker->queries = 0;
        break;
    case VL_POINT_STREAM_WAIT:
        join(&queued[find(event->stream)->lane], &find(event->handle)->after);
        break;
    case VL_POINT_LAUNCH:
    case VL_POINT_MEMSET:
    case VL_POINT_GRAPH_LAUNCH: add_work(event->stream); break;
    case VL_POINT_COPY:
        add_work(event->stream);
        if (!strstr(vl_call_name(event->call), "Async"))
            join(&finished, &queued[find(event->stream)->lane]);
        break;
    case VL_POINT_STREAM_CALLBACK: /* it may tell the host, by means that we cannot see */
    case VL_POINT_STREAM_SYNC: join(&finished, &queued[find(event->stream)->lane]); break;
    case VL_POINT_EVENT_SYNC: join(&finished, &find(event->handle)->after); break;
    case VL_POINT_DEVICE_SYNC:
    case VL_POINT_DEVICE_RESET:
    case VL_POINT_FREE_DEVICE:
    case VL_POINT_HOST_FREE: finish_all(); break;
    case VL_POINT_EVENT_QUERY: return answer(find(event->handle), &find(event->handle)->after);
    case VL_POINT_STREAM_QUERY:
        return answer(find(event->stream), &queued[find(event->stream)->lane]);
    default: break;
    }
    return CUDA_SUCCESS;
}

VL_NOINLINE CUresult shim_delay_work(const vl_event *event, CUresult result) {
    if (result != CUDA_SUCCESS) return result;
    vl_lock_acquire(&lock);
    result = follow(event);
    vl_lock_release(&lock);
    return result;
}
