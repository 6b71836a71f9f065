/* The rows of stand_ins.def, and what the loader tells a stand-in. */
#ifndef VL_STAND_INS_H
#define VL_STAND_INS_H

#include <limits.h>
#include <stdbool.h>

/* A session that runs on the simulator has a file of this name in its directory. */
#define VL_SIMULATED_MARK "simulated"

typedef struct vl_stand_in {
    const char *glob, *file;
    bool on_gpu, preloaded;
} vl_stand_in;

enum { VL_ON_SIM, VL_ON_BOTH, VL_IS_ON_REQUEST = 0, VL_IS_PRELOADED };

static const vl_stand_in vl_stand_ins[] = {
#define VL_STAND_IN(glob, file, backends, loading) {glob, file, VL_ON_##backends, VL_IS_##loading},
#include "stand_ins.def"
#undef VL_STAND_IN
};

/* The request that brought a stand-in in. If it exports one of these as `vl_library_request`, the
 * loader fills it before any constructor runs. */
typedef struct vl_library_request_data {
    char name[PATH_MAX]; /* a path, or a name to search for */
    void *requester;     /* a handle for dlinfo(), good while constructors run */
} vl_library_request_data;

#endif
