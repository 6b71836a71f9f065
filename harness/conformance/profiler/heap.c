#include "heap.h"

#include "conformance/framework/case.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LIVE = 0x11fe11fe, FREED = 0x0dead0 };

typedef struct allocation {
    struct allocation *older;
    size_t bytes;
    uint64_t state;
    _Alignas(max_align_t) unsigned char data[];
} allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation *newest;
static heap_counts counts;
static uint64_t until_failure;
static bool keeps_failing;

static bool refuses(void) {
    const bool due = until_failure == 1;
    if (until_failure && !(due && keeps_failing)) until_failure--;
    counts.refused += due;
    return due;
}

static void *allocate(void *unused, size_t bytes) {
    (void)unused;
    pthread_mutex_lock(&lock);
    allocation *made = refuses() ? NULL : malloc(sizeof *made + bytes);
    if (made) {
        *made = (allocation){newest, bytes, LIVE};
        memset(made->data, 0xa5, vl_min(bytes, 4096));
        newest = made;
        counts.made++;
        counts.live++;
        counts.peak_bytes = vl_max(counts.peak_bytes, counts.live_bytes += bytes);
    }
    pthread_mutex_unlock(&lock);
    return made ? made->data : NULL;
}

static void deallocate(void *unused, void *pointer) {
    (void)unused;
    if (!pointer) return;
    allocation *freed = (allocation *)((char *)pointer - offsetof(allocation, data));
    pthread_mutex_lock(&lock);
    EXPECT(freed->state == LIVE, "it freed host memory %s",
           freed->state == FREED ? "twice" : "that it had not allocated");
    freed->state = FREED;
    memset(freed->data, 0xdd, vl_min(freed->bytes, 64 * VL_KIB));
    if (freed->bytes) freed->data[vl_min(freed->bytes, 64 * VL_KIB) - 1] = '\0';
    counts.live--;
    counts.live_bytes -= freed->bytes;
    pthread_mutex_unlock(&lock);
}

const vl_host_allocator test_heap = {allocate, deallocate, NULL};

heap_counts heap_now(void) {
    pthread_mutex_lock(&lock);
    const heap_counts now = counts;
    pthread_mutex_unlock(&lock);
    return now;
}

void fail_heap(uint64_t nth, bool lasting) {
    pthread_mutex_lock(&lock);
    until_failure = nth;
    keeps_failing = lasting;
    pthread_mutex_unlock(&lock);
}

typedef struct holding {
    size_t bytes;
    uint64_t state;
} holding;

static holding holder_of(const void *inside) {
    pthread_mutex_lock(&lock);
    const allocation *next = newest;
    while (next && (uintptr_t)inside - (uintptr_t)next->data >= next->bytes) next = next->older;
    const holding found = next ? (holding){next->bytes, next->state} : (holding){0};
    pthread_mutex_unlock(&lock);
    return found;
}

size_t heap_block_bytes(const void *inside) { return holder_of(inside).bytes; }
bool heap_has_freed(const void *inside) { return holder_of(inside).state == FREED; }

void need_heap(void) {
    if (!heap_now().made) UNSUPPORTED("it does not use the host allocator that it is given");
}
