/* One pool for the whole process, with the counts and the views that a framework's allocator must
 * offer. vramlab's frameworks/bindings.py and the C++ in ../pytorch/ call it. vl_binding_start()
 * comes first. Every function is safe from any thread. */
#ifndef VL_BINDINGS_H
#define VL_BINDINGS_H

#include <stdbool.h>
#include <vramlab/allocator.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { VL_BINDING_DEVICES = 64 };

/* settings.c */

/* `options` are the pool's, with commas between. A later call must give none, or the same. */
VL_API vl_status vl_binding_start(const char *options, uint64_t limit_bytes);
VL_API bool vl_binding_has_started(void);
/* This thread's last failure. The status is VL_OK if there has been none. */
VL_API vl_status vl_binding_failure(vl_error *error);
/* A second limit for one device, or UINT64_MAX. Both bind the others' reserved bytes too. */
VL_API void vl_binding_set_limit(int device, uint64_t bytes);
/* The same, as a fraction of the device's memory. */
VL_API vl_status vl_binding_set_fraction(int device, double fraction);
/* The fraction of the device that the limits leave to others, beside what the pool reserves. */
VL_API double vl_binding_share_of_others(int device);
/* The lower of the two limits, or UINT64_MAX. */
VL_API uint64_t vl_binding_limit(int device);
VL_API vl_status vl_binding_admit_peer(int device, int peer);
/* Brackets any time in which a stream that lasts may be capturing. */
VL_API void vl_binding_announce_capture(int device, bool begins);
VL_API uint64_t vl_binding_captures_announced(int device);

/* blocks.c */

/* With the signatures of PyTorch's pluggable allocator. These ask CUDA what the stream is at each
 * call, so it may be a capture's, or a new one with an old handle. NULL for zero bytes, and on
 * failure. */
VL_API void *vl_binding_allocate(size_t bytes, int device, void *stream);
VL_API void vl_binding_free(void *pointer, size_t bytes, int device, void *stream);
/* For under a framework's own cache, which frees in order to give memory back to the device. */
VL_API void vl_binding_free_and_release(void *pointer, size_t bytes, int device, void *stream);

/* What a call did, and the device's totals after it. */
typedef struct vl_binding_receipt {
    int64_t bytes, allocated_bytes, reserved_bytes;
    int device;
} vl_binding_receipt;

/* These keep the contract of PyTorch's own allocator, and so need not ask CUDA: a handle always
 * means one stream, which is not capturing, and a block is freed on the stream that it was taken
 * on. The pool uses a stream at other times only if it `lasts` as long as the process. */
VL_API void *vl_binding_take(size_t bytes, int device, void *stream, bool lasts,
                             vl_binding_receipt *receipt);
/* Each returns false if no live block of the pool starts there. */
VL_API bool vl_binding_give(void *pointer, vl_binding_receipt *receipt);
VL_API bool vl_binding_record(void *pointer, void *stream);

/* Gives back one device's idle memory, or that of all for -1. */
VL_API vl_status vl_binding_release(int device, uint64_t *released_bytes);
/* Waits for all the work that is queued on a device that has served a block. */
VL_API vl_status vl_binding_wait(int device);

/* counts.c */

/* A block is active from its allocation until the work of other streams on it has ended. */
typedef enum vl_binding_measure {
    VL_ALLOCATED_BLOCKS,
    VL_ALLOCATED_BYTES,
    VL_ACTIVE_BLOCKS,
    VL_ACTIVE_BYTES,
    VL_REQUESTED_BYTES, /* of active blocks, before rounding */
    VL_RESERVED_BYTES,
    VL_MEASURES
} vl_binding_measure;

typedef enum vl_binding_class { VL_ANY_SIZE, VL_SMALL, VL_LARGE, VL_CLASSES } vl_binding_class;

typedef struct vl_binding_counts {
    struct {
        int64_t current, peak, added, removed;
    } of[VL_CLASSES][VL_MEASURES];
    int64_t mappings, unmappings, retries;
} vl_binding_counts;

/* The pool alone. */
VL_API vl_status vl_binding_stats(int device, bool reset_peaks, vl_allocator_stats *stats);
/* The pool together with the others: allocators that serve what it cannot. */
VL_API void vl_binding_read_counts(int device, vl_binding_counts *counts);
VL_API void vl_binding_reset_counts(int device, bool peaks, bool sums);
VL_API void vl_binding_count_others(int device, vl_binding_class size, const int64_t *added,
                                    const int64_t *removed);

/* views.c
 *
 * A block that is stitched from several pages has an address of its own. The views show its memory
 * at that address only, so ranges never overlap, and they add up to the reserved bytes. */

typedef enum vl_binding_state { VL_RANGE_FREE, VL_RANGE_LIVE, VL_RANGE_WITHHELD } vl_binding_state;

typedef struct vl_binding_range {
    uint64_t address, bytes, requested_bytes;
    uint64_t captures_before; /* how many had been announced when a live block was taken */
    void *stream;
    int device;
    bool small;
    vl_binding_state state;
} vl_binding_range;

typedef enum vl_binding_event {
    VL_RANGE_MAPPED,
    VL_RANGE_UNMAPPED,
    VL_RANGE_TAKEN,
    VL_RANGE_GIVEN,
    VL_RANGE_REUSABLE
} vl_binding_event;

/* The device is locked during each of these calls, so they must not call the pool. */
typedef void vl_binding_watcher(vl_binding_event event, const vl_binding_range *range);
typedef void vl_binding_visitor(void *context, const vl_binding_range *range);

/* NULL stops it. */
VL_API void vl_binding_watch(vl_binding_watcher *watcher);
/* All of a device's ranges in no order, and then NULL. */
VL_API void vl_binding_walk(int device, vl_binding_visitor *visit, void *context);
VL_API bool vl_binding_find(const void *pointer, vl_binding_range *found);

#ifdef __cplusplus
}
#endif

#endif
