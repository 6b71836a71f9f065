/* Controls for tests that run under `vramlab run`: they make an order of events certain that would
 * otherwise depend on timing. Link with -lvramlab. All are safe from any thread.
 *
 * Outside a run every call that returns a status gives VL_ERR_STATE. Those marked "simulator" give
 * VL_ERR_UNSUPPORTED on a real GPU. `error` may be NULL. */
#ifndef VRAMLAB_CONTROL_H
#define VRAMLAB_CONTROL_H

#include <stdbool.h>
#include <stddef.h>
#include <vramlab/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether every kernel is sure to run. It is false on the simulator, which skips those that have no
 * PTX or are very large, so a test can leave out its checks of their results. */
VL_API bool vl_kernels_run(void);

typedef struct vl_hold vl_hold;

/* Keeps all later work on a cudaStream_t pending until vl_release_hold(). Anything that waits for
 * that work, cudaFree included, blocks until then. At most 1024 holds exist at once. */
VL_API vl_status vl_hold_stream(void *stream, vl_hold **hold, vl_error *error);
VL_API void vl_release_hold(vl_hold *hold);

typedef struct vl_range {
    const void *start;
    size_t bytes;
    bool written;
} vl_range;

/* Simulator. Stands in for a kernel that uses these ranges, so that races with it are reported. */
VL_API vl_status vl_queue_work(void *stream, const vl_range *ranges, size_t count, vl_error *error);

typedef struct vl_pause vl_pause;

/* Stops the next other thread that reaches `point` (as in a fault rule), just before its call and
 * holding no lock of CUDA's or ours. */
VL_API vl_status vl_pause_at(const char *point, vl_pause **pause, vl_error *error);
/* Whether a thread has stopped there, waiting up to so long for one. */
VL_API bool vl_wait_until_paused(vl_pause *pause, unsigned milliseconds);
/* Lets the thread go on, or cancels a pause that none has reached, and frees it. */
VL_API void vl_resume(vl_pause *pause);

typedef enum vl_placement {
    VL_PLACE_ADJACENT,      /* as hardware does: a block may start where another ends */
    VL_PLACE_APART,         /* never */
    VL_PLACE_BARELY_ALIGNED /* on 256 bytes, as CUDA promises, and not on the usual 512 */
} vl_placement;

/* Simulator. Where later cudaMalloc blocks are put. */
VL_API vl_status vl_set_placement(vl_placement placement, vl_error *error);
/* Simulator. Whether the next stream made gets the handle of the one destroyed just before it. */
VL_API vl_status vl_recycle_stream_handles(bool recycle, vl_error *error);
/* Simulator. For every device of this process, from now on. */
VL_API vl_status vl_set_compute_capability(int major, int minor, vl_error *error);

#ifdef __cplusplus
}
#endif

#endif
