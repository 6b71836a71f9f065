/* Origins: the distinct stacks that calls come from, each with its counts in the capture. */
#ifndef VL_ORIGIN_H
#define VL_ORIGIN_H

#include "event.h"
#include "intern.h"

/* The next three are written to the capture as they are; docs/reference/formats.md describes them.
 */
typedef struct vl_frame {
    uint32_t file, function; /* numbers of texts; a native frame has a library and no function */
    uint64_t position;       /* a Python line, or an address within the library's file */
} vl_frame;

typedef struct vl_origin_tally {
    uint32_t number;
    uint8_t point;
    bool for_cache; /* a framework made the call to serve a tensor */
    int16_t device;
    _Atomic uint64_t succeeded, failed;
    uint64_t held_count, held_bytes; /* under the process's lock */
    vl_frame frames[];
} vl_origin_tally;

typedef struct vl_holder {
    uint32_t process, origin; /* origin 0: the process's whole charge */
    uint64_t count, bytes;
} vl_holder;

typedef struct vl_origin {
    vl_interned entry;
    struct vl_origin *older;
    vl_origin_tally *tally;
    struct vl_account *last_account; /* spares the look-up; under the process's lock */
    size_t frame_count;
    uint64_t address;  /* what a rule's `at` gives: the same in every run of the program */
    bool in_framework; /* the call was made by one that reports errors as Python's exceptions */
} vl_origin;

/* `direction` is 1 or -1. Needs the process's lock. */
static inline void vl_origin_count_held(vl_origin *origin, uint64_t bytes, int direction) {
    if (!origin) return;
    origin->tally->held_count += (uint64_t)direction;
    origin->tally->held_bytes += (uint64_t)direction * bytes;
}

/* The calling thread's origin for the event's point and device; NULL if it cannot be recorded.
 * The caller holds no lock. */
vl_origin *vl_origin_here(const vl_event *event);

/* These need the process's lock. */
const char *vl_origin_text(uint32_t number);
uint32_t vl_origin_number_text(const char *content);
/* The origins of these points that hold most on a device, largest first; returns how many. */
size_t vl_origin_largest(int device, vl_point_set points, vl_holder *holders, size_t capacity);
/* The bytes that were taken on a device by anything but a framework's cache. */
uint64_t vl_origin_outside_caches(int device);
/* For a forked child, whose records are its own. */
void vl_origin_forget_all(void);

#endif
