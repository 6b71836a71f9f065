/* The pinned entries of the adapter over our facade, whose pinned arena knows nothing of streams.
 */
#include "live_blocks.h"
#include "support/stream_uses.h"

#include <pthread.h>
#include <stdlib.h>
#include <vramlab/tensor_adapter.h>

typedef struct copy {
    struct copy *next;
    vl_use use;
    int device;
} copy;

/* Both the context and the deleter. */
typedef struct pinned {
    struct pinned *next;
    vl_allocation *memory;
    copy *copies;
    bool withheld; /* a copy could not be followed, so it is never reused */
} pinned;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pinned *parked; /* freed, with copies under way */

static bool has_ended(copy *queued, bool wait) {
    vl_visit visit;
    if (vl_begin_visit(queued->device, &visit, vl_ignored_error()) != VL_OK) return false;
    const bool ended = wait ? vl_wait_for_use(&queued->use) : vl_use_has_ended(&queued->use);
    if (ended) vl_drop_event(&queued->use);
    vl_end_visit(&visit);
    return ended;
}

static void forget_ended_copies(pinned *block, bool wait) {
    for (copy **link = &block->copies, *queued = NULL; (queued = *link);) {
        if (has_ended(queued, wait)) {
            *link = queued->next;
            free(queued);
        } else {
            link = &queued->next;
        }
    }
}

/* Gives a freed block back, or parks it. It is in no list, so no lock is held in CUDA. */
static void retire(pinned *block, bool wait) {
    forget_ended_copies(block, wait);
    if (block->copies || block->withheld) {
        pthread_mutex_lock(&lock);
        block->next = parked;
        parked = block;
        pthread_mutex_unlock(&lock);
        return;
    }
    vl_take_back(block->memory);
    free(block);
}

/* Returns whether there were any. */
static bool retire_parked(bool wait) {
    pthread_mutex_lock(&lock);
    pinned *list = parked;
    parked = NULL;
    pthread_mutex_unlock(&lock);
    for (pinned *block = list, *next = NULL; block; block = next) {
        next = block->next;
        retire(block, wait);
    }
    return list != NULL;
}

void *CUDARawHostAlloc(size_t bytes, void **context, void **deleter) {
    *context = *deleter = NULL;
    pinned *block = bytes ? calloc(1, sizeof *block) : NULL;
    if (!block) return NULL;
    retire_parked(false);
    block->memory = vl_lend(VL_MEMORY_PINNED, 0, bytes, NULL);
    if (!block->memory && retire_parked(true))
        block->memory = vl_lend(VL_MEMORY_PINNED, 0, bytes, NULL);
    if (!block->memory) {
        free(block);
        return NULL;
    }
    *context = *deleter = block;
    return block->memory->pointer;
}

void CUDARawHostDelete(void **deleter) {
    pinned *block = deleter ? *deleter : NULL;
    if (!block) return;
    *deleter = NULL;
    retire(block, false);
}

void CUDARecordHostAlloc(void *data, void *context, cudaStream_t stream, int device) {
    pinned *block = context;
    vl_visit visit;
    if (!data || !block) return;
    copy *queued = calloc(1, sizeof *queued);
    /* A captured copy runs again whenever its graph does. */
    bool is_followed = queued && vl_begin_visit(device, &visit, vl_ignored_error()) == VL_OK;
    if (is_followed) {
        *queued = (copy){.use.stream = vl_key_of(stream), .device = device};
        if ((is_followed = !vl_may_be_capturing(queued->use.stream))) vl_mark_use(&queued->use);
        vl_end_visit(&visit);
    }
    pthread_mutex_lock(&lock); /* one block may be copied from several threads */
    forget_ended_copies(block, false);
    if (is_followed) {
        queued->next = block->copies;
        block->copies = queued;
    } else {
        block->withheld = true;
        free(queued);
    }
    pthread_mutex_unlock(&lock);
}

void CUDAHostAllocatorEmptyCache(void) {
    retire_parked(false);
    vl_release_pinned();
}
