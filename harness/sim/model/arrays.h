#ifndef VL_ARRAYS_H
#define VL_ARRAYS_H

#include "streams.h"

/* Where the copy `shape` lies in an array, from byte `x` of row `y` of slice `z`. */
CUresult array_operand(CUarray handle, size_t x, size_t y, size_t z, const work *shape,
                       operand *found);

uint64_t element_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape); /* 0 for a format that we lack */
/* The shape of an array or a mipmapped array, and the address of each of its levels. */
CUresult array_levels(const void *handle, CUDA_ARRAY3D_DESCRIPTOR *shape, uint64_t *addresses,
                      uint32_t *count);

#endif
