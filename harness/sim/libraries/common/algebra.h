/* Dense linear algebra on unpacked operands, with LAPACK's conventions. */
#ifndef VL_ALGEBRA_H
#define VL_ALGEBRA_H

#include "job.h"

/* algebra.c */

/* Real operations in a multiply-add of this type. */
double multiply_add_cost(int type);
matrix copy_of(matrix a);
matrix adjoint_of(matrix a);
/* c = alpha a b + beta c. A factor of zero hides even a NaN, as in BLAS. */
void multiply(number alpha, matrix a, matrix b, number beta, matrix c);
void scale(number factor, matrix x);
/* b = a^-1 b, from one triangle of a. */
void solve_triangular(matrix a, bool is_upper, bool is_unit, matrix b);

/* factors.c. Those that can fail return LAPACK's `info`. Pivots count from 1, and may be absent. */

/* LAPACK measures a complex pivot by the sum of its parts, and cuBLAS by its modulus. */
int factor_lu(matrix a, matrix pivots, bool by_modulus);
void solve_lu(int op, matrix factors, matrix pivots, matrix b);
void swap_rows(matrix a, int64_t i, int64_t j);
/* The lower triangle becomes L, where a = L L^H. */
int factor_cholesky(matrix a);
void factor_qr(matrix a, matrix tau);
/* c = Q c or Q^H c, for the Q that factor_qr() left in `reflectors` and `tau`. */
void apply_q(matrix reflectors, matrix tau, bool adjoint, matrix c);
/* Of a whole Hermitian matrix, which becomes the vectors. The values ascend. */
void find_eigenvalues(matrix a, matrix values);
/* They descend. */
void find_singular_values(matrix a, matrix values);

#endif
