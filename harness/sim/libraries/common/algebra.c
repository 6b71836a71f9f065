#include "algebra.h"

#include <stdlib.h>
#include <string.h>

double multiply_add_cost(int type) { return is_complex(type) ? 8 : 2; }

matrix copy_of(matrix a) {
    const matrix copy = new_matrix(a.rows, a.columns);
    memcpy(copy.at, a.at, (size_t)size_of(a) * sizeof(number));
    return copy;
}

matrix adjoint_of(matrix a) {
    const matrix adjoint = new_matrix(a.columns, a.rows);
    for (int64_t j = 0; j < a.columns; j++) {
        for (int64_t i = 0; i < a.rows; i++) AT(adjoint, j, i) = conj(AT(a, i, j));
    }
    return adjoint;
}

/* Real numbers stay real, where a complex product would turn infinity into NaN. */
static number times(number a, number b) {
    return cimag(a) == 0 && cimag(b) == 0 ? creal(a) * creal(b) : a * b;
}

void scale(number factor, matrix x) {
    for (int64_t i = 0; i < size_of(x); i++) x.at[i] = times(factor, x.at[i]);
}

enum { TILE = 4 };

/* The real or the imaginary parts, in panels of TILE rows that the inner loop reads in order.
 * Null if they are imaginary and all zero. */
static double *panels_of(matrix a, bool imaginary, bool of_transpose) {
    const int64_t rows = of_transpose ? a.columns : a.rows,
                  depth = of_transpose ? a.rows : a.columns;
    bool is_needed = !imaginary;
    for (int64_t i = 0; !is_needed && i < size_of(a); i++) is_needed = cimag(a.at[i]) != 0;
    if (!is_needed) return NULL;
    double *panels = new_zeros((rows + TILE) * depth, sizeof(double));
    for (int64_t j = 0; j < a.columns; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            const int64_t row = of_transpose ? j : i, k = of_transpose ? i : j;
            panels[(row / TILE * depth + k) * TILE + row % TILE] =
                imaginary ? cimag(AT(a, i, j)) : creal(AT(a, i, j));
        }
    }
    return panels;
}

typedef double pair __attribute__((vector_size(16), aligned(8)));

static void multiply_tile(const double *a, const double *b, int64_t depth,
                          double sums[TILE][TILE]) {
    pair s[TILE][2] = {0};
    for (int64_t k = 0; k < depth; k++, a += TILE, b += TILE) {
        const pair upper = ((const pair *)a)[0], lower = ((const pair *)a)[1];
#pragma GCC unroll 4
        for (int j = 0; j < TILE; j++) {
            s[j][0] += upper * b[j];
            s[j][1] += lower * b[j];
        }
    }
    memcpy(sums, s, sizeof s);
}

static void add_product(number factor, const double *a, const double *b, int64_t depth, matrix c) {
    enum { BLOCK_ROWS = 64 }; /* of a, which then stay in the cache */
    for (int64_t block = 0; a && b && block < c.rows; block += BLOCK_ROWS) {
        for (int64_t j = 0; j < c.columns; j += TILE) {
            for (int64_t i = block; i < lesser(block + BLOCK_ROWS, c.rows); i += TILE) {
                double sums[TILE][TILE];
                multiply_tile(a + i * depth, b + j * depth, depth, sums);
                for (int64_t y = 0; y < lesser(TILE, c.columns - j); y++) {
                    for (int64_t x = 0; x < lesser(TILE, c.rows - i); x++)
                        AT(c, i + x, j + y) += times(factor, sums[y][x]);
                }
            }
        }
    }
}

void multiply(number alpha, matrix a, matrix b, number beta, matrix c) {
    if (beta == 0) memset(c.at, 0, (size_t)size_of(c) * sizeof(number));
    scale(beta, c);
    if (alpha == 0) return;
    double *a_real = panels_of(a, false, false), *a_imaginary = panels_of(a, true, false);
    double *b_real = panels_of(b, false, true), *b_imaginary = panels_of(b, true, true);
    add_product(alpha, a_real, b_real, a.columns, c);
    add_product(alpha * I, a_real, b_imaginary, a.columns, c);
    add_product(alpha * I, a_imaginary, b_real, a.columns, c);
    add_product(-alpha, a_imaginary, b_imaginary, a.columns, c);
    free(a_real);
    free(a_imaginary);
    free(b_real);
    free(b_imaginary);
}

void solve_triangular(matrix a, bool is_upper, bool is_unit, matrix b) {
    const int64_t n = a.columns;
    for (int64_t j = 0; j < b.columns; j++) {
        for (int64_t step = 0; step < n; step++) {
            const int64_t k = is_upper ? n - 1 - step : step;
            const number x = is_unit ? AT(b, k, j) : AT(b, k, j) / AT(a, k, k);
            AT(b, k, j) = x;
            for (int64_t i = is_upper ? 0 : k + 1; i < (is_upper ? k : n); i++)
                AT(b, i, j) -= x * AT(a, i, k);
        }
    }
}
