/* Starting the process's pool, and what a framework may tell it later. */
#include "shared.h"

#include <string.h>

enum { MOST_OPTIONS = 16, LONGEST_OPTIONS = 256 };

pool *the_pool;
shared_device shared_devices[MOST_DEVICES];

static _Thread_local vl_status last_status;
static _Thread_local vl_error last_error;

vl_error *binding_error(void) { return &last_error; }
vl_status binding_note(vl_status status) { return status ? last_status = status : status; }

vl_status vl_binding_failure(vl_error *error) {
    *error = last_error;
    return last_status;
}

static vl_status create(const char *options, uint64_t limit_bytes, pool **made) {
    /* Both frameworks let one device's kernels use another's memory. */
    const char *words[MOST_OPTIONS + 2] = {"peers=1"};
    char text[LONGEST_OPTIONS], *rest = text;
    const size_t length = strlen(options);
    if (length >= sizeof text) return pool_fail(&last_error, VL_ERR_INVALID, "too many options");
    memcpy(text, options, length + 1);
    for (size_t i = 1; length && rest; i++) words[i] = strsep(&rest, i < MOST_OPTIONS ? "," : "");
    const vl_allocator_config config = {
        .struct_size = sizeof config, .limit_bytes = limit_bytes, .options = words};
    return vl_pool_ops()->create(&config, (void **)made, &last_error);
}

static vl_status start(const char *options, uint64_t limit_bytes) {
    pool *made = NULL;
    const vl_status status = create(options, limit_bytes, &made);
    if (status != VL_OK) return status;
    if (!the_pool) {
        made->observe = binding_observe;
        for (int i = 0; i < MOST_DEVICES; i++) shared_devices[i].limit = UINT64_MAX;
        the_pool = made;
        return VL_OK;
    }
    const bool same = made->limit == the_pool->limit && made->pages == the_pool->pages &&
                      made->peers == the_pool->peers;
    vl_pool_ops()->destroy(made);
    if (same || (!*options && !limit_bytes)) return VL_OK;
    return pool_fail(&last_error, VL_ERR_INVALID,
                     "the pool has started with other settings; give them only once");
}

vl_status vl_binding_start(const char *options, uint64_t limit_bytes) {
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&starting);
    const vl_status status = start(options, limit_bytes);
    pthread_mutex_unlock(&starting);
    return binding_note(status);
}

bool vl_binding_has_started(void) { return the_pool != NULL; }

static uint64_t limit_of(const shared_device *locked) {
    return pool_min(locked->limit, the_pool->limit ? the_pool->limit : UINT64_MAX);
}

void binding_apply_settings(shared_device *locked) {
    const uint64_t limit = limit_of(locked);
    if (!locked->opened) return;
    locked->opened->announced_captures = locked->captures_under_way;
    locked->opened->limit =
        limit == UINT64_MAX ? 0 : pool_max(less_or_zero(limit, locked->reserved_by_others), 1);
}

vl_status binding_open(shared_device *locked) {
    const int ordinal = (int)(locked - shared_devices);
    const vl_status status = pool_open_device(the_pool, ordinal, &locked->opened, &last_error);
    binding_apply_settings(locked);
    return status;
}

void vl_binding_set_limit(int ordinal, uint64_t bytes) {
    shared_device *shared = &shared_devices[ordinal];
    spin_acquire(&shared->lock);
    shared->limit = bytes;
    binding_apply_settings(shared);
    spin_release(&shared->lock);
}

static vl_status total_bytes(int ordinal, size_t *total, vl_error *error) {
    int count = 0;
    const vl_status status = pool_count_devices(&count, error);
    return status == VL_OK ? CHECKED(cuDeviceTotalMem, total, ordinal) : status;
}

vl_status vl_binding_set_fraction(int ordinal, double fraction) {
    size_t total = 0;
    if (fraction < 1 && binding_note(total_bytes(ordinal, &total, &last_error))) return last_status;
    vl_binding_set_limit(ordinal, fraction < 1 ? (uint64_t)(fraction * (double)total) : UINT64_MAX);
    return VL_OK;
}

double vl_binding_share_of_others(int ordinal) {
    const uint64_t limit = vl_binding_limit(ordinal);
    vl_allocator_stats now = {0};
    size_t total = 0;
    if (limit == UINT64_MAX || total_bytes(ordinal, &total, &last_error) != VL_OK) return 1;
    vl_binding_stats(ordinal, false, &now);
    return (double)less_or_zero(limit, now.reserved_bytes) / (double)total;
}

uint64_t vl_binding_limit(int ordinal) {
    shared_device *shared = &shared_devices[ordinal];
    spin_acquire(&shared->lock);
    const uint64_t limit = limit_of(shared);
    spin_release(&shared->lock);
    return limit;
}

vl_status vl_binding_admit_peer(int ordinal, int peer) {
    shared_device *shared = &shared_devices[ordinal];
    spin_acquire(&shared->lock);
    vl_status status = binding_open(shared);
    if (status == VL_OK) status = pool_admit_peer(shared->opened, peer, &last_error);
    spin_release(&shared->lock);
    return binding_note(status);
}

void vl_binding_announce_capture(int ordinal, bool begins) {
    shared_device *shared = &shared_devices[ordinal];
    spin_acquire(&shared->lock);
    shared->captures_announced += begins;
    shared->captures_under_way += begins ? 1U : -1U;
    binding_apply_settings(shared);
    spin_release(&shared->lock);
}

uint64_t vl_binding_captures_announced(int ordinal) {
    shared_device *shared = &shared_devices[ordinal];
    spin_acquire(&shared->lock);
    const uint64_t count = shared->captures_announced;
    spin_release(&shared->lock);
    return count;
}
