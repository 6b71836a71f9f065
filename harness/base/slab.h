/* Hands out objects of one size. A table of very many then lies close together, in huge pages, so
 * that looking one up does not also miss the processor's cache of addresses. The caller locks. */
#ifndef VL_SLAB_H
#define VL_SLAB_H

#include <stddef.h>

/* Zero is an empty slab. */
typedef struct vl_slab {
    void *spare, *newest_chunk;
    char *unused, *end;
    size_t chunk_bytes;
} vl_slab;

/* `bytes` is the same at every call. Returns NULL if the host has no memory. */
void *vl_slab_take(vl_slab *slab, size_t bytes);
void vl_slab_give(vl_slab *slab, void *object, size_t bytes);
/* Frees every object. */
void vl_slab_clear(vl_slab *slab);

/* As malloc(), in huge pages if it is large enough. */
void *vl_allocate_large(size_t bytes);

#endif
