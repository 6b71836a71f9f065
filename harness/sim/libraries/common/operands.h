/* Where a library call's vectors and matrices lie, and how they are used. */
#ifndef VL_OPERANDS_H
#define VL_OPERANDS_H

#include "library.h"
#include "numbers.h"

typedef enum structure { GENERAL, SYMMETRIC, HERMITIAN, TRIANGULAR, UNIT_TRIANGULAR } structure;

typedef enum place {
    ON_DEVICE,
    BY_POINTER_ARRAY, /* `address` is a device array with a pointer for each of the batch */
    HOST_SCALAR,      /* `value` holds it */
    HOST_RESULT,      /* one element, which the call waits for and copies to `address` */
} place;

/* An operand with no mode is absent. */
typedef struct operand {
    const void *address;
    int type;
    vl_access_mode mode;
    place place;
    int64_t rows, columns;
    /* In elements: (i, j) of the first of the batch is at origin + i * row_step + j * column_step.
     */
    int64_t origin, row_step, column_step, batch_step;
    structure structure;
    int64_t below, above;        /* how many diagonals are stored on each side of the main one */
    bool packed;                 /* the stored columns follow each other with no gap */
    int64_t span;                /* in elements, of storage that is banded, packed or has gaps */
    bool transposed, conjugated; /* as the computation sees it */
    /* An integer output that is set to `value` first, so that a program can go on if the call is
     * skipped. */
    bool preset;
    number value;
} operand;

/* These make an operand that is read. A matrix is stored by columns. */
operand matrix_at(const void *address, int type, int64_t rows, int64_t columns, int64_t leading);
operand vector_at(const void *address, int type, int64_t length, int64_t step);
operand array_at(const void *address, int type, int64_t length);
operand constant(number value);
operand scalar_at(const void *address, int type, bool on_device);
/* The matrix that is rows by columns after `op`: 0 as it is, 1 transposed, 2 also conjugated. */
operand operated_at(int op, const void *address, int type, int64_t rows, int64_t columns,
                    int64_t leading);

/* These make one that is written. */
operand result_at(void *address, int type, bool on_device);
operand status_at(int *address, int64_t length); /* LAPACK's `info` */

/* These change one. */
operand written(operand x);
operand updated(operand x);
/* Updated, unless it is known that its old values are multiplied by zero. */
operand scaled_by(operand factor, operand x);
operand unless_zero(operand factor, operand x); /* absent if `factor` is known to be zero */
operand optional(operand x);                    /* absent if its address is null */
operand operated(int op, operand x);
operand transposed(operand x);
operand conjugated(operand x);
operand triangle(structure kind, bool is_upper, operand x);
operand banded(int64_t below, int64_t above, operand x);
operand packed(operand x);
operand strided(int64_t batch_step, operand x);
operand by_pointers(operand x);

/* Whether a leading dimension can hold this many rows. */
static inline bool holds(int64_t leading, int64_t rows) { return leading >= rows && leading >= 1; }
static inline int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greater(int64_t a, int64_t b) { return a > b ? a : b; }

#endif
