/* The session: a directory that one run's processes share. Its `session` file, mapped by all of
 * them, holds the settings, the charges and the rule counters. All else is per process. */
#ifndef VL_SESSION_H
#define VL_SESSION_H

#include "machine.h"
#include "rule.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum { VL_MAX_RULES = 64, VL_MAX_DEVICES = 32, VL_MAX_SHARES = 512, VL_UUID_BYTES = 16 };

#define VL_STOP_AT_START UINT64_MAX /* before CUDA starts */

/* What contexts take from a simulated card beside their allocations. No limit counts it. */
typedef struct vl_overhead {
    uint64_t bytes;
    uint64_t thread_bytes; /* the part of it that is for each thread that the card can hold */
} vl_overhead;

typedef struct vl_usage {
    uint64_t held;
    uint64_t pending; /* set aside for calls that are still in the driver */
    vl_overhead overhead;
} vl_usage;

/* Known by UUID, since processes may number their devices differently. */
typedef struct vl_device {
    uint8_t uuid[VL_UUID_BYTES];
    uint64_t total, peak;
    uint64_t card_peak; /* of the charges and the overhead together */
    vl_overhead peak_overhead;
    uint32_t most_users; /* processes with a charge, at the same time */
    vl_usage usage;
} vl_device;

typedef struct vl_pinning {
    uint64_t held, pending;
} vl_pinning;

/* One process's part of the charges. */
typedef struct vl_share {
    uint32_t process; /* 0 when the slot is free */
    int pid;
    vl_usage usage[VL_MAX_DEVICES];
    vl_pinning pinned;
} vl_share;

typedef struct vl_armed_rule {
    vl_rule rule;
    uint64_t matched, fired;
    uint64_t absorbed; /* faults that a framework has met since it last told the program of one */
} vl_armed_rule;

/* The part of a capped capture that holds chunks, as offsets. `end` is 0 if there is no cap. */
typedef struct vl_ring {
    uint64_t first, end;
    uint64_t hand; /* the next chunk to consider; under the lock */
    _Atomic uint64_t lasting_chunks;
} vl_ring;

typedef struct vl_session {
    uint64_t layout_bytes; /* guards against a library from another build */
    char directory[PATH_MAX], capture_path[PATH_MAX];

    /* Set before the program starts. */
    bool simulated, records_every_call, takes_stacks, watches_crashes;
    bool surveys; /* records the calls that the first rule matches */
    bool hooks_python;
    bool profiles; /* starts the profiler's agent, which is preloaded */
    bool explains; /* keeps accounts, labels and facts; it needs stacks */
    bool follows_growth, keeps_work_pending, has_pinned_limit;
    vl_machine machine;
    uint64_t seed, context_cost, pinned_limit;

    _Atomic vl_point_set armed_points;
    /* Where a process waits to be copied: 0, VL_STOP_AT_START, or one of the first rule's matches.
     */
    _Atomic uint64_t next_stop;
    _Alignas(64) _Atomic uint64_t allocations; /* apart from what every call reads */
    _Atomic uint64_t capture_bytes;
    _Atomic int64_t memory_events_left; /* to record, where not every call is */
    _Atomic uint64_t contexts;          /* that were made */
    _Atomic uint64_t size_queries;      /* a program that asks what is free has met the limit too */
    _Atomic uint32_t processes;
    _Atomic int crashes, crash_signal;
    _Atomic int cuda_crashes; /* those of processes that had used CUDA */
    _Atomic int first_errno;  /* of a failure of our own; such a run is never green */

    vl_ring ring;

    /* The rest is under the lock. */
    pthread_mutex_t lock;
    uint64_t pinned_peak;
    bool has_limit[VL_MAX_DEVICES];
    vl_size limits[VL_MAX_DEVICES];
    uint64_t matches_digest; /* of the stacks and sizes of the calls that the first rule matched */
    uint32_t rule_count, device_count, share_count;
    vl_device devices[VL_MAX_DEVICES];
    vl_armed_rule rules[VL_MAX_RULES];
    vl_share shares[VL_MAX_SHARES];
    uint64_t earlier_limits[VL_MAX_DEVICES]; /* the highest, of a limit that changed in mid-run */
    uint64_t earlier_rules;                  /* disarmed, and no longer in `rules` */
} vl_session;

/* Whether calls of this point go into the capture even when they succeed. */
static inline bool vl_session_records(const vl_session *session, unsigned point) {
    const vl_point_set points = VL_MEMORY_POINTS | (session->profiles ? VL_PINNING_POINTS : 0);
    return session->records_every_call ||
           (vl_point_in(point, points) && session->memory_events_left > 0);
}

/* Makes the session file in `directory`, and starts a capture whose header holds `description`.
 * The capture goes in `directory` too, with notable events only, when `capture_path` is NULL. */
VL_API vl_session *vl_session_create(const char *directory, const char *capture_path,
                                     const char *description, vl_error *error);
vl_session *vl_session_open(const char *directory, vl_error *error);
VL_API void vl_session_close(vl_session *session);

/* Names: backend, limit, device-limit (INDEX=SIZE, after limit), pinned-limit, seed, context-cost,
 * devices, those of vl_machine_set(), compute-capability, memory-events and capture-max; and, each
 * 0 or 1, integrated, stacks, crashes, survey, hooks, profile, explain, growth and pending-work. In
 * mid-run, live-limit takes what limit or device-limit does; the card then keeps its size, as if a
 * neighbour had taken the difference.
 */
VL_API vl_status vl_session_set(vl_session *session, const char *name, const char *value,
                                vl_error *error);
VL_API vl_status vl_session_arm(vl_session *session, const char *rule, vl_error *error);
/* The rules keep their counts, and stay in the status until the next one is armed. */
VL_API void vl_session_disarm(vl_session *session);

/* Makes the lock anew. The kernel does not release it for a copy that is killed. */
VL_API void vl_session_reset_lock(vl_session *session);

/* A device's limit, by its place in the session; UINT64_MAX for none. Needs the lock. */
uint64_t vl_session_limit(const vl_session *session, size_t device, uint64_t total);

/* Writes the counters as JSON; VL_STATUS_BYTES always suffices. */
enum { VL_STATUS_BYTES = 32768 };
VL_API void vl_session_status(vl_session *session, char *json);

/* The session that the front in this process belongs to, or NULL. The shim defines it. */
VL_API vl_session *vl_shim_session(void);

/* Each process keeps a file of its own locked for as long as it lives. */
int vl_session_open_life_file(const vl_session *session, uint32_t process, int flags);
/* False once a process has exited, been killed or replaced its image. */
bool vl_session_process_is_alive(const vl_session *session, uint32_t process);
/* Returns the charges of processes that have ended. Needs the lock. `own` may be NULL. */
void vl_session_reap(vl_session *session, const vl_share *own);

/* Survives a holder that is killed. */
void vl_session_lock(vl_session *session);
void vl_session_unlock(vl_session *session);
static inline void vl_session_fail(vl_session *session, int error_number) {
    int none = 0;
    atomic_compare_exchange_strong(&session->first_errno, &none, error_number);
}

#endif
