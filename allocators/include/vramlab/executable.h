/* Runs a plan: binds its allocations to device addresses, queues its thunks and hands back its
 * outputs. Link with -lvramlab_executable; docs/reference/executable.md has examples and the rules.
 *
 * `error` may be NULL in every function, and is filled in only on failure. Runs of one executable
 * may overlap on any threads, streams and devices, and each leaves the current device as it was. */
#ifndef VRAMLAB_EXECUTABLE_H
#define VRAMLAB_EXECUTABLE_H

#include <vramlab/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vl_executable vl_executable;
typedef struct vl_result vl_result;

/* Validates and copies the plan, with no CUDA call. `host` may be NULL, for malloc; otherwise it
 * must be safe from any thread, and outlive the executable and its results. */
VL_API vl_status vl_executable_create(const vl_plan *plan, const vl_host_allocator *host,
                                      vl_executable **made, vl_error *error);
/* Waits for each device that it ran on, none of which may have been reset since. It is gone
 * whatever this returns, but its results live on. Does nothing for NULL. */
VL_API vl_status vl_executable_destroy(vl_executable *executable, vl_error *error);

/* Its copy, which lasts as long as it does. */
VL_API const vl_plan *vl_executable_plan(const vl_executable *executable);
/* The binary and the constant allocations together, or -1 if there is PTX and no binary. */
VL_API int64_t vl_executable_code_bytes(const vl_executable *executable);

typedef struct vl_resolved_constant {
    int32_t allocation;
    void *pointer;
} vl_resolved_constant;

/* Loads the module and uploads the constants on the stream's device, as a first run there would.
 * The map has those that name an allocation, and lasts as long as the executable. */
VL_API vl_status vl_executable_resolve(vl_executable *executable, void *stream,
                                       const vl_resolved_constant **map, size_t *count,
                                       vl_error *error);

typedef struct vl_argument {
    int32_t parameter;
    vl_shape_index index;
    vl_block block;
    /* A run that succeeds takes a donated block, and one that fails leaves it with the caller. It
     * must have come from the run's allocator, by this request. */
    bool donated;
    vl_request request;
} vl_argument;

/* Where a run gets a stream for each non-zero id. One may come back with work still queued. */
typedef struct vl_stream_lender {
    vl_status (*borrow)(void *context, int device, void **stream, vl_error *error);
    void (*give_back)(void *context, void *stream);
    void *context;
} vl_stream_lender;

/* A profiler's stack of annotations. A run pushes the module's name, and then each thunk's label
 * while it queues that thunk, on its own thread. */
typedef struct vl_annotator {
    void (*push)(void *context, const char *text);
    void (*pop)(void *context);
    void *context;
} vl_annotator;

/* An allocation whose address or size is not what it was in the last watched run on the device. */
typedef struct vl_move {
    const char *module;
    int32_t allocation;
    const char *role; /* "parameter", "live-out" or "temp" */
} vl_move;

#define VL_LIST_NONE (-1)

/* Only `allocator` is required; zero is a sound default for the rest. */
typedef struct vl_run_options {
    uint32_t struct_size; /* sizeof(vl_run_options), or 0 for the fields of this first version */
    void *stream;         /* a cudaStream_t; its device is the run's */
    /* With VL_CAP_STREAMS a run returns once its work is queued, and without it once that has
     * ended. It must outlive the result, and so must the stream. */
    vl_allocator allocator;
    bool has_logical_device; /* the allocator then sees `logical_device`, not the stream's */
    int logical_device;
    vl_stream_lender lender;
    vl_annotator annotator;
    uint64_t *compute_ns; /* gets the device's time, at least 1; the run then waits for its work */

    /* The report on an allocator's out-of-memory seldom fits a vl_error, so it also goes here, cut
     * to `report_bytes` with its NUL. Sizes are in decimal bytes, and each allocation has a line.
     */
    char *report;
    size_t report_bytes;
    int listed_allocations; /* at most so many of the largest; 0 means 15; or VL_LIST_NONE */

    bool watch_pointers;
    void (*on_move)(void *context, const vl_move *move); /* NULL prints each on stderr */
    void *move_context;
} vl_run_options;

/* On failure *result is left alone, and all that the run allocated has been freed. Arguments that
 * no allocation names are allowed; if donated, they pass to the result like other unused ones. */
VL_API vl_status vl_executable_run(vl_executable *executable, const vl_run_options *options,
                                   const vl_argument *arguments, size_t count, vl_result **result,
                                   vl_error *error);
/* The same, but every argument is borrowed, whatever it says. */
VL_API vl_status vl_executable_run_borrowing(vl_executable *executable,
                                             const vl_run_options *options,
                                             const vl_argument *arguments, size_t count,
                                             vl_result **result, vl_error *error);

typedef struct vl_output_buffer {
    void *pointer;
    size_t bytes;
    bool owned; /* by the result, unlike a constant or a borrowed argument */
} vl_output_buffer;

/* Zeroed for an index that the plan has no output at. It is ready in the run's stream's order. */
VL_API vl_output_buffer vl_result_output(const vl_result *result, const vl_shape_index *index);
/* Makes an owned output the caller's, to free or to donate to a later run: sets the block, the
 * request and `donated`, and leaves the rest. STATE for one that the result does not own. */
VL_API vl_status vl_result_take(vl_result *result, const vl_shape_index *index, vl_argument *taken,
                                vl_error *error);
/* Frees all that it owns, and returns the first failure. If a donated block was requested on a
 * stream other than the run's, it first waits for the run's. Does nothing for NULL. */
VL_API vl_status vl_result_destroy(vl_result *result, vl_error *error);

#ifdef __cplusplus
}
#endif

#endif
