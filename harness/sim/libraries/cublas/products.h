/* Levels 2 and 3 of BLAS are one of these three, on operands of some shape. */
#ifndef VL_CUBLAS_PRODUCTS_H
#define VL_CUBLAS_PRODUCTS_H

#include "handle.h"

/* c = alpha a b + beta c, for each of `batch` */
int run_product(const routine *r, const blas_handle *h, operand alpha, operand a, operand b,
                operand beta, operand c, int64_t batch);
/* c = alpha a b' + alpha' b a' + beta c, where ' is the transpose or, for a Hermitian c, the
 * adjoint */
int run_rank_2_update(const routine *r, const blas_handle *h, operand alpha, operand a, operand b,
                      operand beta, operand c);
/* b = alpha a^-1 b, for a triangular a */
int run_solve(const routine *r, const blas_handle *h, operand alpha, operand a, operand b,
              int64_t batch);

/* Whether the routine is one of those named he... or hp... or hb... */
structure symmetry_of(const routine *r);
/* The transpose, or for HERMITIAN the adjoint. */
operand mirrored(structure symmetry, operand x);
operand square_at(structure kind, int uplo, const void *address, int type, int64_t n,
                  int64_t leading);

static inline structure triangular(int diagonal) {
    return diagonal == CUBLAS_DIAG_UNIT ? UNIT_TRIANGULAR : TRIANGULAR;
}

#endif
