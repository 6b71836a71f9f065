#include "dense_jobs.h"

static void compute_lu(const job *self, matrix *m) {
    const int info = factor_lu(m[0], m[1], self->options[0]);
    if (m[2].at) m[2].at[0] = info;
}

job lu_job(const char *name, operand a, operand pivots, operand info, bool by_modulus) {
    return (job){name,
                 compute_lu,
                 cubic_cost(a.rows, a.columns, lesser(a.rows, a.columns)),
                 {by_modulus},
                 .operands = {updated(a), optional(written(pivots)), info}};
}

static void compute_lu_solve(const job *self, matrix *m) {
    solve_lu((int)self->options[0], m[0], m[1], m[2]);
}

job lu_solve_job(const char *name, int op, operand factors, operand pivots, operand b,
                 operand info) {
    return (job){name,
                 compute_lu_solve,
                 2 * cubic_cost(b.rows, b.rows, b.columns),
                 {op},
                 .operands = {factors, optional(pivots), updated(b), info}};
}

static void compute_qr(const job *self, matrix *m) { factor_qr(m[0], m[1]); }

job qr_job(const char *name, operand a, operand tau, operand info) {
    return (job){name, compute_qr, 2 * cubic_cost(a.rows, a.columns, lesser(a.rows, a.columns)),
                 .operands = {updated(a), written(tau), info}};
}

static void compute_sum(const job *self, matrix *m) {
    for (int term = 0; term < 4; term += 2) {
        if (m[term].at[0] == 0) continue;
        scale(m[term].at[0], m[term + 1]);
        for (int64_t i = 0; i < size_of(m[term + 1]); i++) m[4].at[i] += m[term + 1].at[i];
    }
}

job sum_job(const char *name, operand alpha, operand a, operand beta, operand b, operand c) {
    return (job){name, compute_sum,
                 .operands = {alpha, unless_zero(alpha, optional(a)), beta,
                              unless_zero(beta, optional(b)), written(c)}};
}
