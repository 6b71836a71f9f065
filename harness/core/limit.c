#include "limit.h"

#include "base/util.h"
#include "process.h"
#include "scope.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Far above any card, and low enough that sums of charges cannot wrap. */
#define NO_CAPACITY ((uint64_t)1 << 56)

static vl_device *device_of(int ordinal) {
    return ordinal >= 0 && ordinal < VL_MAX_DEVICES ? vl_self.devices[ordinal] : NULL;
}

static vl_device *find_device(vl_session *session, const uint8_t *uuid) {
    for (uint32_t i = 0; i < session->device_count; i++) {
        if (!memcmp(session->devices[i].uuid, uuid, VL_UUID_BYTES)) return &session->devices[i];
    }
    return NULL;
}

/* A real card refuses by itself. A simulated one is modelled in each process apart, so the
 * charges are what makes processes share it. */
static uint64_t shared_capacity(const vl_session *session, size_t index, uint64_t total) {
    const uint64_t limit = vl_session_limit(session, index, total);
    return limit != UINT64_MAX || session->simulated ? vl_min(limit, total) : NO_CAPACITY;
}

static void reap_dead_shares(vl_session *session) { vl_session_reap(session, vl_self.share); }

static vl_share *claim_share(vl_session *session) {
    reap_dead_shares(session);
    for (uint32_t i = 0; i < VL_MAX_SHARES; i++) {
        if (session->shares[i].process) continue;
        session->share_count = (uint32_t)vl_max(session->share_count, i + 1);
        session->shares[i].process = vl_self.writer.process;
        session->shares[i].pid = getpid();
        return &session->shares[i];
    }
    return NULL;
}

void vl_limit_add_device(int ordinal, const uint8_t *uuid, uint64_t total) {
    vl_session *session = vl_the_session;
    vl_process_join();
    vl_session_lock(session);
    vl_device *device = find_device(session, uuid);
    if (!device && session->device_count < VL_MAX_DEVICES) {
        device = &session->devices[session->device_count];
        *device = (vl_device){.total = total};
        memcpy(device->uuid, uuid, VL_UUID_BYTES);
        session->device_count++;
    }
    if (!vl_self.share) vl_self.share = claim_share(session);
    if (device && vl_self.share && ordinal < VL_MAX_DEVICES)
        vl_self.devices[ordinal] = device;
    else
        vl_session_fail(session, EUSERS);
    vl_session_unlock(session);
}

uint64_t vl_limit_device_total(int ordinal) {
    const vl_device *device = device_of(ordinal);
    return device ? device->total : 0;
}

static vl_usage *own_usage(const vl_device *device) {
    return &vl_self.share->usage[device - vl_the_session->devices];
}

/* The amounts wrap on purpose: a negated one subtracts. */
static void adjust(vl_device *device, uint64_t held, uint64_t pending) {
    vl_usage *own = own_usage(device);
    own->held += held;
    own->pending += pending;
    device->usage.held += held;
    device->usage.pending += pending;
}

static uint64_t in_use(const vl_usage *usage) { return usage->held + usage->pending; }

/* The card as this process sees it: the tree's, or the smaller one of a scope. */
typedef struct card {
    uint64_t capacity, used;
} card;

static uint64_t room_on(card seen) { return vl_subtract(seen.capacity, seen.used); }

static card card_at(const vl_session *session, size_t index, uint64_t total) {
    const card shared = {shared_capacity(session, index, total),
                         in_use(&session->devices[index].usage)};
    if (!vl_scopes) return shared;
    const card own = {vl_scopes_limit(index, total),
                      vl_self.share ? in_use(&vl_self.share->usage[index]) : 0};
    return own.capacity < total && room_on(own) <= room_on(shared) ? own : shared;
}

/* What the overhead leaves of the card itself. */
static card rest_of(const vl_device *device) {
    return (card){vl_subtract(device->total, device->usage.overhead.bytes), in_use(&device->usage)};
}

/* Whichever has the least room. */
static card card_of(const vl_device *device) {
    const card seen =
        card_at(vl_the_session, (size_t)(device - vl_the_session->devices), device->total);
    return device->usage.overhead.bytes && room_on(rest_of(device)) < room_on(seen)
               ? rest_of(device)
               : seen;
}

VL_NOINLINE bool vl_limit_reserve(vl_event *event, uint64_t bytes) {
    vl_session *session = vl_the_session;
    vl_device *device = device_of(event->device);
    if (!device) return true;
    vl_session_lock(session);
    card seen = card_of(device);
    if (bytes > room_on(seen)) {
        reap_dead_shares(session);
        seen = card_of(device);
    }
    const bool fits = bytes <= room_on(seen);
    if (fits) adjust(device, 0, bytes);
    event->cause = fits ? VL_CAUSE_NONE
                   : seen.capacity < device->total && seen.capacity != rest_of(device).capacity
                       ? VL_CAUSE_LIMIT
                       : VL_CAUSE_DEVICE;
    event->limit = fits ? 0 : vl_min(seen.capacity, device->total);
    event->charged = fits ? device->usage.held : seen.used;
    event->wanted = fits ? 0 : bytes;
    vl_session_unlock(session);
    return fits;
}

void vl_limit_describe(vl_event *event) {
    const vl_device *device = device_of(event->device);
    if (!device) return;
    vl_session_lock(vl_the_session);
    reap_dead_shares(vl_the_session);
    const card seen = card_of(device);
    event->charged = seen.used;
    event->limit = vl_min(seen.capacity, device->total);
    vl_session_unlock(vl_the_session);
}

size_t vl_limit_other_holders(int ordinal, vl_holder *holders, size_t capacity) {
    vl_session *session = vl_the_session;
    const vl_device *device = device_of(ordinal);
    size_t count = 0;
    vl_session_lock(session);
    for (uint32_t i = 0; device && i < session->share_count && count < capacity; i++) {
        const vl_share *share = &session->shares[i];
        const uint64_t bytes = in_use(&share->usage[device - session->devices]);
        if (share != vl_self.share && bytes)
            holders[count++] = (vl_holder){.process = share->process, .bytes = bytes};
    }
    vl_session_unlock(session);
    return count;
}

static uint32_t count_users(const vl_device *device) {
    const vl_session *session = vl_the_session;
    uint32_t count = 0;
    for (uint32_t i = 0; i < session->share_count; i++)
        count += session->shares[i].usage[device - session->devices].held > 0;
    return count;
}

static void note_peaks(vl_device *device) {
    const vl_usage *all = &device->usage, *own = own_usage(device);
    const bool is_peak = all->held > device->peak ||
                         all->held + all->overhead.bytes > device->card_peak ||
                         all->overhead.bytes > device->peak_overhead.bytes;
    if (!is_peak) return;
    /* What a dead process left must not count towards a peak. */
    if (all->held != own->held || all->overhead.bytes != own->overhead.bytes)
        reap_dead_shares(vl_the_session);
    device->peak = vl_max(device->peak, all->held);
    device->card_peak = vl_max(device->card_peak, all->held + all->overhead.bytes);
    device->most_users = (uint32_t)vl_max(device->most_users, count_users(device));
    if (all->overhead.bytes > device->peak_overhead.bytes) device->peak_overhead = all->overhead;
}

bool vl_limit_change_overhead(int ordinal, vl_overhead before, vl_overhead after) {
    vl_device *device = device_of(ordinal);
    if (!device) return true;
    const uint64_t more = vl_subtract(after.bytes, before.bytes);
    vl_session_lock(vl_the_session);
    if (more > room_on(rest_of(device))) reap_dead_shares(vl_the_session);
    const bool fits = more <= room_on(rest_of(device));
    vl_overhead *const sums[] = {&own_usage(device)->overhead, &device->usage.overhead};
    for (size_t i = 0; fits && i < VL_COUNT(sums); i++) {
        sums[i]->bytes += after.bytes - before.bytes;
        sums[i]->thread_bytes += after.thread_bytes - before.thread_bytes;
    }
    note_peaks(device);
    vl_session_unlock(vl_the_session);
    return fits;
}

VL_NOINLINE static uint64_t change_charge(int ordinal, uint64_t held, uint64_t pending) {
    vl_device *device = device_of(ordinal);
    if (!device) return 0;
    vl_session_lock(vl_the_session);
    adjust(device, held, pending);
    note_peaks(device);
    vl_accounts_note_charge(ordinal, own_usage(device)->held);
    uint64_t charged = device->usage.held;
    for (vl_scope *scope = vl_scopes; scope; scope = scope->outer)
        scope->peak = vl_max(scope->peak, own_usage(device)->held);
    vl_session_unlock(vl_the_session);
    return charged;
}

uint64_t vl_limit_settle(int device, uint64_t bytes) {
    return change_charge(device, bytes, -bytes);
}
uint64_t vl_limit_refund(int device, uint64_t bytes) { return change_charge(device, -bytes, 0); }
uint64_t vl_limit_charged(int device) { return change_charge(device, 0, 0); }
void vl_limit_cancel(int device, uint64_t bytes) { change_charge(device, 0, -bytes); }

void vl_limit_apply_by_uuid(const uint8_t *uuid, uint64_t *free_bytes, uint64_t *total) {
    vl_session *session = vl_the_session;
    if (!session) return;
    session->size_queries++;
    vl_session_lock(session);
    const vl_device *device = find_device(session, uuid);
    /* One that CUDA has not shown to any process takes the next place, which is empty. */
    const size_t index = device ? (size_t)(device - session->devices)
                                : vl_min(session->device_count, VL_MAX_DEVICES - 1);
    reap_dead_shares(session);
    const uint64_t whole = device ? device->total : *total;
    const card seen = card_at(session, index, whole);
    const bool is_shared = seen.capacity == shared_capacity(session, index, whole);
    *free_bytes = vl_min(*free_bytes, room_on(seen));
    if (device && device->usage.overhead.bytes)
        *free_bytes = vl_min(*free_bytes, room_on(rest_of(device)));
    /* NVML's total is above CUDA's, and stays so unless a limit is below both. */
    const uint64_t shown = vl_max(seen.capacity, is_shared ? session->earlier_limits[index] : 0);
    if (shown < whole) *total = vl_min(*total, shown);
    vl_session_unlock(session);
}

bool vl_limit_list_users(const uint8_t *uuid, vl_card_user *users, size_t *count) {
    vl_session *session = vl_the_session;
    if (!session) return false;
    vl_session_lock(session);
    const vl_device *device = find_device(session, uuid);
    const size_t index = device ? (size_t)(device - session->devices) : 0;
    const bool is_limited =
        device && card_at(session, index, device->total).capacity < device->total;
    reap_dead_shares(session);
    *count = 0;
    for (uint32_t i = 0; device && i < session->share_count; i++) {
        const vl_usage *usage = &session->shares[i].usage[index];
        if (usage->held || usage->overhead.bytes)
            users[(*count)++] = (vl_card_user){
                session->shares[i].pid, usage->held + (is_limited ? 0 : usage->overhead.bytes)};
    }
    vl_session_unlock(session);
    return is_limited || session->simulated;
}

void vl_limit_apply(int ordinal, uint64_t *free_bytes, uint64_t *total) {
    const vl_device *device = device_of(ordinal);
    if (device) vl_limit_apply_by_uuid(device->uuid, free_bytes, total);
}
