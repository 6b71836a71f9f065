/* Finds the small block at an offset in a page in constant time, however many the page holds. */
#ifndef VL_PAGE_INDEX_H
#define VL_PAGE_INDEX_H

#include <stdint.h>

typedef struct page_index {
    uint64_t groups_in_use;
    struct slot_group *groups[64]; /* each for 64 slots of 512 bytes; NULL while empty */
} page_index;

/* No two blocks start in one slot. */
void index_add(page_index *index, uint64_t offset, void *block);
void index_remove(page_index *index, uint64_t offset);
/* The last block that starts in the slot of `offset` or before it, or NULL. */
void *index_floor(const page_index *index, uint64_t offset);

#endif
