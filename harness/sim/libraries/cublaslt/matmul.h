#ifndef VL_CUBLASLT_MATMUL_H
#define VL_CUBLASLT_MATMUL_H

#include "descriptors.h"

/* The status that cublasLtMatmul gives for these shapes. */
int check_product(const lt_matmul *matmul, const lt_layout *a, const lt_layout *b,
                  const lt_layout *c, const lt_layout *d);

#endif
