#include "entries.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t lines_of(sparse_shape shape) {
    return shape.format == CUSPARSE_FORMAT_CSC ? shape.columns : shape.rows;
}

static operand array_in_mode(const void *address, int type, int64_t length, int64_t step,
                             int mode) {
    operand x = strided(step, array_at(address, type, length));
    x.mode = mode;
    return mode ? optional(x) : (operand){0};
}

static int index_type(int type) {
    return type == CUSPARSE_INDEX_64I   ? CUDA_R_64I
           : type == CUSPARSE_INDEX_16U ? CUDA_R_16U
                                        : CUDA_R_32I;
}

void add_matrix(job *work, int slot, const sparse_matrix *a, int major_mode, int minor_mode,
                int value_mode) {
    operand *x = work->operands + (ptrdiff_t)slot * ARRAYS;
    const int64_t major_length =
        a->shape.format == CUSPARSE_FORMAT_COO ? a->stored : lines_of(a->shape) + 1;
    x[MAJOR] =
        array_in_mode(a->major, index_type(a->major_type), major_length, a->major_step, major_mode);
    x[MINOR] =
        array_in_mode(a->minor, index_type(a->minor_type), a->stored, a->minor_step, minor_mode);
    x[VALUES] = array_in_mode(a->values, a->type, entries_of(a), a->value_step, value_mode);
    memcpy((char *)work->options + (size_t)slot * sizeof a->shape, &a->shape, sizeof a->shape);
}

void add_input(job *work, int slot, const sparse_matrix *a) {
    add_matrix(work, slot, a, VL_READS, VL_READS, VL_READS);
}

sparse_shape shape_in(const job *self, int slot) {
    sparse_shape shape;
    memcpy(&shape, (const char *)self->options + (size_t)slot * sizeof shape, sizeof shape);
    return shape;
}

static int64_t index_at(matrix array, int64_t i, sparse_shape shape) {
    return array.at ? (int64_t)creal(array.at[i]) - shape.base : 0;
}

/* Adds the entries of one stored block, or of one stored entry. False if it is out of range. */
static bool add_block(entry_list *list, sparse_shape s, const matrix *arrays, int64_t major,
                      int64_t stored) {
    const int64_t minor = index_at(arrays[MINOR], stored, s), size = s.block_rows * s.block_columns;
    const int64_t row = s.format == CUSPARSE_FORMAT_CSC ? minor : major,
                  column = major + minor - row;
    const bool by_rows = s.block_order == CUSPARSE_ORDER_ROW;
    if (row < 0 || row >= s.rows || column < 0 || column >= s.columns) return false;
    for (int64_t i = 0, position = stored * size; i < size; i++, position++) {
        list->at[list->length++] =
            (entry){row * s.block_rows + (by_rows ? i / s.block_columns : i % s.block_rows),
                    column * s.block_columns + (by_rows ? i % s.block_columns : i / s.block_rows),
                    position, arrays[VALUES].at ? arrays[VALUES].at[position] : 0};
    }
    return true;
}

static bool add_all(entry_list *list, sparse_shape s, const matrix *arrays, int64_t stored) {
    bool is_sound = true;
    if (s.format == CUSPARSE_FORMAT_COO) {
        for (int64_t i = 0; is_sound && i < stored; i++)
            is_sound = add_block(list, s, arrays, index_at(arrays[MAJOR], i, s), i);
        return is_sound;
    }
    for (int64_t line = 0; is_sound && stored && line < lines_of(s); line++) {
        const int64_t start = index_at(arrays[MAJOR], line, s),
                      end = index_at(arrays[MAJOR], line + 1, s);
        is_sound = start >= 0 && start <= end && end <= stored;
        for (int64_t i = start; is_sound && i < end; i++)
            is_sound = add_block(list, s, arrays, line, i);
    }
    return is_sound;
}

entry_list read_entries(const job *self, const matrix *m, int slot, int64_t op) {
    const sparse_shape s = shape_in(self, slot);
    const matrix *arrays = m + (ptrdiff_t)slot * ARRAYS;
    const int64_t stored = arrays[s.format == CUSPARSE_FORMAT_COO ? MAJOR : MINOR].rows;
    entry_list list = {new_zeros(stored * s.block_rows * s.block_columns, sizeof(entry)), 0};
    if (!add_all(&list, s, arrays, stored)) {
        vl_library_lacks_use(self->name, "an index that is out of range");
        list.length = 0;
    }
    if (op)
        EACH(e, list) *e =
            (entry){e->column, e->row, e->position, op == 2 ? conj(e->value) : e->value};
    return list;
}

void write_entries(const job *self, matrix *m, int slot, entry_list list) {
    const sparse_shape s = shape_in(self, slot);
    const matrix major = m[slot * ARRAYS + MAJOR], minor = m[slot * ARRAYS + MINOR],
                 values = m[slot * ARRAYS + VALUES];
    const bool is_compressed = s.format != CUSPARSE_FORMAT_COO;
    for (int64_t i = 0; i < major.rows; i++) major.at[i] = 0;
    for (int64_t i = 0; i < list.length; i++) {
        const entry e = list.at[i];
        const int64_t line = s.format == CUSPARSE_FORMAT_CSC ? e.column : e.row;
        if (is_compressed && line + 1 < major.rows) major.at[line + 1] += 1;
        if (!is_compressed && i < major.rows) major.at[i] = (double)(line + s.base);
        if (i < minor.rows) minor.at[i] = (double)(e.row + e.column - line + s.base);
        if (i < values.rows) values.at[i] = e.value;
    }
    for (int64_t i = 0; is_compressed && i < major.rows; i++)
        major.at[i] += i ? major.at[i - 1] : (double)s.base;
}

static int compare(int64_t a, int64_t b) { return (a > b) - (a < b); }

static int compare_entries(const void *first, const void *second, void *by_columns) {
    const entry *a = first, *b = second;
    const int rows = compare(a->row, b->row), columns = compare(a->column, b->column);
    const int place = *(bool *)by_columns ? 2 * columns + rows : 2 * rows + columns;
    return place ? place : compare(a->position, b->position);
}

void sort_entries(entry_list list, bool by_columns) {
    qsort_r(list.at, (size_t)list.length, sizeof(entry), compare_entries, &by_columns);
}

entry_list merge_entries(entry_list list) {
    entry_list merged = {list.at, 0};
    sort_entries(list, false);
    for (int64_t i = 0; i < list.length; i++) {
        entry *last = i ? &merged.at[merged.length - 1] : NULL;
        if (last && last->row == list.at[i].row && last->column == list.at[i].column)
            last->value += list.at[i].value;
        else
            merged.at[merged.length++] = list.at[i];
    }
    return merged;
}

int64_t *row_starts(entry_list list, int64_t rows) {
    int64_t *starts = new_zeros(rows + 1, sizeof *starts);
    EACH(e, list) starts[e->row + 1]++;
    for (int64_t i = 0; i < rows; i++) starts[i + 1] += starts[i];
    return starts;
}

operand count_at(int *address, bool on_device, double bound) {
    operand x = result_at(address, CUDA_R_32I, on_device);
    x.preset = true;
    x.value = fmin(bound, INT_MAX);
    return optional(x);
}
