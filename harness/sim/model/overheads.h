/* What a context takes from its card beside the program's allocations. docs/reference/cards.md has
 * the measurements. Each function returns OUT_OF_MEMORY, and changes nothing, if the card is full.
 */
#ifndef VL_OVERHEADS_H
#define VL_OVERHEADS_H

#include "model.h"

/* The driver's services to kernels, by the functions that a module imports. */
enum {
    NEEDS_PRINTF = 1, /* vprintf */
    NEEDS_ASSERT = 2, /* __assertfail */
    NEEDS_HEAP = 4    /* malloc or free */
};

CUresult charge_context(context *started);
void refund_context(context *ended);

/* Once for each module and context, when the module is loaded or its first kernel is used. */
CUresult charge_module(context *owner, unsigned services);
/* Before a kernel's first launch. A stack that is larger than the context's limit raises that. */
CUresult charge_kernel(context *owner, uint64_t code_bytes, uint64_t stack_bytes,
                       unsigned services);
CUresult charge_stack(context *owner, uint64_t thread_bytes);

/* These three take a negative change too. */
CUresult charge_streams(context *owner, int change_in_count);
CUresult charge_graph_nodes(context *owner, int64_t change_in_count);
CUresult charge_variables(context *owner, int64_t bytes);

#endif
