/* A launch, from its call to the end of its kernel. */
#ifndef VL_LAUNCHES_H
#define VL_LAUNCHES_H

#include "modules.h"
#include "streams.h"
#include "values.h"

/* Below this, an address is a null pointer plus an offset. Programs lie above it. */
#define NULL_REACH (4 * VL_GIB)

typedef struct launch_request {
    CUfunction kernel;
    uint32_t grid[3], block[3], shared_bytes;
    void **arguments, **extra;
    bool cooperative;
    uint32_t cluster[3]; /* 0 unless it is asked for */
} launch_request;

/* The payload of a kernel whose parameters are known. */
typedef struct launch {
    payload payload;
    entity *kernel; /* it holds a reference to the module */
    vl_launch given;
    uint32_t stack; /* of the call */
} launch;

/* Work that a kernel has asked for. */
typedef struct child {
    struct child *next;
    work work;
} child;

/* One run of a launch. */
typedef struct kernel_run {
    const launch *launch;
    const occasion *occasion;
    vl_value_run inputs; /* the most doubtful that it has read */
    const void *window;  /* whose stripes are being counted */
    unsigned stripes, states_set;
    block overrun; /* the first allocation on the heap that it ran past, which it may since have
                      freed */
    const vl_outcome *outcome; /* known by the time that the engine says what it touched */
    child *children[2];        /* the latest first; the second list follows all else */
    uint64_t child_count;
} kernel_run;

/* kernels.c. Checks the request and copies its arguments. The caller has called
 * load_kernels_library(), and releases made->payload. */
CUresult make_launch(context *owner, const launch_request *asked, work *made);
CUresult check_shape(const launch_request *asked);
CUresult keep_launch(context *owner, entity *kernel, const launch_request *asked, uint32_t stack,
                     payload **kept);

/* child_launches.c */
int queue_child(void *state, const vl_child *asked);
/* Moves the run's children to the front of `pending`, in the order in which they run. */
void schedule_children(kernel_run *run, child **pending);
void drop_children_before(child **pending, const child *kept);
/* Returns whether it could. */
bool copy_for_kernel(const work *asked, const occasion *now);

/* kernel_attributes.c */
CUresult check_resources(const launch_request *asked, entity *kernel);
CUresult choose_cluster(const launch_request *asked, const entity *kernel, uint32_t *cluster);

/* kernel_runs.c */
bool run_launch(payload *ready, const occasion *now);
/* Takes steps from the process's budget, if it has that many. */
bool spend_budget(uint64_t steps);

/* kernel_services.c */
extern const vl_device_services device_services;
/* As block_at(), for work that has waited while the program went on to free things. */
const block *block_for(const occasion *now, uint64_t address);

/* skipped_kernels.c. Gives what the kernel may write the state and cause of `like`. */
void mark_outputs(const launch *skipped, const occasion *now, vl_value_run like);

/* kernel_findings.c */
void report_misuse(const kernel_run *run, const vl_misuse *found);
void check_pointer_arguments(const launch *skipped, const occasion *now);

/* device_heap.c */
uint64_t heap_allocate(context *owner, uint64_t bytes);
bool heap_release(context *owner, uint64_t address);
/* Of the live allocation that holds the address, or the gap after it does. */
bool find_in_heap(const context *owner, uint64_t address, block *found);
bool is_in_heap(const context *owner, uint64_t address);
void mark_heap(const context *owner, vl_value_run like);
void destroy_device_heap_of(context *owner);

/* textures.c. NULL unless the handle names a texture or a surface. */
const vl_texture *texture_of(uint64_t handle, bool *is_surface);

/* graph_launches.c. For a kernel's cudaGraphSetConditional. False if the handle names no condition.
 */
bool set_condition(uint64_t handle, unsigned value);

#endif
