/* Turns a trace's allocations and frees into an event file, pairing them by key. Python's readers
 * call it with whole columns at a time, which is what makes long traces quick. */
#ifndef VL_REPLAY_BUILDER_H
#define VL_REPLAY_BUILDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vramlab/status.h>

typedef struct builder builder;

/* What a format forgives. */
enum {
    SKIP_UNKNOWN_FREES = 1, /* recording began late */
    SKIP_NULL = 2,          /* rows whose key or size is 0 */
    SUPPLY_MISSING_FREES = 4
};

typedef enum row_action { ROW_ALLOCATE, ROW_FREE, ROW_REFUSED } row_action;

typedef enum row_problem {
    ROW_OK,
    ROW_ALREADY_LIVE,
    ROW_NOT_LIVE,
    ROW_OTHER_SIZE, /* a free gives a size that is neither 0 nor its block's */
    ROW_TOO_LARGE,  /* the live bytes would pass 2^63 */
    ROW_NO_SIZE,
    ROW_BACKWARDS, /* a lifetime ends before it starts */
    ROW_SYSTEM     /* errno says why */
} row_problem;

#define NO_SIZE UINT64_MAX /* which will do for a free */

typedef struct row {
    row_action action;
    uint64_t key, bytes, stream, thread, place; /* stream 0 is the default one */
} row;

/* Mirrored in python/vramlab/traces/builder.py. */
typedef struct trace_totals {
    uint64_t events, allocations, live_bytes, peak_live_bytes, slots, streams, threads;
    uint64_t thread_switches, unknown_frees, refusals;
} trace_totals;

/* NULL, with errno set, on failure. */
VL_API builder *vl_builder_open(const char *path, unsigned forgiven);
/* False, with errno set, if the file is incomplete. */
VL_API bool vl_builder_close(builder *closed, trace_totals *totals);

row_problem builder_add(builder *to, row added);
/* Frees every live block whose key has no bit of `spared`. */
row_problem builder_free_all(builder *of, uint64_t spared, row cause);

/* The columns are those of a row, in its order. On a problem, *stopped_at is the row's index. */
VL_API row_problem vl_builder_add_rows(builder *to, size_t count, const uint64_t *const columns[6],
                                       size_t *stopped_at);
/* The columns are first step, last step, bytes and place; a block is gone `shift` steps after its
 * last. A step's frees come first. */
VL_API row_problem vl_builder_add_lifetimes(builder *to, size_t count,
                                            const int64_t *const columns[4], size_t *stopped_at,
                                            int shift);

#endif
