/* cuBLASLt's product, D = epilogue(alpha A B + beta C), and its change of layout. */
#include "matmul.h"

#include "sim/libraries/common/dense_jobs.h"

#include <math.h>
#include <stdlib.h>

enum { CUBLASLT_ORDER_COL = 0, CUBLASLT_ORDER_ROW = 1, CUBLASLT_ORDER_COL32 = 2 };
enum { CUBLASLT_BATCH_MODE_POINTER_ARRAY = 1, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F = 3 };
enum {
    CUBLASLT_POINTER_MODE_HOST = 0,
    CUBLASLT_POINTER_MODE_DEVICE_VECTOR = 2,
    CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO = 3,
    CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST = 4
};
/* An epilogue is a set of these. */
enum {
    RELU = 2,
    BIAS = 4,
    RELU_SLOPE = 8,
    SUMS_OF_D = 16,
    GELU = 32,
    GELU_SLOPE = 64,
    AUXILIARY = 128,
    SUMS_OF_A = 256,
    SUMS_OF_B = 512
};
enum { ALPHA, A, B, BETA, C, D, BIAS_VECTOR, A_SCALE, B_SCALE, C_SCALE, D_SCALE, D_MAXIMUM, AUX };

static bool is_plain(const lt_layout *layout) { return layout->order <= CUBLASLT_ORDER_ROW; }

/* A tiled order, or a type of four bits, is given as the bytes that it covers. */
static operand laid_out(const void *address, const lt_layout *layout, int op) {
    const bool by_rows = layout->order == CUBLASLT_ORDER_ROW;
    operand x = operated(op, operated_at(by_rows, address, layout->type, layout->rows,
                                         layout->columns, layout->leading));
    if (!is_plain(layout))
        x = array_at(address, layout->type, (layout->columns + 31) / 32 * layout->leading);
    x = strided(layout->batch_count > 1 ? layout->batch_stride : 0, x);
    if (layout->type == CUDA_R_4F_E2M1) {
        x.rows /= 2;
        x.column_step /= 2;
        x.batch_step /= 2;
    }
    return layout->batch_mode == CUBLASLT_BATCH_MODE_POINTER_ARRAY ? by_pointers(x) : x;
}

static int64_t rows_after(int op, const lt_layout *x) { return op ? x->columns : x->rows; }
static int64_t columns_after(int op, const lt_layout *x) { return op ? x->rows : x->columns; }

static bool is_valid(const lt_layout *x) {
    if (!x || x->rows < 0 || x->columns < 0 || x->batch_count < 0) return false;
    return !is_plain(x) || x->leading >= (x->order == CUBLASLT_ORDER_ROW ? x->columns : x->rows);
}

/* 8-bit floats need compute capability 8.9, and before 10.0 only the first may be transposed, and
 * must be. */
static bool is_supported(const lt_matmul *matmul, const lt_layout *a) {
    if (a->type != CUDA_R_8F_E4M3 && a->type != CUDA_R_8F_E5M2) return true;
    const int capability = vl_library_compute_capability();
    const bool is_turned = a->order == CUBLASLT_ORDER_ROW || (matmul->op_a && !matmul->op_b);
    return capability >= 100 || (capability >= 89 && is_turned);
}

int check_product(const lt_matmul *matmul, const lt_layout *a, const lt_layout *b,
                  const lt_layout *c, const lt_layout *d) {
    REQUIRE(matmul && is_valid(a) && is_valid(b) && is_valid(c) && is_valid(d), INVALID_VALUE);
    REQUIRE(is_op(matmul->op_a) && is_op(matmul->op_b), INVALID_VALUE);
    REQUIRE(columns_after(matmul->op_a, a) == rows_after(matmul->op_b, b), INVALID_VALUE);
    REQUIRE(rows_after(matmul->op_a, a) == d->rows && columns_after(matmul->op_b, b) == d->columns,
            INVALID_VALUE);
    REQUIRE(rows_after(matmul->op_c, c) == d->rows && columns_after(matmul->op_c, c) == d->columns,
            INVALID_VALUE);
    REQUIRE(is_supported(matmul, a), NOT_SUPPORTED);
    return CUBLAS_STATUS_SUCCESS;
}

/* A factor may be absent, one number, or one for each row or column. */
static number factor_at(matrix factor, int64_t index) {
    return factor.at ? factor.at[size_of(factor) > 1 ? index : 0] : 1;
}

static double gelu(double x) {
    return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
}

static void compute_matmul(const job *self, matrix *m) {
    const int64_t epilogue = self->options[0];
    double largest = 0;
    multiply(1, m[A], m[B], 0, m[D]);
    for (int64_t j = 0; j < m[D].columns; j++) {
        for (int64_t i = 0; i < m[D].rows; i++) {
            number x = AT(m[D], i, j) * factor_at(m[ALPHA], i) * factor_at(m[A_SCALE], i) *
                       factor_at(m[B_SCALE], j);
            if (m[C].at && factor_at(m[BETA], i) != 0)
                x += factor_at(m[BETA], i) * factor_at(m[C_SCALE], 0) * AT(m[C], i, j);
            if (m[BIAS_VECTOR].at) x += m[BIAS_VECTOR].at[i];
            if (m[AUX].at) AT(m[AUX], i, j) = x;
            if (epilogue & RELU && creal(x) < 0) x = 0;
            if (epilogue & GELU) x = gelu(creal(x));
            largest = fmax(largest, fabs(creal(x)));
            AT(m[D], i, j) = x * factor_at(m[D_SCALE], 0);
        }
    }
    if (m[D_MAXIMUM].at) m[D_MAXIMUM].at[0] = largest;
}

/* Of block scales, which are not computed, only the first is named. */
static operand scale_at(const void *address, int mode, int64_t length) {
    if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F)
        return optional(array_at(address, CUDA_R_32F, length));
    return optional(array_at(address, mode ? CUDA_R_8F_UE8M0 : CUDA_R_32F, 1));
}

static void add_factors(job *work, const lt_matmul *matmul, const void *alpha, const void *beta,
                        int64_t rows) {
    const int mode = matmul->pointer_mode, t = matmul->scale_type;
    operand *x = work->operands;
    x[ALPHA] = mode >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR
                   ? strided(matmul->alpha_stride, array_at(alpha, t, rows))
                   : scalar_at(alpha, t, mode != CUBLASLT_POINTER_MODE_HOST);
    switch (mode) {
    case CUBLASLT_POINTER_MODE_DEVICE_VECTOR: x[BETA] = array_at(beta, t, rows); break;
    case CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO: x[BETA] = constant(0); break;
    case CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST:
        x[BETA] = scalar_at(beta, t, false);
        break;
    default: x[BETA] = scalar_at(beta, t, mode != CUBLASLT_POINTER_MODE_HOST);
    }
}

static int default_bias_type(const lt_matmul *matmul, const lt_layout *c, const lt_layout *d) {
    if (d->type == CUDA_R_8I) return matmul->scale_type;
    return type_bytes(d->type) == 1 ? c->type : d->type;
}

static void add_epilogue(job *work, const lt_matmul *matmul, const lt_layout *a, const lt_layout *c,
                         const lt_layout *d) {
    const int epilogue = matmul->epilogue, sums = SUMS_OF_A | SUMS_OF_B | SUMS_OF_D;
    const bool has_bytes_in_and_floats_out = type_bytes(a->type) == 1 && d->type == CUDA_R_32F;
    const int usual = has_bytes_in_and_floats_out && a->type != CUDA_R_8I
                          ? CUDA_R_16BF
                          : default_bias_type(matmul, c, d);
    const operand bias =
        strided(matmul->bias_stride,
                array_at(matmul->bias, matmul->bias_type < 0 ? usual : matmul->bias_type,
                         epilogue & SUMS_OF_B ? d->columns : d->rows));
    operand aux = matrix_at(matmul->aux, matmul->aux_type < 0 ? d->type : matmul->aux_type, d->rows,
                            d->columns, matmul->aux_leading);
    aux.batch_step = matmul->aux_stride;
    if (epilogue & (RELU | RELU_SLOPE)) /* a bit for each element */
        aux = strided(matmul->aux_stride / 8, matrix_at(matmul->aux, CUDA_R_8U, (d->rows + 7) / 8,
                                                        d->columns, matmul->aux_leading / 8));
    const bool reads_aux = epilogue & (RELU_SLOPE | GELU_SLOPE);
    if (epilogue & (BIAS | sums))
        work->operands[BIAS_VECTOR] = optional(epilogue & sums ? written(bias) : bias);
    if (epilogue & AUXILIARY) work->operands[AUX] = reads_aux ? aux : written(aux);
    work->operands[AUX + 1] = optional(written(array_at(matmul->aux_maximum, CUDA_R_32F, 1)));
    work->options[0] = epilogue;
    if (epilogue & sums || reads_aux || (epilogue & RELU && epilogue & AUXILIARY) ||
        matmul->aux_scale || matmul->aux_maximum)
        work->compute = NULL;
}

static int run(CUstream stream, const job *work) {
    return run_job(stream, work) ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

int cublasLtMatmul(void *handle, const lt_matmul *matmul, const void *alpha, const void *a,
                   const lt_layout *a_layout, const void *b, const lt_layout *b_layout,
                   const void *beta, const void *c, const lt_layout *c_layout, void *d,
                   const lt_layout *d_layout, const lt_algorithm *algorithm, void *workspace,
                   size_t workspace_bytes, CUstream stream) {
    REQUIRE(handle, NOT_INITIALIZED);
    const int status = check_product(matmul, a_layout, b_layout, c_layout, d_layout);
    if (status || !d_layout->rows || !d_layout->columns || !d_layout->batch_count) return status;
    REQUIRE(alpha && d, INVALID_VALUE);
    if (matmul->out_scale) return vl_library_lacks_use(__func__, "block scales for its output");
    const int64_t m = d_layout->rows, n = d_layout->columns, k = rows_after(matmul->op_b, b_layout);
    const bool can_compute = is_plain(a_layout) && is_plain(b_layout) && is_plain(c_layout) &&
                             is_plain(d_layout) && matmul->fill_mode == CUBLAS_FILL_MODE_FULL;
    job work = {
        __func__, can_compute ? compute_matmul : NULL,
        multiply_add_cost(d_layout->type) * (double)m * (double)n * (double)k,
        .batch = d_layout->batch_count,
        .operands = {[A] = laid_out(a, a_layout, matmul->op_a),
                     [B] = laid_out(b, b_layout, matmul->op_b),
                     [D] = written(laid_out(d, d_layout, CUBLAS_OP_N)),
                     [A_SCALE] = scale_at(matmul->a_scale, matmul->a_scale_mode, m),
                     [B_SCALE] = scale_at(matmul->b_scale, matmul->b_scale_mode, n),
                     [C_SCALE] = scale_at(matmul->c_scale, matmul->c_scale_mode, 1),
                     [D_SCALE] = scale_at(type_bytes(d_layout->type) == 1 ? matmul->d_scale : NULL,
                                          matmul->d_scale_mode, 1),
                     [D_MAXIMUM] = optional(written(array_at(matmul->d_maximum, CUDA_R_32F, 1)))}};
    add_factors(&work, matmul, alpha, beta, m);
    work.operands[C] =
        unless_zero(work.operands[BETA], optional(laid_out(c, c_layout, matmul->op_c)));
    add_epilogue(&work, matmul, a_layout, c_layout, d_layout);
    if (matmul->d_maximum && work.batch > 1) work.compute = NULL; /* it spans the batch */
    return run(stream, &work);
}

int cublasLtMatrixTransform(void *handle, const lt_transform *transform, const void *alpha,
                            const void *a, const lt_layout *a_layout, const void *beta,
                            const void *b, const lt_layout *b_layout, void *c,
                            const lt_layout *c_layout, CUstream stream) {
    REQUIRE(handle, NOT_INITIALIZED);
    REQUIRE(transform && is_valid(c_layout) && c, INVALID_VALUE);
    const bool on_device = transform->pointer_mode != CUBLASLT_POINTER_MODE_HOST;
    const struct {
        const void *factor, *address;
        const lt_layout *layout;
        int op;
    } terms[] = {{alpha, a, a_layout, transform->op_a}, {beta, b, b_layout, transform->op_b}};
    operand factors[2] = {constant(0), constant(0)}, x[2] = {0};
    bool can_compute = is_plain(c_layout);
    for (int i = 0; i < 2; i++) {
        const lt_layout *layout = terms[i].layout;
        if (!terms[i].factor || !terms[i].address || !layout) continue;
        REQUIRE(rows_after(terms[i].op, layout) == c_layout->rows &&
                    columns_after(terms[i].op, layout) == c_layout->columns,
                INVALID_VALUE);
        factors[i] = scalar_at(terms[i].factor, transform->scale_type, on_device);
        x[i] = laid_out(terms[i].address, layout, terms[i].op);
        can_compute &= is_plain(layout);
    }
    job work =
        sum_job(__func__, factors[0], x[0], factors[1], x[1], laid_out(c, c_layout, CUBLAS_OP_N));
    work.batch = c_layout->batch_count;
    if (!can_compute) work.compute = NULL;
    return run(stream, &work);
}
