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
    /* The real call needs these bytes and uses every one. So they are checked as a kernel's
     * accesses are: for races, and for a null pointer or an overrun. */
    bool is_exact;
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

/* cuLaunchKernel does the same if its `extra` starts with this and then the call. By that way the
 * call passes the shim, and so meets fault rules and sticky errors. */
#define VL_LAUNCH_LIBRARY_CALL ((void *)0x766c)

/* A stretch of bytes in one state. */
typedef struct vl_value_run {
    uint64_t bytes;
    vl_value_state state;
    const char *cause; /* NULL if they are computed */
} vl_value_run;

/* The rest bypass streams, limits and faults, and report nothing, so the caller vouches for what it
 * does with the bytes. Without `data`, only the state is read or set. Memory that CUDA does not
 * know is the host's, and is computed. `cause` says why the bytes are not computed, and must last.
 */
VL_API vl_value_state vl_model_peek(uint64_t address, uint64_t bytes, void *data);
VL_API void vl_model_poke(uint64_t address, uint64_t bytes, const void *data, vl_value_state state,
                          const char *cause);
/* The run that the range begins with, and the first of its runs in the highest state. */
VL_API vl_value_run vl_model_first_run(uint64_t address, uint64_t bytes);
VL_API vl_value_run vl_model_worst_run(uint64_t address, uint64_t bytes);
/* Sets the state of bytes whose contents no longer matter, and gives back their host memory. */
VL_API void vl_model_discard(uint64_t address, uint64_t bytes, vl_value_state state,
                             const char *cause);
/* Whether all the bytes are equal, and making them so. Neither takes time for each byte. */
VL_API bool vl_model_is_uniform(uint64_t address, uint64_t bytes);
VL_API void vl_model_fill(uint64_t address, uint64_t bytes, uint8_t byte, vl_value_state state,
                          const char *cause);
/* The host memory that holds the contents of this process's device memory. */
VL_API uint64_t vl_model_resident_bytes(void);

/* What the program has been given in place of computed values. The numbers are in captures. */
typedef enum vl_read_kind {
    VL_READ_UNCOMPUTED = 0,  /* no guess would be safe */
    VL_READ_NUMBER = 1,      /* a finite number, such as a loss */
    VL_READ_NO_OVERFLOW = 2, /* that every number is finite */
    VL_READ_CHOICE = 3,      /* an index or a truth value */
    VL_READ_SIZE = 4         /* how many elements an operator keeps */
} vl_read_kind;

/* Records the calling thread's stack. `cause` must last. */
VL_API void vl_model_report_read(vl_read_kind kind, const char *cause);

#endif
