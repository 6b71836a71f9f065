/* This process's place in the session. A process joins at its first CUDA call; a forked child
 * starts again with nothing, since it can use none of its parent's device memory. */
#ifndef VL_PROCESS_H
#define VL_PROCESS_H

#include "accounts.h"
#include "capture.h"
#include "lock.h"
#include "origin.h"
#include "pinned.h"
#include "resource_table.h"
#include "window.h"

typedef struct vl_process {
    _Atomic bool joined;
    _Atomic int sticky_error;
    int rank;
    bool lists_blocks; /* for a capped capture */
    char *command;     /* arguments joined by spaces */

    vl_lock lock;     /* guards the rest; taken before the session's */
    vl_writer writer; /* writer.process is our number in the session, from 1 */
    vl_writer event_writer;
    vl_tally *tally;
    vl_table ledger;
    uint64_t serial;
    vl_share *share;
    vl_device *devices[VL_MAX_DEVICES]; /* by our own ordinals */
} vl_process;

extern vl_session *vl_the_session;
extern vl_process vl_self;

/* Call once, before all else in the core that acts on this process. */
vl_status vl_process_attach(const char *directory, vl_error *error);
void vl_process_join(void);

/* Joins first if need be. */
void vl_process_lock(void);
void vl_process_unlock(void);

/* `direction` is 1 or -1. Needs the lock. */
static inline void vl_count_held(const vl_resource *resource, int direction) {
    vl_self.tally->held[resource->kind].count += (uint64_t)direction;
    vl_self.tally->held[resource->kind].bytes += (uint64_t)direction * resource->bytes;
    vl_origin_count_held(resource->origin, resource->bytes, direction);
    if (resource->device < 0) vl_pinned_count(resource, direction);
    if (vl_the_session->explains) vl_accounts_count(resource, direction);
    vl_window_count(resource, direction);
}

void vl_record_event(vl_event *event);
VL_API void vl_record_text(vl_record_type type, const char *text);

#endif
