/* The record of one call. Rules, the ledger and the capture all work from it. */
#ifndef VL_EVENT_H
#define VL_EVENT_H

#include "calls.h"

#include <stddef.h>

/* Why a call failed. The numbers are part of the capture format. */
typedef enum vl_cause {
    VL_CAUSE_NONE = 0,
    VL_CAUSE_RULE = 1,
    VL_CAUSE_LIMIT = 2,
    VL_CAUSE_DEVICE = 3, /* the device itself is full */
    VL_CAUSE_STICKY = 4, /* a sticky rule fired earlier */
    VL_CAUSE_DOUBLE_FREE = 5,
    VL_CAUSE_FOREIGN_FREE = 6,
    VL_CAUSE_INTERIOR_FREE = 7,
    VL_CAUSE_WRONG_KIND_FREE = 8,
    VL_CAUSE_FRAMEWORK = 9, /* its allocator found no room for a tensor */
    VL_CAUSE_CAPACITY = 16
} vl_cause;

static inline bool vl_is_refusal(unsigned cause) {
    return (cause >= VL_CAUSE_RULE && cause <= VL_CAUSE_STICKY) || cause == VL_CAUSE_FRAMEWORK;
}

/* Written to the capture as it is, up to `origin`; docs/reference/formats.md describes each field.
 * It may only grow. */
typedef struct vl_event {
    uint64_t time_ns;
    uint64_t handle; /* the address or handle that the call made or acted on */
    uint64_t bytes;
    uint64_t stream;
    uint64_t detail;  /* a second operand; for a bad free, the base of the block that it hit */
    uint64_t ordinal; /* among the process tree's allocations, from 1; else 0 */
    uint64_t charged; /* the tree's, on the device; 0 for most calls that cannot change it */
    uint64_t limit;   /* the limit that refused it */
    uint32_t thread;
    int32_t result;  /* a CUresult */
    uint16_t call;   /* a vl_call */
    uint8_t point;   /* a vl_point */
    uint8_t cause;   /* a vl_cause */
    int16_t device;  /* -1 if unknown */
    uint16_t which;  /* the rule that fired; for a bad free, the vl_kind of the block that it hit */
    uint64_t wanted; /* the further charge that the limit refused */
    uint32_t origin_number; /* 0 if no stack was taken */
    uint32_t match;         /* among the calls that the first rule matched, from 1; else 0 */

    struct vl_origin *origin;
} vl_event;

enum { VL_EVENT_RECORD_BYTES = offsetof(vl_event, origin) };
_Static_assert(VL_EVENT_RECORD_BYTES == 96, "the capture format fixes this layout");

#endif
