/* A source whose blocks are mappings in one range of addresses. */
#ifndef VL_ALLOCATORS_MAPPINGS_H
#define VL_ALLOCATORS_MAPPINGS_H

#include "instance.h"

/* Puts one under `base` in place of its source, to be destroyed by the caller. Without `waits`, the
 * caller sees to it that no work uses a block that it gives back. UNSUPPORTED on a device that
 * cannot map memory. */
vl_status vl_use_mappings(vl_base *base, bool waits, vl_error *error);

#endif
