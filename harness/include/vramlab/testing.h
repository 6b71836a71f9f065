/* Faults, limits and leak checks for your own tests, in any framework. Link with -lvramlab, and
 * start the tests with `vramlab run --`. docs/reference/testing.md has examples.
 *
 * Outside a run every call fails with VL_ERR_STATE. A call that fails also says why on stderr when
 * `error` is NULL. All are safe from any thread. */
#ifndef VRAMLAB_TESTING_H
#define VRAMLAB_TESTING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <vramlab/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A test that ignored one of these statuses could pass having tested nothing. */
#define VL_CHECKED_API VL_API __attribute__((warn_unused_result))

/* What this process holds, in bytes as they were requested. */
typedef struct vl_ledger_totals {
    uint64_t device_bytes, device_blocks;
    uint64_t host_bytes, host_blocks; /* pinned and registered */
    uint64_t handles;                 /* events, streams, pools, mappings and address ranges */
    uint64_t charged_bytes;           /* against the limit, in whole pages, over all devices */
} vl_ledger_totals;

typedef struct vl_ledger_entry {
    const char *kind; /* "device", "pinned", "event"...; it lasts */
    uint64_t handle;  /* or address */
    uint64_t bytes;
    int device; /* -1 for the host */
} vl_ledger_entry;

VL_CHECKED_API vl_status vl_read_ledger(vl_ledger_totals *totals, vl_error *error);
/* Fills up to `capacity` entries, oldest first, and sets *count to how many there are. */
VL_CHECKED_API vl_status vl_list_ledger(vl_ledger_entry *entries, size_t capacity, size_t *count,
                                        vl_error *error);

/* Binds every thread of this process, and no other process. Scopes may overlap. */
typedef struct vl_scope vl_scope;

/* Since the scope began. */
typedef struct vl_scope_counts {
    uint64_t calls_matched, faults_fired; /* summed over its rules */
    uint64_t refusals;                    /* by a limit or a full device */
    uint64_t peak_bytes;                  /* this process's highest charge on one device */
    uint64_t leaked_bytes, leaked_blocks, leaked_handles; /* held beyond what was held then */
} vl_scope_counts;

VL_CHECKED_API vl_status vl_scope_begin(vl_scope **scope, vl_error *error);
/* Arms a rule as --fail does, such as "alloc:nth=2", counting from now. At most 16 for a scope. */
VL_CHECKED_API vl_status vl_scope_fail(vl_scope *scope, const char *rule, vl_error *error);
/* Makes each device as small as `size`, such as "256M". What is held already counts, and stays. */
VL_CHECKED_API vl_status vl_scope_limit(vl_scope *scope, const char *size, vl_error *error);
/* Leaves `size` free on each device, beyond what is held now. */
VL_CHECKED_API vl_status vl_scope_leave_room(vl_scope *scope, const char *size, vl_error *error);
VL_CHECKED_API vl_status vl_scope_read(vl_scope *scope, vl_scope_counts *counts, vl_error *error);
/* VL_ERR_STATE, naming a site, if more is held than when the scope began. */
VL_CHECKED_API vl_status vl_scope_check_leaks(vl_scope *scope, vl_error *error);
/* Disarms and frees the scope, whatever it returns. VL_ERR_STATE if a rule never fired; when
 * `error` is NULL, that also makes `vramlab run` exit 3. */
VL_CHECKED_API vl_status vl_scope_end(vl_scope *scope, vl_error *error);
/* For a teardown: ends, with no verdict, the scopes that a failed assertion jumped out of. */
VL_API void vl_scope_end_all(void);

typedef enum vl_sweep_mode { VL_SWEEP_ONCE, VL_SWEEP_FROM, VL_SWEEP_BOTH } vl_sweep_mode;

/* Zero is a sound default for each. */
typedef struct vl_sweep_options {
    const char *point; /* as for `sweep --point`; NULL means "alloc" */
    vl_sweep_mode mode;
    /* Leaves out the first call of the function, which has no faults and may keep what it sets up.
     * Set-up is then swept too, and whatever it keeps is a leak. */
    bool no_warm_up;
} vl_sweep_options;

typedef struct vl_sweep_counts {
    uint64_t trials, recovered, errors;
} vl_sweep_counts;

/* What a swept function returns. Any other value counts as VL_TRIAL_ERROR. */
enum {
    VL_TRIAL_OK = 0,
    VL_TRIAL_ERROR = 1,      /* it gave up in good order */
    VL_TRIAL_WRONG = -0x5EEB /* it misbehaved; the sweep stops and fails */
};

/* Calls the function again and again, failing each of its calls in turn. VL_ERR_STATE, naming the
 * trial, if it leaks, frees wrongly, fails with no fault, or makes no call that could be failed.
 * `options` and `counts` may be NULL. */
VL_CHECKED_API vl_status vl_sweep(int (*function)(void *argument), void *argument,
                                  const vl_sweep_options *options, vl_sweep_counts *counts,
                                  vl_error *error);

#ifdef __cplusplus
}
#endif

#endif
