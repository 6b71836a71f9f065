#ifndef VL_ARRAYS_H
#define VL_ARRAYS_H

#include "streams.h"

/* Where the copy `shape` lies in an array, from byte `x` of row `y` of slice `z`. */
CUresult array_operand(CUarray handle, size_t x, size_t y, size_t z, const work *shape,
                       operand *found);

#endif
