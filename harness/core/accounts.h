/* What a process's live memory is made of, now and at its peak, however long it runs. The records
 * are updated in place in the capture; formats.md describes them.
 *
 * Live memory is tensors, and the blocks that no framework took for its cache. Unless it says
 * otherwise, a function here needs the process's lock. */
#ifndef VL_ACCOUNTS_H
#define VL_ACCOUNTS_H

#include "event.h"
#include "resource.h"

enum { VL_TIMELINE_SPANS = 192 };

/* The live bytes of one origin, module and role. */
typedef struct vl_account {
    uint32_t origin, module;
    int16_t device;
    uint16_t role;
    uint32_t count;
    uint64_t bytes;
    /* The next two hold if this is the device's count of peaks. Otherwise the account has not
     * changed since the peak. */
    uint64_t peaks;
    uint64_t count_at_peak, bytes_at_peak;
    uint64_t origin_most; /* the most that its whole origin has held */
    uint64_t last_serial; /* of its latest request */
} vl_account;

typedef struct vl_moment {
    uint64_t serial, reserved;
    uint64_t bytes[VL_ROLE_COUNT];
} vl_moment;

/* The latest request that found no room. */
typedef struct vl_shortfall {
    uint64_t bytes;
    uint64_t idle, largest_idle; /* in a framework's cache */
    uint32_t origin;
    uint32_t pending_events; /* that the framework had found unfinished while it looked for room */
} vl_shortfall;

/* One device's totals. The device -1 is pinned host memory. */
typedef struct vl_balance {
    int32_t device, card; /* the process's ordinal, and the place among the session's devices */
    uint64_t peaks;       /* how often the peak has been raised */
    uint64_t most_reserved, context_bytes; /* of the charge, and the part that is for a context */
    uint64_t allocations, span_shift; /* a span of the timeline has 1 << span_shift allocations */
    vl_shortfall shortfall;
    vl_moment now, peak, refusal;
    vl_moment timeline[VL_TIMELINE_SPANS]; /* the highest moment of each span */
} vl_balance;

/* `direction` is 1 or -1. */
void vl_accounts_count(const vl_resource *resource, int direction);
/* The new role and module hold from the tensor's birth, so the peak and the timeline change too. */
void vl_accounts_relabel(vl_resource *tensor, vl_memory_role role, uint32_t module);
void vl_accounts_note_refusal(const vl_event *refusal, vl_shortfall shortfall);
/* The process's charge on a device has changed. This needs the session's lock instead. */
void vl_accounts_note_charge(int device, uint64_t bytes);
/* For a forked child, whose records are its own. */
void vl_accounts_forget_all(void);

#endif
