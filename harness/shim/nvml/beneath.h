/* The NVML that this one stands before: the real one, or the simulated one. */
#ifndef VL_NVML_BENEATH_H
#define VL_NVML_BENEATH_H

#include "interfaces/nvml_abi.h"

/* NULL if it has no such function. */
void *nvml_beneath(const char *name);
/* Fills VL_UUID_BYTES, with zeros for a card that does not say. */
void nvml_read_uuid(nvml_device device, uint8_t *uuid);

#endif
