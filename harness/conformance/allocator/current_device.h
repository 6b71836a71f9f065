#ifndef VL_ALLOCATOR_CURRENT_DEVICE_H
#define VL_ALLOCATOR_CURRENT_DEVICE_H

#include <vramlab/allocator.h>

/* Has each of the table's functions called with its device current. */
void switch_devices_for(vl_allocator_ops *ops);

#endif
