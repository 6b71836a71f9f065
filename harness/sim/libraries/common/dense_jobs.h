/* The jobs that more than one library offers. Each is for one matrix, unless the caller then sets
 * its batch. */
#ifndef VL_DENSE_JOBS_H
#define VL_DENSE_JOBS_H

#include "algebra.h"

/* c = alpha a + beta b. A term whose factor is zero is not read, and may be null. */
job sum_job(const char *name, operand alpha, operand a, operand beta, operand b, operand c);
job lu_job(const char *name, operand a, operand pivots, operand info, bool by_modulus);
job lu_solve_job(const char *name, int op, operand factors, operand pivots, operand b,
                 operand info);
job qr_job(const char *name, operand a, operand tau, operand info);

/* Of an n by n by n factorisation or solve, whose loops are plainer than a product's. */
static inline double cubic_cost(int64_t a, int64_t b, int64_t c) {
    return 4 * (double)a * (double)b * (double)c;
}

#endif
