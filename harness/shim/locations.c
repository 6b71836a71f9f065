/* Which device pays for memory at a location. Only what is certain to be the host's goes free, so
 * that a kind of location from a later CUDA cannot escape the limit. */
#include "shim.h"

/* From CUDA 13.5's CUmemLocationType. The low byte of such a location's id is the device. */
enum { DEVICE_LOCALITY_DOMAIN = 6 };

static int16_t current_or_first_device(void) {
    const int device = shim_current_device();
    return (int16_t)(device < 0 ? 0 : device);
}

int16_t shim_location_device(const CUmemLocation *location) {
    switch ((int)location->type) {
    case CU_MEM_LOCATION_TYPE_DEVICE: return (int16_t)location->id;
    case DEVICE_LOCALITY_DOMAIN: return (int16_t)(location->id & 0xff);
    case CU_MEM_LOCATION_TYPE_HOST:
    case CU_MEM_LOCATION_TYPE_HOST_NUMA:
    case CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT: return -1;
    default: return current_or_first_device();
    }
}

/* Managed memory moves to whichever device uses it, wherever it is preferred. */
int16_t shim_pool_device(const CUmemLocation *location, CUmemAllocationType type) {
    const int16_t device = shim_location_device(location);
    if (device < 0 && type == CU_MEM_ALLOCATION_TYPE_MANAGED) return current_or_first_device();
    return device;
}
