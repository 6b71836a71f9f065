/* Stretches of addresses, used and free, kept in host memory. Each operation is O(log n). */
#ifndef VL_ALLOCATORS_SPANS_H
#define VL_ALLOCATORS_SPANS_H

#include "instance.h"

typedef struct vl_span {
    struct vl_span *children[2][2]; /* by tree, then by side */
    uint64_t start, bytes;
    void *group; /* free spans that touch merge if this is the same */
    bool used;
} vl_span;

typedef struct vl_spans {
    vl_host_allocator host;
    vl_span *roots[2]; /* all by address, and the free ones by size */
} vl_spans;

/* Adds free addresses. This and vl_spans_take() change nothing if a record cannot be had. */
vl_status vl_spans_add(vl_spans *set, uint64_t start, uint64_t bytes, void *group, vl_error *error);
/* The smallest free span of at least `bytes`, the lowest of those; or NULL. */
vl_span *vl_spans_best_fit(const vl_spans *set, uint64_t bytes);
/* The span that holds `address`, or NULL. */
vl_span *vl_spans_at(const vl_spans *set, uint64_t address);
/* Cuts a free span down to this part of it, which becomes used. The rest stays free. */
vl_status vl_spans_take(vl_spans *set, vl_span *span, uint64_t start, uint64_t bytes,
                        vl_error *error);
/* Frees a used span, which may then be gone. */
void vl_spans_give(vl_spans *set, vl_span *span);
void vl_spans_remove(vl_spans *set, vl_span *span);
void vl_spans_clear(vl_spans *set);

#endif
