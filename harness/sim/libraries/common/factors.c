#include "algebra.h"

#include <math.h>
#include <stdlib.h>

static double sum_of_parts(number x) { return fabs(creal(x)) + fabs(cimag(x)); }
static double square(number x) { return creal(x) * creal(x) + cimag(x) * cimag(x); }

static void swap(number *a, number *b) {
    const number first = *a;
    *a = *b;
    *b = first;
}

void swap_rows(matrix a, int64_t i, int64_t j) {
    if (i < 0 || j < 0 || i >= a.rows || j >= a.rows) {
        vl_library_lacks_use("a solver", "a pivot that is out of range");
        return;
    }
    for (int64_t k = 0; k < a.columns; k++) swap(&AT(a, i, k), &AT(a, j, k));
}

int factor_lu(matrix a, matrix pivots, bool by_modulus) {
    double (*const size)(number) = by_modulus ? square : sum_of_parts;
    int info = 0;
    for (int64_t k = 0; k < lesser(a.rows, a.columns); k++) {
        int64_t pivot = k;
        for (int64_t i = k + 1; pivots.at && i < a.rows; i++) {
            if (size(AT(a, i, k)) > size(AT(a, pivot, k))) pivot = i;
        }
        if (pivots.at) pivots.at[k] = (double)pivot + 1;
        swap_rows(a, k, pivot);
        if (AT(a, k, k) == 0 && !info) info = (int)k + 1;
        for (int64_t i = k + 1; AT(a, k, k) != 0 && i < a.rows; i++) AT(a, i, k) /= AT(a, k, k);
        for (int64_t j = k + 1; j < a.columns; j++) {
            for (int64_t i = k + 1; i < a.rows; i++) AT(a, i, j) -= AT(a, i, k) * AT(a, k, j);
        }
    }
    return info;
}

void solve_lu(int op, matrix factors, matrix pivots, matrix b) {
    const int64_t pivot_count = size_of(pivots);
    if (!op) {
        for (int64_t k = 0; k < pivot_count; k++) swap_rows(b, k, (int64_t)creal(pivots.at[k]) - 1);
        solve_triangular(factors, false, true, b);
        solve_triangular(factors, true, false, b);
        return;
    }
    const matrix turned = adjoint_of(factors);
    for (int64_t i = 0; op == 1 && i < size_of(turned); i++) turned.at[i] = conj(turned.at[i]);
    solve_triangular(turned, false, false, b);
    solve_triangular(turned, true, true, b);
    for (int64_t k = pivot_count - 1; k >= 0; k--)
        swap_rows(b, k, (int64_t)creal(pivots.at[k]) - 1);
    free(turned.at);
}

int factor_cholesky(matrix a) {
    for (int64_t j = 0; j < a.rows; j++) {
        for (int64_t k = 0; k < j; k++) {
            for (int64_t i = j; i < a.rows; i++) AT(a, i, j) -= AT(a, i, k) * conj(AT(a, j, k));
        }
        const double root = sqrt(creal(AT(a, j, j)));
        if (!(root > 0)) {
            AT(a, j, j) = root; /* NaN or zero, which a program that ignores `info` then meets */
            return (int)j + 1;
        }
        for (int64_t i = j + 1; i < a.rows; i++) AT(a, i, j) /= root;
        AT(a, j, j) = root;
    }
    return 0;
}

/* column -= tau v v^H column, where v is 1 at row k, and below that the reflectors' column k. */
static void reflect(matrix reflectors, int64_t k, number tau, number *column) {
    number sum = column[k];
    for (int64_t i = k + 1; i < reflectors.rows; i++) sum += conj(AT(reflectors, i, k)) * column[i];
    sum *= tau;
    column[k] -= sum;
    for (int64_t i = k + 1; i < reflectors.rows; i++) column[i] -= sum * AT(reflectors, i, k);
}

void factor_qr(matrix a, matrix tau) {
    for (int64_t k = 0; k < lesser(a.rows, a.columns); k++) {
        const number head = AT(a, k, k);
        double rest = 0;
        for (int64_t i = k + 1; i < a.rows; i++) rest += square(AT(a, i, k));
        tau.at[k] = 0;
        if (rest == 0 && cimag(head) == 0) continue;
        const double length = -copysign(sqrt(square(head) + rest), creal(head));
        tau.at[k] = (length - head) / length;
        for (int64_t i = k + 1; i < a.rows; i++) AT(a, i, k) /= head - length;
        AT(a, k, k) = length;
        for (int64_t j = k + 1; j < a.columns; j++) reflect(a, k, conj(tau.at[k]), &AT(a, 0, j));
    }
}

void apply_q(matrix reflectors, matrix tau, bool adjoint, matrix c) {
    for (int64_t j = 0; j < c.columns; j++) {
        for (int64_t step = 0; step < size_of(tau); step++) {
            const int64_t k = adjoint ? step : size_of(tau) - 1 - step;
            reflect(reflectors, k, adjoint ? conj(tau.at[k]) : tau.at[k], &AT(c, 0, j));
        }
    }
}

/* Jacobi's method */

enum { MOST_SWEEPS = 60 };

typedef struct rotation {
    double cosine;
    number sine;
} rotation;

/* Finds the one that clears `between` in [first between; conj(between) second], unless that is
 * already negligible. */
static bool find_rotation(double first, double second, number between, rotation *r) {
    const double size = cabs(between);
    if (!(size > 1e-16 * sqrt(fabs(first * second)))) return false;
    const double ratio = (second - first) / (2 * size);
    const double tangent = copysign(1, ratio) / (fabs(ratio) + hypot(1, ratio));
    r->cosine = 1 / hypot(1, tangent);
    r->sine = r->cosine * tangent * between / size;
    return true;
}

static void rotate(number *x, number *y, int64_t length, int64_t step, double cosine, number sine) {
    for (int64_t i = 0; i < length * step; i += step) {
        const number old = x[i];
        x[i] = cosine * old - conj(sine) * y[i];
        y[i] = sine * old + cosine * y[i];
    }
}

static void sort_with_columns(matrix values, double direction, matrix columns) {
    for (int64_t i = 0; i < size_of(values); i++) {
        int64_t first = i;
        for (int64_t j = i + 1; j < size_of(values); j++) {
            if (direction * creal(values.at[j] - values.at[first]) < 0) first = j;
        }
        swap(&values.at[i], &values.at[first]);
        for (int64_t k = 0; k < columns.rows; k++) swap(&AT(columns, k, i), &AT(columns, k, first));
    }
}

void find_eigenvalues(matrix a, matrix values) {
    const matrix h = copy_of(a);
    const int64_t n = a.rows;
    for (int64_t i = 0; i < n * n; i++) a.at[i] = i % (n + 1) == 0;
    for (int sweep = 0, moved = 1; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = 0;
        for (int64_t p = 0; p < n; p++) {
            for (int64_t q = p + 1; q < n; q++) {
                rotation r;
                if (!find_rotation(creal(AT(h, p, p)), creal(AT(h, q, q)), AT(h, p, q), &r))
                    continue;
                rotate(&AT(h, 0, p), &AT(h, 0, q), n, 1, r.cosine, r.sine);
                rotate(&AT(h, p, 0), &AT(h, q, 0), n, n, r.cosine, conj(r.sine));
                rotate(&AT(a, 0, p), &AT(a, 0, q), n, 1, r.cosine, r.sine);
                AT(h, p, q) = AT(h, q, p) = 0;
                moved = 1;
            }
        }
    }
    for (int64_t i = 0; i < n; i++) values.at[i] = creal(AT(h, i, i));
    sort_with_columns(values, 1, a);
    free(h.at);
}

static number inner_product(matrix a, int64_t p, int64_t q) {
    number sum = 0;
    for (int64_t i = 0; i < a.rows; i++) sum += conj(AT(a, i, p)) * AT(a, i, q);
    return sum;
}

void find_singular_values(matrix a, matrix values) {
    const matrix tall = a.rows >= a.columns ? copy_of(a) : adjoint_of(a);
    for (int sweep = 0, moved = 1; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = 0;
        for (int64_t p = 0; p < tall.columns; p++) {
            for (int64_t q = p + 1; q < tall.columns; q++) {
                rotation r;
                /* Orthogonal to within rounding is enough, and may be all that can be had. */
                const double first = creal(inner_product(tall, p, p)),
                             second = creal(inner_product(tall, q, q));
                const number between = inner_product(tall, p, q);
                if (square(between) < 1e-28 * first * second ||
                    !find_rotation(first, second, between, &r))
                    continue;
                rotate(&AT(tall, 0, p), &AT(tall, 0, q), tall.rows, 1, r.cosine, r.sine);
                moved = 1;
            }
        }
    }
    for (int64_t i = 0; i < tall.columns; i++)
        values.at[i] = sqrt(creal(inner_product(tall, i, i)));
    sort_with_columns(values, -1, (matrix){0});
    free(tall.at);
}
