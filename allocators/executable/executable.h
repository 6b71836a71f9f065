/* An executable, and what it keeps on each device. */
#ifndef VL_EXECUTABLE_EXECUTABLE_H
#define VL_EXECUTABLE_EXECUTABLE_H

#include "device.h"
#include "layout.h"

#include <pthread.h>

/* A buffer of constant bytes, which every executable with those bytes uses. */
typedef struct shared_constant shared_constant;

/* What resolution makes. It is all there, or all zero. */
typedef struct resolution {
    arena memory;
    CUmodule module;
    CUfunction *kernels;      /* by step */
    shared_constant **shares; /* by constant */
    vl_resolved_constant *map;
    size_t map_count;
} resolution;

typedef struct placement {
    void *pointer;
    size_t bytes;
} placement;

/* Modules belong to a context, so that is what tells devices apart. */
typedef struct residence {
    struct residence *next;
    CUcontext context;
    CUdevice device;
    int major, minor;
    pthread_mutex_t lock; /* for the rest; `resolved` never changes once it is there */
    resolution resolved;
    placement *baseline; /* by allocation, from the last run with watch_pointers */
} residence;

struct vl_executable {
    arena memory;
    vl_plan plan;
    layout layout;
    pthread_mutex_t lock; /* for the list */
    residence *residences;
};

/* The context must be current for these. The first gives NULL unless the device suits the plan. */
residence *find_residence(vl_executable *executable, CUcontext context, first_error *of);
bool resolve(const vl_executable *executable, residence *home, first_error *of);
void undo_resolution(const vl_executable *executable, resolution *made, first_error *of);

/* Returns once the bytes are there. */
bool upload(CUdeviceptr to, const vl_constant *constant, CUstream stream, first_error *of);
shared_constant *share_constant(CUcontext context, const vl_constant *constant, CUstream stream,
                                CUdeviceptr *address, first_error *of);
void unshare_constant(shared_constant *share, first_error *of);

#endif
