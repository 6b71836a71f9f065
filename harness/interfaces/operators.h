/* For a layer that supplies the values of a framework's operators. The operator itself runs on the
 * model, so that it allocates as on a GPU. Its kernels are skipped and change no state, because the
 * layer knows which tensors they write, and sets those through values.h. */
#ifndef VL_OPERATORS_H
#define VL_OPERATORS_H

#include "values.h"

typedef struct vl_operator {
    uint64_t launches;  /* the model counts them */
    bool skips_uploads; /* a copy from the host moves no bytes, and counts as a launch */
    /* Called after each copy to the host, which the model then does not report. */
    void (*on_read)(struct vl_operator *self, void *host, uint64_t address, uint64_t bytes);
} vl_operator;

/* Names the operator that the calling thread is in; NULL for none. */
VL_API void vl_model_set_operator(vl_operator *entered);

/* False while no stream has pending work or is capturing, which spares the next call. */
VL_API bool vl_model_may_defer(void);
/* Waits for a CUstream's pending work, without ordering anything for the search for races. False if
 * new work would not run at once, because the stream is capturing or a test holds it. */
VL_API bool vl_model_make_ready(void *stream);
/* Has `run` called in the stream's order, or at each launch of the graph that it is capturing.
 * `run` may use values.h. `destroy` is called once, and must not call the model. */
VL_API void vl_model_defer(void *stream, void (*run)(void *), void (*destroy)(void *),
                           void *argument);

/* A framework divides blocks into tensors. `narrow` shrinks [*start, *end), which holds `address`,
 * to what a kernel that is given that address may write. It must not call the model. */
VL_API void vl_model_narrow_with(void (*narrow)(uint64_t address, uint64_t *start, uint64_t *end));

#endif
