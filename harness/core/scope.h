/* Scopes: rules and limits that bind this process alone, for a while. They are kept under the
 * session's lock, like the rules and limits that they add to. Here `error` is never NULL. */
#ifndef VL_SCOPE_H
#define VL_SCOPE_H

#include "capture.h"
#include "origin.h"

#include <vramlab/testing.h>

enum { VL_MOST_SCOPE_RULES = 16, VL_SCOPE_RULE = UINT16_MAX /* as an event's `which` */ };

struct vl_scope {
    vl_scope *outer;
    size_t rule_count;
    vl_armed_rule rules[VL_MOST_SCOPE_RULES];
    char rule_texts[VL_MOST_SCOPE_RULES][128];
    uint64_t errors_before[VL_MOST_SCOPE_RULES]; /* that had been raised when each first fired */
    const vl_origin *first_fault;
    bool has_limit, limit_is_room;
    vl_size limit;
    uint64_t limit_base[VL_MAX_DEVICES], peak; /* devices as the session numbers them */
    /* As they were at the start. */
    vl_ledger_totals totals;
    vl_ledger_totals frameworks_own;
    uint64_t serial, tensor_bytes, tensor_count, tensors_granted, causes[VL_CAUSE_CAPACITY],
        kept_errors;
    uint64_t tensor_base[VL_MAX_DEVICES]; /* devices as this process numbers them */
};

extern vl_scope *vl_scopes; /* innermost first */
extern _Atomic vl_point_set vl_scope_points;

/* The most that this process may be charged on a device; UINT64_MAX for no bound. */
uint64_t vl_scopes_limit(size_t device, uint64_t total);
/* Counts a fault of a scope's rule that a framework may absorb. */
void vl_scope_note_fault(vl_armed_rule *armed, const vl_event *event, int error);

/* These take the locks themselves; <vramlab/testing.h> describes them. */
vl_status vl_scope_open(vl_scope **scope, vl_error *error);
vl_status vl_scope_arm(vl_scope *scope, const char *rule, vl_error *error);
vl_status vl_scope_set_limit(vl_scope *scope, const char *size, bool beyond_held, vl_error *error);
vl_status vl_scope_count(vl_scope *scope, vl_scope_counts *counts, vl_error *error);
vl_status vl_scope_find_leak(vl_scope *scope, vl_error *error);
/* With `unheeded`, a rule that never fired is also noted in the capture. */
vl_status vl_scope_close(vl_scope *scope, bool unheeded, vl_error *error);
void vl_scope_close_all(void);
/* How many frees CUDA has rejected since the scope began. */
uint64_t vl_scope_misuses(const vl_scope *scope);
/* Whether a framework met every fault of this rule, and raised no error to the program. */
bool vl_scope_was_absorbed(const vl_scope *scope, size_t rule);
/* By how much this process is over the scopes' limits, on the device where it is most. */
VL_API uint64_t vl_scopes_excess(void);
/* Whether a new tensor fits the room of every scope. A cache's idle memory is no part of that. */
bool vl_scopes_admit_tensor(uint64_t bytes, int device);

/* scope_sweep.c */
vl_status vl_sweep_function(int (*function)(void *argument), void *argument,
                            const vl_sweep_options *options, vl_sweep_counts *counts,
                            vl_error *error);

/* scope_ledger.c */
void vl_ledger_sum(vl_ledger_totals *totals);
/* What frameworks hold for their own ends: their caches, and their libraries' handles. */
void vl_ledger_sum_frameworks(vl_ledger_totals *totals);
vl_status vl_ledger_entries(vl_ledger_entry *entries, size_t capacity, size_t *count,
                            vl_error *error);
/* The origin of the largest live thing that is newer than `serial`, or NULL. */
const vl_origin *vl_ledger_largest_since(uint64_t serial);

#endif
