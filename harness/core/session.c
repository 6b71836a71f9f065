#include "session.h"

#include "base/text.h"
#include "capture.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

static vl_session *map_session(const char *directory, bool create, vl_error *error) {
    char path[PATH_MAX + 16];
    void *mapped = MAP_FAILED;
    snprintf(path, sizeof path, "%s/session", directory);
    int file = open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0600);
    /* Taking the space now makes a full disk an error here, not a SIGBUS in the program. */
    int failure = file < 0 ? errno : create ? posix_fallocate(file, 0, sizeof(vl_session)) : 0;
    if (!failure) {
        flock(file, LOCK_SH); /* the mapping keeps it, and so tells that the directory is in use */
        mapped = mmap(NULL, sizeof(vl_session), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        failure = mapped == MAP_FAILED ? errno : 0;
    }
    if (file >= 0) close(file);
    if (!failure) return mapped;
    vl_invalid(error, "cannot %s %.300s: %s", create ? "create" : "open", path, strerror(failure));
    return NULL;
}

void vl_session_reset_lock(vl_session *session) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&session->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

vl_session *vl_session_create(const char *directory, const char *capture_path,
                              const char *description, vl_error *error) {
    vl_session *session = map_session(directory, true, error);
    if (!session) return NULL;
    session->layout_bytes = sizeof *session;
    session->records_every_call = capture_path != NULL;
    snprintf(session->directory, PATH_MAX, "%s", directory);
    snprintf(session->capture_path, PATH_MAX, "%s%s", capture_path ? capture_path : directory,
             capture_path ? "" : "/capture");
    session->machine = (vl_machine){.card_name = "vramlab simulated GPU",
                                    .memory_bytes = 80 * VL_GIB,
                                    .device_count = 1,
                                    .compute_capability = 90};
    vl_session_reset_lock(session);

    if (vl_capture_create(session, description, error) == VL_OK) return session;
    vl_session_close(session);
    return NULL;
}

vl_session *vl_session_open(const char *directory, vl_error *error) {
    vl_session *session = map_session(directory, false, error);
    if (!session || session->layout_bytes == sizeof *session) return session;
    vl_invalid(error, "%.300s was made by another build of vramlab", directory);
    vl_session_close(session);
    return NULL;
}

void vl_session_close(vl_session *session) { munmap(session, sizeof *session); }

/* A holder that died may have changed its share and not the device's sum, or the reverse. */
static void recount(vl_session *session) {
    for (uint32_t device = 0; device < session->device_count; device++) {
        vl_usage sum = {0};
        for (uint32_t i = 0; i < session->share_count; i++) {
            sum.held += session->shares[i].usage[device].held;
            sum.pending += session->shares[i].usage[device].pending;
            sum.overhead.bytes += session->shares[i].usage[device].overhead.bytes;
            sum.overhead.thread_bytes += session->shares[i].usage[device].overhead.thread_bytes;
        }
        session->devices[device].usage = sum;
    }
}

void vl_session_lock(vl_session *session) {
    if (pthread_mutex_lock(&session->lock) != EOWNERDEAD) return;
    recount(session);
    pthread_mutex_consistent(&session->lock);
}

void vl_session_unlock(vl_session *session) { pthread_mutex_unlock(&session->lock); }

int vl_session_open_life_file(const vl_session *session, uint32_t process, int flags) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/process-%u", session->directory, process);
    return open(path, flags | O_CLOEXEC, 0600);
}

bool vl_session_process_is_alive(const vl_session *session, uint32_t process) {
    int file = vl_session_open_life_file(session, process, O_RDONLY);
    if (file < 0) return true; /* in doubt, its memory stays charged */
    bool alive = flock(file, LOCK_SH | LOCK_NB) != 0;
    close(file);
    return alive;
}

void vl_session_reap(vl_session *session, const vl_share *own) {
    for (uint32_t i = 0; i < session->share_count; i++) {
        vl_share *share = &session->shares[i];
        if (!share->process || share == own || vl_session_process_is_alive(session, share->process))
            continue;
        for (uint32_t device = 0; device < session->device_count; device++) {
            session->devices[device].usage.held -= share->usage[device].held;
            session->devices[device].usage.pending -= share->usage[device].pending;
            vl_overhead *overhead = &session->devices[device].usage.overhead;
            overhead->bytes -= share->usage[device].overhead.bytes;
            overhead->thread_bytes -= share->usage[device].overhead.thread_bytes;
            share->usage[device] = (vl_usage){0};
        }
        share->pinned = (vl_pinning){0};
        share->process = 0;
    }
}

static vl_status set_number(vl_session *session, const char *name, const char *text,
                            vl_error *error) {
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    uint64_t most = !strcmp(name, "seed")            ? UINT64_MAX
                    : !strcmp(name, "devices")       ? VL_MAX_DEVICES
                    : !strcmp(name, "memory-events") ? INT64_MAX
                                                     : 999;
    if (!isdigit((unsigned char)*text) || *end || errno || value > most)
        return vl_invalid(error, "'%.80s' is not a whole number from 0 to %" PRIu64, text, most);
    if (!strcmp(name, "seed"))
        session->seed = value;
    else if (!strcmp(name, "devices"))
        session->machine.device_count = (int)value;
    else if (!strcmp(name, "compute-capability"))
        session->machine.compute_capability = (int)value;
    else if (!strcmp(name, "memory-events"))
        session->memory_events_left = (int64_t)value;
    else if (!strcmp(name, "integrated"))
        session->machine.integrated = value != 0;
    else if (!strcmp(name, "stacks"))
        session->takes_stacks = value != 0;
    else if (!strcmp(name, "crashes"))
        session->watches_crashes = value != 0;
    else if (!strcmp(name, "survey"))
        session->surveys = value != 0;
    else if (!strcmp(name, "profile"))
        session->profiles = value != 0;
    else if (!strcmp(name, "explain"))
        session->explains = value != 0;
    else if (!strcmp(name, "growth"))
        session->follows_growth = value != 0;
    else if (!strcmp(name, "pending-work"))
        session->keeps_work_pending = value != 0;
    else if (!strcmp(name, "hooks"))
        session->hooks_python = value != 0;
    else
        return vl_invalid(error, "unknown setting '%.80s'", name);
    return VL_OK;
}

static vl_status set_bytes(uint64_t *bytes, const char *text, vl_error *error) {
    vl_size size;
    if (vl_size_parse(text, &size, error) != VL_OK) return VL_ERR_INVALID;
    if (size.share)
        return vl_invalid(error, "a share makes no sense here: write bytes, as in 512M");
    *bytes = size.bytes;
    return VL_OK;
}

static vl_status set_limits(vl_session *session, size_t first, size_t end, const char *text,
                            vl_error *error) {
    vl_size limit;
    if (vl_size_parse(text, &limit, error) != VL_OK) return VL_ERR_INVALID;
    for (size_t device = first; device < end; device++) {
        session->limits[device] = limit;
        session->has_limit[device] = true;
    }
    return VL_OK;
}

static vl_status set_device_limit(vl_session *session, const char *text, vl_error *error) {
    char *end = NULL;
    const size_t device = strtoul(text, &end, 10);
    if (isdigit((unsigned char)*text) && *end == '=' && device < VL_MAX_DEVICES)
        return set_limits(session, device, device + 1, end + 1, error);
    return vl_invalid(error, "'%.80s' is not a device below %d and a size, as in 1=4G", text,
                      VL_MAX_DEVICES);
}

uint64_t vl_session_limit(const vl_session *session, size_t device, uint64_t total) {
    return session->has_limit[device]
               ? vl_min(vl_size_bytes(session->limits[device], total), UINT64_MAX - 1)
               : UINT64_MAX;
}

static vl_status change_limit(vl_session *session, const char *text, vl_error *error) {
    for (size_t i = 0; i < VL_MAX_DEVICES; i++)
        session->earlier_limits[i] = vl_max(
            session->earlier_limits[i], vl_session_limit(session, i, session->devices[i].total));
    return strchr(text, '=') ? set_device_limit(session, text, error)
                             : set_limits(session, 0, VL_MAX_DEVICES, text, error);
}

static vl_status cap_capture(vl_session *session, const char *text, vl_error *error) {
    uint64_t bytes = 0;
    const vl_status status = set_bytes(&bytes, text, error);
    return status == VL_OK ? vl_capture_cap(session, bytes, error) : status;
}

vl_status vl_session_set(vl_session *session, const char *name, const char *value,
                         vl_error *error) {
    vl_status status = VL_OK;
    vl_session_lock(session);
    if (!strcmp(name, "limit")) {
        status = set_limits(session, 0, VL_MAX_DEVICES, value, error);
    } else if (!strcmp(name, "device-limit")) {
        status = set_device_limit(session, value, error);
    } else if (!strcmp(name, "live-limit")) {
        status = change_limit(session, value, error);
    } else if (!strcmp(name, "capture-max")) {
        status = cap_capture(session, value, error);
    } else if (!strcmp(name, "backend")) {
        session->simulated = !strcmp(value, "sim");
    } else if (!strcmp(name, "pinned-limit")) {
        status = set_bytes(&session->pinned_limit, value, error);
        session->has_pinned_limit = true;
    } else if (!strcmp(name, "context-cost")) {
        status = set_bytes(&session->context_cost, value, error);
    } else if (!strncmp(name, "card-", strlen("card-")) || !strcmp(name, "compute-budget")) {
        status = vl_machine_set(&session->machine, name, value, error);
    } else {
        status = set_number(session, name, value, error);
    }
    vl_session_unlock(session);
    return status;
}

vl_status vl_session_arm(vl_session *session, const char *text, vl_error *error) {
    vl_rule rule;
    vl_status status = vl_rule_parse(text, &rule, error);
    if (status != VL_OK) return status;
    vl_session_lock(session);
    if (!session->armed_points) {
        session->earlier_rules += session->rule_count;
        session->rule_count = 0;
    }
    if (session->rule_count < VL_MAX_RULES) {
        session->rules[session->rule_count++] = (vl_armed_rule){.rule = rule};
        session->armed_points |= rule.points;
    } else {
        status = vl_invalid(error,
                            "a run has at most %d rules; use from, every or p to cover "
                            "many calls with one",
                            VL_MAX_RULES);
    }
    vl_session_unlock(session);
    return status;
}

void vl_session_disarm(vl_session *session) {
    vl_session_lock(session);
    for (uint32_t i = 0; i < session->rule_count; i++) session->rules[i].rule.points = 0;
    session->armed_points = 0;
    vl_session_unlock(session);
}

void vl_session_status(vl_session *session, char *json) {
    vl_session_lock(session);
    json += sprintf(json, "{\"allocations\":%" PRIu64 ",\"processes\":%u,\"errno\":%d,",
                    (uint64_t)session->allocations, (unsigned)session->processes,
                    (int)session->first_errno);
    json += sprintf(json, "\"matches_digest\":%" PRIu64 ",", session->matches_digest);
    json += sprintf(json, "\"contexts\":%" PRIu64 ",", (uint64_t)session->contexts);
    json += sprintf(json, "\"pinned_peak_bytes\":%" PRIu64 ",", session->pinned_peak);
    json += sprintf(json, "\"size_queries\":%" PRIu64 ",", (uint64_t)session->size_queries);
    json += sprintf(json, "\"crashes\":%d,\"cuda_crashes\":%d,\"crash_signal\":%d,\"rules\":[",
                    (int)session->crashes, (int)session->cuda_crashes, (int)session->crash_signal);
    for (uint32_t i = 0; i < session->rule_count; i++) {
        json += sprintf(
            json, "%s{\"matched\":%" PRIu64 ",\"fired\":%" PRIu64 ",\"absorbed\":%" PRIu64 "}",
            i ? "," : "", session->rules[i].matched, session->rules[i].fired,
            session->rules[i].absorbed);
    }
    json +=
        sprintf(json, "],\"earlier_rules\":%" PRIu64 ",\"held_bytes\":[", session->earlier_rules);
    vl_session_reap(session, NULL);
    for (uint32_t i = 0; i < session->device_count; i++)
        json += sprintf(json, "%s%" PRIu64, i ? "," : "", session->devices[i].usage.held);
    json += sprintf(json, "],\"devices\":[");
    for (uint32_t i = 0; i < session->device_count; i++) {
        const vl_device *device = &session->devices[i];
        json += sprintf(json, "%s{\"total_bytes\":%" PRIu64 ",\"peak_bytes\":%" PRIu64,
                        i ? "," : "", device->total, device->peak);
        json += session->has_limit[i] ? sprintf(json, ",\"limit_bytes\":%" PRIu64 "}",
                                                vl_session_limit(session, i, device->total))
                                      : sprintf(json, ",\"limit_bytes\":null}");
    }
    json += sprintf(json, "],\"cards\":[");
    for (uint32_t i = 0; i < session->device_count; i++) {
        const vl_device *device = &session->devices[i];
        json += sprintf(json,
                        "%s{\"peak_bytes\":%" PRIu64 ",\"overhead_bytes\":%" PRIu64
                        ",\"thread_bytes\":%" PRIu64 ",\"users\":%u}",
                        i ? "," : "", device->card_peak, device->peak_overhead.bytes,
                        device->peak_overhead.thread_bytes, device->most_users);
    }
    sprintf(json, "]}");
    vl_session_unlock(session);
}
