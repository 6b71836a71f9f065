#include "slab.h"

#include "util.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) ((void)(start), (void)(bytes))
#endif

enum { LINE_BYTES = 64, FIRST_CHUNK_BYTES = 16 << 10, LARGEST_CHUNK_BYTES = 4 << 20 };
enum { HUGE_PAGE_BYTES = 2 << 20 };

void *vl_allocate_large(size_t bytes) {
    void *start = NULL;
    const bool is_huge = bytes >= HUGE_PAGE_BYTES;
    if (posix_memalign(&start, is_huge ? HUGE_PAGE_BYTES : LINE_BYTES, bytes)) return NULL;
    if (is_huge) madvise(start, bytes, MADV_HUGEPAGE);
    return start;
}

/* A chunk's first line links it to the one before. */
static bool add_chunk(vl_slab *slab, size_t least) {
    size_t bytes = vl_min(vl_max(2 * slab->chunk_bytes, FIRST_CHUNK_BYTES), LARGEST_CHUNK_BYTES);
    while (bytes < LINE_BYTES + least) bytes *= 2;
    char *chunk = vl_allocate_large(bytes);
    if (!chunk) return false;
    *(void **)chunk = slab->newest_chunk;
    *slab = (vl_slab){NULL, chunk, chunk + LINE_BYTES, chunk + bytes, bytes};
    return true;
}

void *vl_slab_take(vl_slab *slab, size_t bytes) {
    void *object = slab->spare;
    if (object) {
        ASAN_UNPOISON_MEMORY_REGION(object, bytes);
        slab->spare = *(void **)object;
        return object;
    }
    if ((size_t)(slab->end - slab->unused) < bytes && !add_chunk(slab, bytes)) return NULL;
    slab->unused += bytes;
    return slab->unused - bytes;
}

void vl_slab_give(vl_slab *slab, void *object, size_t bytes) {
    *(void **)object = slab->spare;
    slab->spare = object;
    ASAN_POISON_MEMORY_REGION(object, bytes);
}

void vl_slab_clear(vl_slab *slab) {
    for (void *chunk = slab->newest_chunk, *older = NULL; chunk; chunk = older) {
        older = *(void **)chunk;
        free(chunk);
    }
    *slab = (vl_slab){0};
}
