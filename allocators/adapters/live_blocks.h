/* What the facade's adapter has lent. The ten entries name a block only by its address. */
#ifndef VL_ADAPTERS_LIVE_BLOCKS_H
#define VL_ADAPTERS_LIVE_BLOCKS_H

#include <vramlab/facade.h>

/* NULL if there is no room, or no facade. */
vl_allocation *vl_lend(vl_memory_kind kind, int device, size_t bytes, void *stream);
void vl_take_back(vl_allocation *lent);
void vl_release_pinned(void);

/* The same for blocks that come back by address. An unknown address is ignored. */
void *vl_lend_by_address(vl_memory_kind kind, int device, size_t bytes, void *stream);
void vl_take_back_by_address(const void *block);
/* A new reference, or NULL. */
vl_allocation *vl_find_live_block(const void *block);

#endif
