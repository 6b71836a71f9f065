/* Which device bytes hold what a GPU would hold. The model keeps a state for every byte: copies
 * carry it along, and work that is skipped leaves its outputs uncomputed. When uncomputed bytes
 * reach the host, the run is told, and its verdict cannot rest on them unnoticed. */
#ifndef VL_VALUES_H
#define VL_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vramlab/status.h>

/* In order of doubt: a range is in the highest state of any of its bytes. */
typedef enum vl_value_state {
    VL_COMPUTED,
    VL_GUESSED,   /* follows from a guess at the values of skipped work */
    VL_UNDECIDED, /* guessed truth values, which count as all true wherever they set a size */
    VL_UNCOMPUTED
} vl_value_state;

typedef enum vl_access_mode { VL_READS = 1, VL_WRITES = 2, VL_UPDATES = 3 } vl_access_mode;

/* Memory that a library's call uses. A null address is an optional argument that was left out. */
typedef struct vl_access {
    uint64_t address;
    uint64_t bytes; /* 0 for the rest of the allocation that holds `address` */
    vl_access_mode mode;
} vl_access;

/* What a library would have launched kernels for. */
typedef struct vl_library_call {
    const char *name; /* must last */
    const vl_access *accesses;
    size_t access_count;
    /* Optional. It gets a host pointer for each access, and must not call CUDA. The call is skipped
     * if there is none, if an input is uncomputed, or if `operations` is past the budget. */
    void (*compute)(void *const *memory, const void *parameters);
    const void *parameters;
    size_t parameter_bytes;
    uint64_t operations;
} vl_library_call;

/* Queues the call on a CUstream of the current context, or adds it to the stream's capture. The
 * accesses and parameters are copied. Returns a CUresult. */
VL_API int vl_model_submit_call(void *stream, const vl_library_call *call);

/* These two bypass streams, limits and faults, and report nothing, so the caller vouches for what it
 * does with the bytes. Without `data`, only the state is read or set. Memory that CUDA does not
 * know is the host's, and is computed. `cause` says why the bytes are not computed, and must last. */
VL_API vl_value_state vl_model_peek(uint64_t address, uint64_t bytes, void *data);
VL_API void vl_model_poke(uint64_t address, uint64_t bytes, const void *data, vl_value_state state,
                          const char *cause);

#endif
