/* libvramlab.so holds no state: it finds these in the shim, if the process has one. */
#ifndef VL_CONTROL_TABLE_H
#define VL_CONTROL_TABLE_H

#include <vramlab/control.h>
#include <vramlab/testing.h>

#define VL_OUTSIDE_A_RUN "CUDA is not intercepted: start this program with `vramlab run --`"

/* What only the model can tell a conformance case. */
typedef struct vl_model_watcher {
    /* This thread is about to wait for held work. Called with no lock; true if it let some go. */
    bool (*blocked)(void);
    /* These two are called with the model's lock held. */
    void (*race)(const char *message);
    void (*stale_stream)(void *handle);
} vl_model_watcher;

/* The device model's part. Those that return an int return a CUresult. */
typedef struct vl_model_controls {
    int (*hold_stream)(void *stream, void **token);
    void (*release_hold)(void *token);
    int (*queue_work)(void *stream, const vl_range *ranges, size_t count);
    void (*set_placement)(vl_placement placement);
    void (*recycle_stream_handles)(bool recycle);
    void (*set_compute_capability)(int capability);
    void (*watch)(const vl_model_watcher *watcher);  /* which must last */
    void (*set_attribute)(int attribute, int value); /* a CUdevice_attribute, of every device */
    /* Makes short-lived device memory cheaper, but the process's host memory then varies. */
    void (*keep_spare_mappings)(void);
} vl_model_controls;

/* A program may be built against an older libvramlab.so, so these tables only grow. */
typedef struct vl_controls {
    const vl_model_controls *model; /* NULL on a real GPU */
    __typeof__(&vl_hold_stream) hold_stream;
    __typeof__(&vl_release_hold) release_hold;
    __typeof__(&vl_pause_at) pause_at;
    __typeof__(&vl_wait_until_paused) wait_until_paused;
    __typeof__(&vl_resume) resume;
} vl_controls;

/* core/scope.h has the functions. */
typedef struct vl_testing {
    void (*sum)(vl_ledger_totals *totals);
    __typeof__(&vl_list_ledger) list;
    __typeof__(&vl_scope_begin) open;
    __typeof__(&vl_scope_fail) arm;
    vl_status (*set_limit)(vl_scope *scope, const char *size, bool beyond_held, vl_error *error);
    __typeof__(&vl_scope_read) count;
    __typeof__(&vl_scope_check_leaks) find_leak;
    vl_status (*close)(vl_scope *scope, bool unheeded, vl_error *error);
    void (*close_all)(void);
    __typeof__(&vl_sweep) sweep;
} vl_testing;

VL_API const vl_controls *vl_shim_controls(void);
VL_API const vl_testing *vl_shim_testing(void);

#endif
