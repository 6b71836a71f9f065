/* A plan that has been validated, with what runs would otherwise work out each time. */
#ifndef VL_EXECUTABLE_LAYOUT_H
#define VL_EXECUTABLE_LAYOUT_H

#include "support.h"

/* One thunk, in the order in which they run: a sequence comes just before its own. */
typedef struct step {
    const vl_thunk *thunk;
    uint32_t depth;            /* how many sequences it is in */
    uint32_t lane, other_lane; /* its stream and the one that it waits for, in `stream_ids` */
} step;

/* What the constants and outputs say of one allocation. */
typedef struct usage {
    bool has_constant, is_output, is_passed_through;
    vl_alias_kind alias;
    bool needs_protection; /* thunks may write to it, so a borrowed one is copied */
} usage;

typedef struct layout {
    usage *usages;                    /* by allocation */
    const vl_allocation **parameters; /* by number and index */
    size_t parameter_count;
    const vl_output **outputs; /* by index */
    step *steps;
    size_t step_count, most_slices;
    uint32_t stream_ids[VL_MAX_STREAMS]; /* the first is 0 */
    uint32_t lane_count;
} layout;

/* Refers to `plan`, and keeps its tables in `in`. Messages name items as a plan file does. */
bool lay_out(const vl_plan *plan, layout *made, arena *in, first_error *of);
bool is_valid_plan(const vl_plan *plan, first_error *of);
/* The part of lay_out() for the thunks, once the allocations are known to be sound. */
bool lay_out_thunks(const vl_plan *plan, layout *made, arena *in, first_error *of);

/* For qsort and bsearch over `parameters`. */
int compare_parameters(const void *left, const void *right);

/* Packs a kernel's scalars after its addresses, as CUDA aligns them, and returns the size of all.
 * `packed` may be NULL. */
size_t pack_scalars(const vl_thunk *thunk, unsigned char *packed);

#endif
