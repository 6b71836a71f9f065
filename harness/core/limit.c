#include "limit.h"

#include "process.h"
#include "util.h"

#include <errno.h>
#include <string.h>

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
static uint64_t capacity_of(const vl_session *session, uint64_t total) {
    if (session->has_limit) return vl_min(vl_size_bytes(session->limit, total), total);
    return session->simulated ? total : NO_CAPACITY;
}

static void reap_dead_shares(vl_session *session) {
    for (uint32_t i = 0; i < session->share_count; i++) {
        vl_share *share = &session->shares[i];
        if (!share->process || share == vl_self.share || vl_process_is_alive(share->process))
            continue;
        for (uint32_t device = 0; device < session->device_count; device++) {
            session->devices[device].usage.held -= share->usage[device].held;
            session->devices[device].usage.pending -= share->usage[device].pending;
            share->usage[device] = (vl_usage){0};
        }
        share->process = 0;
    }
}

static vl_share *claim_share(vl_session *session) {
    reap_dead_shares(session);
    for (uint32_t i = 0; i < VL_MAX_SHARES; i++) {
        if (session->shares[i].process) continue;
        session->share_count = (uint32_t)vl_max(session->share_count, i + 1);
        session->shares[i].process = vl_self.writer.process;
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

static uint64_t room_on(const vl_device *device, uint64_t capacity) {
    return vl_subtract(capacity, device->usage.held + device->usage.pending);
}

bool vl_limit_reserve(vl_event *event, uint64_t bytes) {
    vl_session *session = vl_the_session;
    vl_device *device = device_of(event->device);
    if (!device) return true;
    vl_session_lock(session);
    uint64_t capacity = capacity_of(session, device->total);
    if (bytes > room_on(device, capacity)) reap_dead_shares(session);
    bool fits = bytes <= room_on(device, capacity);
    if (fits) adjust(device, 0, bytes);
    event->cause = fits                       ? VL_CAUSE_NONE
                   : capacity < device->total ? VL_CAUSE_LIMIT
                                              : VL_CAUSE_DEVICE;
    event->limit = fits ? 0 : vl_min(capacity, device->total);
    event->charged = device->usage.held + (fits ? 0 : device->usage.pending);
    vl_session_unlock(session);
    return fits;
}

static uint64_t change_charge(int ordinal, uint64_t held, uint64_t pending) {
    vl_device *device = device_of(ordinal);
    if (!device) return 0;
    vl_session_lock(vl_the_session);
    adjust(device, held, pending);
    /* What a dead process left must not count towards the peak. */
    if (device->usage.held > device->peak && device->usage.held != own_usage(device)->held)
        reap_dead_shares(vl_the_session);
    uint64_t charged = device->usage.held;
    device->peak = vl_max(device->peak, charged);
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
    vl_session_lock(session);
    const vl_device *device = find_device(session, uuid);
    uint64_t capacity = capacity_of(session, device ? device->total : *total);
    if (capacity != NO_CAPACITY) {
        reap_dead_shares(session);
        *free_bytes = vl_min(*free_bytes, device ? room_on(device, capacity) : capacity);
        *total = vl_min(*total, capacity);
    }
    vl_session_unlock(session);
}

void vl_limit_apply(int ordinal, uint64_t *free_bytes, uint64_t *total) {
    const vl_device *device = device_of(ordinal);
    if (device) vl_limit_apply_by_uuid(device->uuid, free_bytes, total);
}
