/* Every format is computed on as a list of entries. A job has room for three sparse matrices, whose
 * arrays are its first operands; its own operands and options follow theirs. */
#ifndef VL_CUSPARSE_ENTRIES_H
#define VL_CUSPARSE_ENTRIES_H

#include "sparse.h"

enum { FIRST, SECOND, THIRD };
enum { MAJOR, MINOR, VALUES, ARRAYS };
enum { OWN = 3 * ARRAYS, OWN_OPTION = 3 * sizeof(sparse_shape) / sizeof(int64_t) };
enum { SORT_COST = 200 }; /* operations for each entry that is sorted */

typedef struct entry {
    int64_t row, column;
    int64_t position; /* among the values */
    number value;
} entry;

/* The caller frees `at`. */
typedef struct entry_list {
    entry *at;
    int64_t length;
} entry_list;

#define EACH(e, list) for (entry *e = (list).at; e < (list).at + (list).length; e++)

/* An array that is null, or whose mode is 0, is left out. */
void add_matrix(job *work, int slot, const sparse_matrix *a, int major_mode, int minor_mode,
                int value_mode);
void add_input(job *work, int slot, const sparse_matrix *a);
sparse_shape shape_in(const job *self, int slot);

/* After `op`, as in BLAS. An index out of range is reported, and gives an empty list. */
entry_list read_entries(const job *self, const matrix *m, int slot, int64_t op);
/* Fills whichever of the slot's arrays the job has, from a list in the format's order. */
void write_entries(const job *self, matrix *m, int slot, entry_list list);

/* Equal keys keep their order. */
void sort_entries(entry_list list, bool by_columns);
/* Sorts by rows, and adds up the entries of each place. */
entry_list merge_entries(entry_list list);
/* Where each row of a sorted list starts, and where the last ends. The caller frees it. */
int64_t *row_starts(entry_list list, int64_t rows);

/* A number of entries, which is `bound` if the call is skipped. */
operand count_at(int *address, bool on_device, double bound);

#endif
