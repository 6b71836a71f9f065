#include "live_blocks.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <vramlab/facade_adapter.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static vl_facade *_Atomic the_facade; /* never destroyed, so that exit handlers may free */
static void *by_address;
static _Atomic uint64_t allocated[3], freed[3];

static vl_facade *facade(void) {
    /* A framework expects to hear at once that memory has run out. */
    static const char *const no_wait[] = {"gpu_allocator_retry_time=0", NULL};
    static bool has_complained;
    if (the_facade) return the_facade;
    const vl_facade_config config = {.struct_size = sizeof config,
                                     .options =
                                         getenv("FLAGS_gpu_allocator_retry_time") ? NULL : no_wait};
    vl_facade *made = NULL;
    vl_error error;
    pthread_mutex_lock(&lock);
    const vl_status status = the_facade ? VL_OK : vl_facade_create(&config, &made, &error);
    if (made) the_facade = made;
    /* Null is all that the caller will see of a bad option. */
    if (status == VL_ERR_INVALID && !has_complained)
        has_complained =
            fprintf(stderr, "vramlab: the adapter has no memory to give: %s\n", error.message);
    pthread_mutex_unlock(&lock);
    return the_facade;
}

vl_allocation *vl_lend(vl_memory_kind kind, int device, size_t bytes, void *stream) {
    vl_allocation *lent = NULL;
    vl_facade *from = bytes ? facade() : NULL;
    if (!from || vl_facade_allocate(from, (vl_place){kind, device}, bytes, stream, &lent, NULL))
        return NULL;
    allocated[kind]++;
    return lent;
}

void vl_take_back(vl_allocation *lent) {
    freed[lent->place.kind]++;
    vl_allocation_free(lent, NULL);
}

void vl_release_pinned(void) {
    if (the_facade) vl_facade_release(the_facade, (vl_place){VL_MEMORY_PINNED, 0}, NULL, NULL);
}

static int compare(const void *left, const void *right) {
    const uintptr_t a = (uintptr_t)((const vl_allocation *)left)->pointer;
    const uintptr_t b = (uintptr_t)((const vl_allocation *)right)->pointer;
    return (a > b) - (a < b);
}

void *vl_lend_by_address(vl_memory_kind kind, int device, size_t bytes, void *stream) {
    vl_allocation *lent = vl_lend(kind, device, bytes, stream);
    if (!lent) return NULL;
    pthread_mutex_lock(&lock);
    const bool is_listed = tsearch(lent, &by_address, compare);
    pthread_mutex_unlock(&lock);
    if (is_listed) return lent->pointer;
    vl_take_back(lent);
    return NULL;
}

static vl_allocation *look_up(const void *block, bool remove) {
    const vl_allocation key = {.pointer = (void *)block};
    pthread_mutex_lock(&lock);
    vl_allocation *const *found = (vl_allocation *const *)tfind(&key, &by_address, compare);
    vl_allocation *lent = found ? *found : NULL;
    if (lent && remove) tdelete(&key, &by_address, compare);
    if (lent && !remove) vl_allocation_share(lent);
    pthread_mutex_unlock(&lock);
    return lent;
}

void vl_take_back_by_address(const void *block) {
    vl_allocation *lent = look_up(block, true);
    if (lent) vl_take_back(lent);
}

vl_allocation *vl_find_live_block(const void *block) { return look_up(block, false); }

void vl_adapter_read_counts(vl_adapter_counts *counts) {
    for (size_t kind = 0; kind < 3; kind++) {
        counts->allocated[kind] = allocated[kind];
        counts->freed[kind] = freed[kind];
    }
}
