#ifndef VL_SIZE_H
#define VL_SIZE_H

#include <stdint.h>
#include <vramlab/status.h>

#define VL_WHOLE_SHARE 1000000U

/* Bytes, or a share of a device's memory. */
typedef struct vl_size {
    uint64_t bytes;
    uint32_t share; /* in millionths; 0 when `bytes` applies */
} vl_size;

/* Reads "1073741824", "1G", "1.5 GiB" or "50%". Units are powers of 1024. */
VL_API vl_status vl_size_parse(const char *text, vl_size *size, vl_error *error);

/* A share comes out in whole pages. */
uint64_t vl_size_bytes(vl_size size, uint64_t device_total);

#endif
