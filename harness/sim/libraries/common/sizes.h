/* Workspace sizes, from a model that was fitted to a real library's answers. */
#ifndef VL_SIZES_H
#define VL_SIZES_H

#include <stddef.h>
#include <stdint.h>

enum { NO_TYPE = -1, DIMENSION_COUNT = 4 };

/* size_queries.txt describes these. */
typedef struct size_query {
    const char *name;
    const void *handle;
    int type; /* NO_TYPE if the name says it */
    int options[2];
    int64_t shape[DIMENSION_COUNT]; /* m, n, k and the batch; 0 for those that the call lacks */
    int *as_int;
    size_t *as_size, *for_host;
} size_query;

/* In the unit that the call answers in. */
uint64_t fitted_size(const size_query *query);

/* Each library that has such calls defines this, to check the handle and give its own statuses. */
int answer_size_query(const size_query *query);
/* Writes the answer. 0, or `invalid` for a bad shape or no place for the answer. */
int fill_size_query(const size_query *query, int invalid);

#endif
