/* One run, and its stages in the order in which run.c takes them. */
#ifndef VL_EXECUTABLE_RUN_H
#define VL_EXECUTABLE_RUN_H

#include "executable.h"

enum { PARAMETER_ALIGNMENT = 16, BUFFER_ALIGNMENT = 256 };

/* A block, with the request that must go back to the allocator beside it. */
typedef struct holding {
    vl_request request;
    vl_block block;
} holding;

/* What one allocation is in this run. */
typedef struct binding {
    placement place;
    const vl_argument *argument; /* for a parameter */
    holding own;                 /* if the run allocated it, and has not freed it */
} binding;

typedef struct run {
    vl_executable *executable;
    const vl_plan *plan;
    const layout *layout;
    const vl_run_options *options;
    const vl_argument *arguments;
    size_t argument_count;
    bool may_donate;

    first_error *of;
    arena scratch;
    residence *home;
    binding *bindings;
    void **addresses; /* of the slices of the thunk in hand */

    CUstream *lanes; /* the first is the main stream */
    uint32_t lanes_held;
    CUevent marker; /* orders one lane after another */
    CUevent started, ended;
} run;

static inline bool is_donated(const run *self, const vl_argument *argument) {
    return self->may_donate && argument && argument->donated;
}

static inline bool frees_in_stream_order(vl_allocator allocator) {
    return allocator.ops->capabilities & VL_CAP_STREAMS;
}

/* arguments.c. It changes nothing outside the run. */
bool bind_arguments(run *self);
bool check_alignment(const run *self, size_t allocation, size_t alignment);

/* buffers.c */
bool bind_buffers(run *self);
/* Frees the run's own blocks that are outputs, or those that are not. */
void free_buffers(run *self, bool outputs);
void free_holding(vl_allocator allocator, holding *held, first_error *of);

/* streams.c */
bool borrow_streams(run *self);
bool fork_streams(run *self);
bool order_lanes(run *self, uint32_t later, uint32_t earlier);
void join_streams(run *self);
void return_streams(run *self);

/* thunks.c */
bool ready_thunks(run *self);
void queue_thunks(run *self);

/* reports.c */
void report_out_of_memory(run *self, size_t allocation, const vl_error *allocators);
bool watch_pointers(run *self);

/* result.c. Making it can fail, so that comes before any work; filling it cannot. */
vl_result *new_result(run *self);
void fill_result(vl_result *result, const run *self);

#endif
