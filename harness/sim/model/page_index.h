/* Finds the small block at an offset in a page in constant time, however many the page holds. */
#ifndef VL_PAGE_INDEX_H
#define VL_PAGE_INDEX_H

#include <stdint.h>

typedef struct page_index {
    uint64_t groups_in_use;
    uint64_t slots_in_use[64]; /* of each group; a slot is 512 bytes */
    struct {
        void *block;
        const void *span; /* the block's, so that both can be fetched at once */
    } slots[64 * 64];     /* only those in use are set */
} page_index;

void index_clear(page_index *index);
/* No two blocks start in one slot. */
void index_add(page_index *index, uint64_t offset, void *block, const void *span);
void index_remove(page_index *index, uint64_t offset);
void index_prefetch(const page_index *index, uint64_t offset);
/* The last block that starts in the slot of `offset` or before it, or NULL. */
void *index_floor(const page_index *index, uint64_t offset);

#endif
