/* A capped capture loses the events that made its oldest blocks, so it also lists each live block
 * of device memory in a row that lasts. All of these need the process's lock. */
#ifndef VL_BLOCK_LIST_H
#define VL_BLOCK_LIST_H

#include "resource.h"

/* Written to the capture as it is; docs/reference/formats.md describes it. */
typedef struct vl_listed_block {
    _Atomic uint64_t serial; /* 0 for an empty row; set once the rest is whole */
    uint64_t address, bytes, stream;
    uint32_t origin;
    int16_t device;
    uint8_t kind, unused;
} vl_listed_block;

/* Both pass over resources that are not device memory. */
void vl_block_list_add(const vl_resource *block, uint64_t stream);
void vl_block_list_remove(const vl_resource *block);

/* For a forked child, whose records are its own. */
void vl_block_list_forget_all(void);

#endif
