/* A library call, stated as operands and a function on plain matrices. run_job() tells the model
 * which bytes those are. If the model has the call computed, each member of the batch is unpacked,
 * computed and packed again. */
#ifndef VL_JOB_H
#define VL_JOB_H

#include "operands.h"

/* Whole, and stored by columns. That of an absent operand has no elements. */
typedef struct matrix {
    number *at;
    int64_t rows, columns;
} matrix;

#define AT(m, i, j) ((m).at[(i) + (j) * (m).rows])

static inline int64_t size_of(matrix m) { return m.rows * m.columns; }
/* Of zeros; the caller frees `at`. */
matrix new_matrix(int64_t rows, int64_t columns);
void *new_zeros(int64_t length, size_t element_bytes);

enum { MOST_OPERANDS = 14 };

typedef struct job {
    const char *name; /* must last */
    /* Gets a matrix for each operand. With none, the outputs are left uncomputed. */
    void (*compute)(const struct job *self, matrix *m);
    double operations; /* real ones, for each of the batch, beyond the unpacking */
    int64_t options[24];
    int64_t batch; /* 0 means 1 */
    operand operands[MOST_OPERANDS];
} job;

typedef enum job_status { JOB_QUEUED, JOB_NOT_LAUNCHED, JOB_RESULT_NOT_COPIED } job_status;

job_status run_job(CUstream stream, const job *work);

/* For operands that are all in host memory. */
void run_job_on_host(const job *work);

#endif
