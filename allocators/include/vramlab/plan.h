/* A plan: a compiled program and the memory that it needs, as plain data. <vramlab/executable.h>
 * runs one. Link with -lvramlab_executable; docs/reference/executable.md has examples and the file
 * format.
 *
 * `error` may be NULL in every function, and is filled in only on failure. None calls CUDA. */
#ifndef VRAMLAB_PLAN_H
#define VRAMLAB_PLAN_H

#include <stdbool.h>
#include <vramlab/allocator.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    VL_MAX_TUPLE_DEPTH = 16,
    VL_MAX_THUNK_DEPTH = 64,       /* of sequences within sequences */
    VL_MAX_PLAN_ITEMS = 1 << 20,   /* of each list, and of thunks with the nested ones */
    VL_MAX_STREAMS = 256,          /* distinct ids */
    VL_MAX_KERNEL_BYTES = 4096,    /* of one kernel's arguments */
    VL_MAX_ENCODED_INFO_BYTES = 96 /* that vl_output_info_encode() writes */
};

/* A path into nested tuples. Zeroed, it is the root. */
typedef struct vl_shape_index {
    uint32_t length;
    int32_t path[VL_MAX_TUPLE_DEPTH];
} vl_shape_index;

typedef enum vl_role {
    VL_ROLE_NONE,
    VL_ROLE_PARAMETER,
    VL_ROLE_CONSTANT,
    VL_ROLE_TEMP,
    VL_ROLE_LIVE_OUT,    /* may become an output */
    VL_ROLE_THREAD_LOCAL /* lives inside a kernel, so its address is null */
} vl_role;

typedef struct vl_allocation {
    vl_role role;
    int64_t bytes;
    vl_memory_kind space; /* device or pinned; the allocator sees it as vl_request.kind */
    int32_t parameter;    /* for VL_ROLE_PARAMETER, as is `index` */
    vl_shape_index index;
} vl_allocation;

#define VL_NO_ALLOCATION (-1)

/* The module's variable of that name or, if it has none, a buffer that holds the content. */
typedef struct vl_constant {
    const char *symbol;
    const void *content;
    size_t bytes;       /* 0 leaves a variable as the module initialised it */
    int32_t allocation; /* or VL_NO_ALLOCATION */
} vl_constant;

typedef enum vl_alias_kind { VL_ALIAS_NONE, VL_ALIAS_MAY, VL_ALIAS_MUST } vl_alias_kind;

/* The parameter whose buffer an output takes over. With VL_ALIAS_NONE the rest is ignored. */
typedef struct vl_alias {
    vl_alias_kind kind;
    int32_t parameter;
    vl_shape_index index;
} vl_alias;

typedef struct vl_output_info {
    int32_t allocation;
    bool passthrough; /* it is a parameter, unchanged */
    vl_alias alias;
} vl_output_info;

/* One whose index begins another output's is a tuple's table of pointers. */
typedef struct vl_output {
    vl_shape_index index;
    vl_output_info info;
    int64_t bytes; /* 0 for the whole allocation, as an aliased one must be */
} vl_output;

typedef struct vl_slice {
    int32_t allocation;
    int64_t offset, bytes;
} vl_slice;

typedef enum vl_thunk_kind {
    VL_THUNK_KERNEL = 1, /* takes the slices' addresses, then the scalars */
    VL_THUNK_COPY,       /* to the second slice from the first, which is as large */
    VL_THUNK_MEMSET,     /* of one slice */
    VL_THUNK_WAIT,       /* its stream waits for the work queued so far on `waits_for` */
    VL_THUNK_SEQUENCE,   /* groups thunks, each of which names its own stream */
    VL_THUNK_CALLBACK,   /* a host function, in its stream's order */
    VL_THUNK_CUSTOM      /* queues its own work, as a call to a library does */
} vl_thunk_kind;

/* A kernel's argument of 1, 2, 4 or 8 bytes: the low ones of `bits`. */
typedef struct vl_scalar {
    uint64_t bits;
    uint32_t bytes;
} vl_scalar;

typedef struct vl_launch {
    const char *name;
    uint32_t grid[3], block[3]; /* a 0 after the first means 1 */
    uint32_t shared_bytes;
    const vl_scalar *scalars;
    size_t scalar_count;
} vl_launch;

/* The caller's part of a thunk. `addresses` are those of its slices, and last for the call. */
typedef struct vl_thunk_code {
    void *context; /* never copied, so it must outlive the executable */
    /* VL_THUNK_CALLBACK. It runs on a thread of CUDA's, and may not call CUDA. */
    void (*callback)(void *context, void *const *addresses, size_t count);
    /* VL_THUNK_CUSTOM. Each run calls them on its own thread. The first two may be NULL. */
    vl_status (*prepare)(void *context, vl_error *error);
    vl_status (*initialize)(void *context, vl_error *error);
    vl_status (*execute)(void *context, void *stream, void *const *addresses, size_t count,
                         vl_error *error);
} vl_thunk_code;

typedef struct vl_thunk {
    vl_thunk_kind kind;
    const char *label; /* may be NULL */
    uint32_t stream;   /* 0 is the run's own; each other id is one that it borrows */
    const vl_slice *slices;
    size_t slice_count;

    /* Each kind reads its own of these. */
    vl_launch kernel;
    uint8_t value; /* of a memset */
    uint32_t waits_for;
    const struct vl_thunk *thunks;
    size_t thunk_count;
    vl_thunk_code code;
} vl_thunk;

typedef struct vl_plan {
    const char *name;
    int major, minor;   /* the one compute capability that it runs on */
    const char *ptx;    /* may be NULL */
    const void *binary; /* a cubin or a fat binary, preferred to the PTX; may be NULL */
    size_t binary_bytes;
    const vl_allocation *allocations; /* may be empty, but not NULL */
    size_t allocation_count;
    const vl_constant *constants;
    size_t constant_count;
    const vl_output *outputs;
    size_t output_count;
    const vl_thunk *thunks; /* may be empty, but not NULL */
    size_t thunk_count;
} vl_plan;

/* What a plan file's callback and custom thunks call by name. A list ends with a NULL name. */
typedef struct vl_named_code {
    const char *name;
    vl_thunk_code code;
} vl_named_code;

/* Reads and validates a JSON plan. `functions` may be NULL. A file that cannot be opened is
 * NOT_FOUND, a later version UNSUPPORTED, and any other fault in it INVALID. */
VL_API vl_status vl_plan_load(const char *path, const vl_named_code *functions, vl_plan **plan,
                              vl_error *error);
/* For one that vl_plan_load() gave, or NULL. */
VL_API void vl_plan_free(vl_plan *plan);

/* A value of the compiled program, and where it lies. */
typedef struct vl_value {
    bool is_parameter;
    vl_slice slice;
} vl_value;

/* The values that an output may hold. */
typedef struct vl_output_sources {
    vl_shape_index index;
    const vl_value *values;
    size_t value_count;
} vl_output_sources;

typedef struct vl_alias_entry {
    vl_shape_index output;
    vl_alias alias;
} vl_alias_entry;

/* Fills one of `outputs` for each of `sources`. Several values for one output are UNSUPPORTED. No
 * value, or one that does not start its allocation, is INVALID. */
VL_API vl_status vl_derive_outputs(const vl_output_sources *sources, size_t count,
                                   const vl_alias_entry *aliases, size_t alias_count,
                                   vl_output *outputs, vl_error *error);

VL_API bool vl_output_info_equal(const vl_output_info *a, const vl_output_info *b);
/* Writes *size bytes, which read the same on any machine. Too little room is INVALID. */
VL_API vl_status vl_output_info_encode(const vl_output_info *info, void *bytes, size_t capacity,
                                       size_t *size, vl_error *error);
/* Anything but exactly one encoded info is INVALID, and leaves *info alone. */
VL_API vl_status vl_output_info_decode(const void *bytes, size_t size, vl_output_info *info,
                                       vl_error *error);

#ifdef __cplusplus
}
#endif

#endif
