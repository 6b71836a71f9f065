/* cuBLAS's operations on vectors. Each typed form is its Ex form with one type throughout. */
#include "handle.h"

#include <math.h>
#include <string.h>

static double sum_of_parts(number x) { return fabs(creal(x)) + fabs(cimag(x)); }

/* Scalars are as wide as the arithmetic, so only their own type need be known. */

static void compute_scale(const job *self, matrix *m) { scale(m[0].at[0], m[1]); }

EXPORTS("cublasScalEx{,_64}")
int blas_scal_ex(const routine *r, blas_handle *h, count n, const void *alpha, int alpha_type,
                 void *x, int x_type, count incx) {
    ENTER(h);
    if (n <= 0 || incx <= 0) return CUBLAS_STATUS_SUCCESS;
    return run(h, &(job){r->name, compute_scale,
                         .operands = {blas_scalar(h, alpha, alpha_type),
                                      updated(vector_at(x, x_type, n, incx))}});
}

EXPORTS("cublas{S,D,C,Cs,Z,Zd}scal_v2{,_64}")
int blas_scal(const routine *r, blas_handle *h, count n, const void *alpha, void *x, count incx) {
    return blas_scal_ex(r, h, n, alpha, scalar_type_of(r), x, type_of(r), incx);
}

static void compute_axpy(const job *self, matrix *m) {
    if (m[0].at[0] == 0) return;
    scale(m[0].at[0], m[1]);
    for (int64_t i = 0; i < m[1].rows; i++) m[2].at[i] += m[1].at[i];
}

EXPORTS("cublasAxpyEx{,_64}")
int blas_axpy_ex(const routine *r, blas_handle *h, count n, const void *alpha, int alpha_type,
                 const void *x, int x_type, count incx, void *y, int y_type, count incy) {
    ENTER(h);
    if (n <= 0) return CUBLAS_STATUS_SUCCESS;
    return run(h,
               &(job){r->name, compute_axpy,
                      .operands = {blas_scalar(h, alpha, alpha_type), vector_at(x, x_type, n, incx),
                                   updated(vector_at(y, y_type, n, incy))}});
}

EXPORTS("cublas{S,D,C,Z}axpy_v2{,_64}")
int blas_axpy(const routine *r, blas_handle *h, count n, const void *alpha, const void *x,
              count incx, void *y, count incy) {
    const int t = type_of(r);
    return blas_axpy_ex(r, h, n, alpha, t, x, t, incx, y, t, incy);
}

static void compute_swap(const job *self, matrix *m) {
    const matrix first = m[0];
    m[0] = m[1];
    m[1] = first;
}

EXPORTS("cublas{Copy,Swap}Ex{,_64}")
int blas_move_ex(const routine *r, blas_handle *h, count n, void *x, int x_type, count incx,
                 void *y, int y_type, count incy) {
    ENTER(h);
    if (n <= 0) return CUBLAS_STATUS_SUCCESS;
    const operand from = vector_at(x, x_type, n, incx), to = vector_at(y, y_type, n, incy);
    const bool swaps = strcasestr(r->name, "swap");
    return run(
        h, &(job){r->name, compute_swap,
                  .operands = {swaps ? updated(from) : from, swaps ? updated(to) : written(to)}});
}

EXPORTS("cublas{S,D,C,Z}{copy,swap}_v2{,_64}")
int blas_move(const routine *r, blas_handle *h, count n, void *x, count incx, void *y, count incy) {
    return blas_move_ex(r, h, n, x, type_of(r), incx, y, type_of(r), incy);
}

static void compute_dot(const job *self, matrix *m) {
    for (int64_t i = 0; i < m[0].rows; i++) m[2].at[0] += m[0].at[i] * m[1].at[i];
}

EXPORTS("cublasDot{,c}Ex{,_64}")
int blas_dot_ex(const routine *r, blas_handle *h, count n, const void *x, int x_type, count incx,
                const void *y, int y_type, count incy, void *result, int result_type) {
    ENTER(h);
    const operand left = vector_at(x, x_type, greater(n, 0), incx);
    return run(h, &(job){r->name, compute_dot,
                         .operands = {strstr(r->name, "otc") ? conjugated(left) : left,
                                      vector_at(y, y_type, greater(n, 0), incy),
                                      blas_result(h, result, result_type)}});
}

EXPORTS("cublas{S,D}dot_v2{,_64} cublas{C,Z}dot{u,c}_v2{,_64}")
int blas_dot(const routine *r, blas_handle *h, count n, const void *x, count incx, const void *y,
             count incy, void *result) {
    const int t = type_of(r);
    return blas_dot_ex(r, h, n, x, t, incx, y, t, incy, result, t);
}

static void compute_norm(const job *self, matrix *m) {
    long double sum = 0; /* whose range holds the square of any double */
    for (const number *x = m[0].at; x < m[0].at + m[0].rows; x++)
        sum += (long double)creal(*x) * creal(*x) + (long double)cimag(*x) * cimag(*x);
    m[1].at[0] = (double)sqrtl(sum);
}

static void compute_absolute_sum(const job *self, matrix *m) {
    for (int64_t i = 0; i < m[0].rows; i++) m[1].at[0] += sum_of_parts(m[0].at[i]);
}

EXPORTS("cublas{Nrm2,Asum}Ex{,_64}")
int blas_norm_ex(const routine *r, blas_handle *h, count n, const void *x, int x_type, count incx,
                 void *result, int result_type) {
    ENTER(h);
    return run(h, &(job){r->name, strstr(r->name, "sum") ? compute_absolute_sum : compute_norm,
                         .operands = {vector_at(x, x_type, incx > 0 ? greater(n, 0) : 0, incx),
                                      blas_result(h, result, result_type)}});
}

EXPORTS("cublas{S,D,Sc,Dz}{nrm2,asum}_v2{,_64}")
int blas_norm(const routine *r, blas_handle *h, count n, const void *x, count incx, void *result) {
    return blas_norm_ex(r, h, n, x, type_of(r), incx, result, scalar_type_of(r));
}

static void compute_extreme(const job *self, matrix *m) {
    int64_t best = 0;
    for (int64_t i = 1; i < m[0].rows; i++) {
        if ((double)self->options[0] * (sum_of_parts(m[0].at[i]) - sum_of_parts(m[0].at[best])) > 0)
            best = i;
    }
    m[1].at[0] = m[0].rows ? (double)best + 1 : 0;
}

EXPORTS("cublasIa{max,min}Ex{,_64}")
int blas_extreme_ex(const routine *r, blas_handle *h, count n, const void *x, int x_type,
                    count incx, void *result) {
    ENTER(h);
    return run(h, &(job){r->name, compute_extreme, .options = {strstr(r->name, "max") ? 1 : -1},
                         .operands = {vector_at(x, x_type, incx > 0 ? greater(n, 0) : 0, incx),
                                      blas_result(h, result, r->wide ? CUDA_R_64I : CUDA_R_32I)}});
}

EXPORTS("cublasI{s,d,c,z}a{max,min}_v2{,_64}")
int blas_extreme(const routine *r, blas_handle *h, count n, const void *x, count incx,
                 void *result) {
    return blas_extreme_ex(r, h, n, x, type_of(r), incx, result);
}

/* Replaces (x, y) by (xx x + xy y, yx x + yy y). */
static void mix(matrix x, matrix y, number xx, number xy, number yx, number yy) {
    for (int64_t i = 0; i < x.rows; i++) {
        const number old = x.at[i];
        x.at[i] = xx * old + xy * y.at[i];
        y.at[i] = yx * old + yy * y.at[i];
    }
}

static void compute_rotation(const job *self, matrix *m) {
    mix(m[0], m[1], m[2].at[0], m[3].at[0], -conj(m[3].at[0]), m[2].at[0]);
}

EXPORTS("cublasRotEx{,_64}")
int blas_rot_ex(const routine *r, blas_handle *h, count n, void *x, int x_type, count incx, void *y,
                int y_type, count incy, const void *c, const void *s, int cs_type) {
    ENTER(h);
    if (n <= 0) return CUBLAS_STATUS_SUCCESS;
    return run(
        h, &(job){r->name, compute_rotation,
                  .operands = {updated(vector_at(x, x_type, n, incx)),
                               updated(vector_at(y, y_type, n, incy)),
                               blas_scalar(h, c, real_type(cs_type)), blas_scalar(h, s, cs_type)}});
}

EXPORTS("cublas{S,D,C,Cs,Z,Zd}rot_v2{,_64}")
int blas_rot(const routine *r, blas_handle *h, count n, void *x, count incx, void *y, count incy,
             const void *c, const void *s) {
    return blas_rot_ex(r, h, n, x, type_of(r), incx, y, type_of(r), incy, c, s, scalar_type_of(r));
}

/* The first parameter says which entries of the matrix are implied. */
static void compute_modified_rotation(const job *self, matrix *m) {
    const double form = creal(m[2].at[0]);
    const number xx = m[3].at[0], yx = m[4].at[0], xy = m[5].at[0], yy = m[6].at[0];
    if (form == -1) mix(m[0], m[1], xx, xy, yx, yy);
    if (form == 0) mix(m[0], m[1], 1, xy, yx, 1);
    if (form == 1) mix(m[0], m[1], xx, 1, -1, yy);
}

EXPORTS("cublas{S,D}rotm_v2{,_64}")
int blas_rotm(const routine *r, blas_handle *h, count n, void *x, count incx, void *y, count incy,
              const char *parameters) {
    ENTER(h);
    if (n <= 0) return CUBLAS_STATUS_SUCCESS;
    const int t = type_of(r);
    job work = {r->name, compute_modified_rotation,
                .operands = {updated(vector_at(x, t, n, incx)), updated(vector_at(y, t, n, incy))}};
    for (size_t i = 0; i < 5; i++)
        work.operands[2 + i] = blas_scalar(h, parameters + i * type_bytes(t), t);
    return run(h, &work);
}

static void compute_givens(const job *self, matrix *m) {
    const double a = creal(m[0].at[0]), b = creal(m[1].at[0]);
    const double length = copysign(hypot(a, b), fabs(a) > fabs(b) ? a : b);
    const double c = length == 0 ? 1 : a / length, s = length == 0 ? 0 : b / length;
    m[0].at[0] = length;
    m[1].at[0] = fabs(a) > fabs(b) || length == 0 ? s : c == 0 ? 1 : 1 / c;
    m[2].at[0] = c;
    m[3].at[0] = s;
}

EXPORTS("cublas{S,D}rotg_v2")
int blas_rotg(const routine *r, blas_handle *h, void *a, void *b, void *c, void *s) {
    ENTER(h);
    const int t = type_of(r);
    const job work = {r->name, compute_givens,
                      .operands = {updated(array_at(a, t, 1)), updated(array_at(b, t, 1)),
                                   written(array_at(c, t, 1)), written(array_at(s, t, 1))}};
    if (h->pointer_mode == CUBLAS_POINTER_MODE_DEVICE) return run(h, &work);
    run_job_on_host(&work);
    return CUBLAS_STATUS_SUCCESS;
}
